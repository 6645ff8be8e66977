"""What `init` finds in a project: its stacks, commands and agents."""

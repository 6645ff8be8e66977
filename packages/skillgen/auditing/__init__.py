"""What is in the agents' folders of many projects, and whether their policies hold."""

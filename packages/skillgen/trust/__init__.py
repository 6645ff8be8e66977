"""What a remote pack may do, what the user has accepted, and what must never be copied."""

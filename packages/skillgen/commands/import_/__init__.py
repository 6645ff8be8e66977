"""`import`: existing skills become a pack."""

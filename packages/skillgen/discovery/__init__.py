"""What a source offers, and which skills an entry takes."""

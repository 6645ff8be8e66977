"""Files as values, and the one way each to read, walk, replace and lock them."""

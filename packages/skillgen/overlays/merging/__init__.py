"""A three-way merge by line. It gives git's result where git has one, and goes on where git stops."""

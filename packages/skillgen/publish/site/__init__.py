"""A site on which people browse and search a pack."""

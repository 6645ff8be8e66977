"""Ranks skills against a query: `terms` makes words of text, `index` scores them."""

"""Finds what would break or mislead a client. `rules` lists the rules, and `findings` applies them."""

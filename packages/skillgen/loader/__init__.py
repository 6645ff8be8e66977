"""Stage 2: folders become packs."""

"""The entries under `packs` in `skillgen.yaml`: what each gives, and changing them."""

"""Stage 3: packs become skill records. Pure: no disk, environment or network."""

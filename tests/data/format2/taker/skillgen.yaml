packs:
  - github:acme/curated

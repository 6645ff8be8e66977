name: curated
version: 1.0.0
description: The kit, as we use it.
extends:
  - {source: github:acme/kit, skills: [migrate, review]}

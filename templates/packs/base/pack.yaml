name: base
version: 1.1.1
description: Engineering procedures for any repository, from the first read to the verified change.
license: MIT

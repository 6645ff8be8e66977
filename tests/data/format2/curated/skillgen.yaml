packs: [.]

"""A site's pages for people: `pages` lays them out, `prose` and `code` turn a skill's files into HTML."""

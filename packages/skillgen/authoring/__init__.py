"""The tools of a pack's author: new, import, lint and bundle."""

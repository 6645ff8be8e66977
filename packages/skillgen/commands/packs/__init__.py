"""The commands that change or inspect what a project takes: `add`, `remove`, `update` and `outdated`."""

"""`init`: starts a project, and takes over what other installers left in it."""

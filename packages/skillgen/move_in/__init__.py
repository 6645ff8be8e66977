"""Takes over the skills that another installer put into a project."""

"""Turns a pack into what is published: a source archive, uploads, a plugin or a site."""

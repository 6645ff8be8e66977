"""The record of which files in a folder skillgen wrote."""

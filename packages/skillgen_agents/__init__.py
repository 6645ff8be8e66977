"""Puts emitted skills to work in agent SDKs."""

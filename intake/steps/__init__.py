"""Corrections and photos."""

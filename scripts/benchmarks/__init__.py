"""Measures speed on real processes. docs/speed.md has the method."""

"""Loads the catalogue, earlier reports and places from tables and map files: all of a file, or none of it."""

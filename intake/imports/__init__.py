"""Loads assets, categories and history from spreadsheets: all of a file, or none of it."""

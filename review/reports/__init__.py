"""The reviewers' reports. Each is one table, which a page draws and a CSV file carries."""

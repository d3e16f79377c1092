"""What can be reported: categories, their questions, and assets."""

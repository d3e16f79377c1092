"""What the staff pages, the console and the API share."""

"""A fitted method with its preprocessing, and the file that holds it."""

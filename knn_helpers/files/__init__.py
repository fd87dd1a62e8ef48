"""From files to arrays, and from a table back to a file."""

"""Results as tables, annotated media and a summary for the terminal."""

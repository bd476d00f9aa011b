"""From aligned crops to expressions."""

"""Many inputs in one job."""

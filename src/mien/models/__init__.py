"""Trained models, and the .mien file that holds one."""

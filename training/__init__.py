"""The scripts that make the bundled networks. See docs/training-the-networks.md."""

"""The commands that measure mien. See docs/benchmarks.md."""

"""A study: participants, markers, baselines, summaries and episodes."""

"""The HTML report, its plots, and the viewer scripts."""

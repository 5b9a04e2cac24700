"""Structure files in and out, the backbone batch, and its geometry."""

"""Looks over the teaching frames: what the cloth is like, and which frames cannot be trusted."""

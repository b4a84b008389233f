"""Gives each defect its kind, from how it looks."""

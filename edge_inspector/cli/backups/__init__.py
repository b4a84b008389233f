"""Saving a whole box to one file, and bringing it back."""

"""The default detector: a small network taught to outline defects drawn on good cloth."""

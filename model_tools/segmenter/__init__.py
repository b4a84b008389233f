"""The default detector: a small network taught to outline faults drawn on good cloth."""

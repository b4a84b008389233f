"""Fits the weights that name defects, on drawn ones."""

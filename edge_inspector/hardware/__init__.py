"""Cameras, encoders, pins and the clock, each behind a small interface."""

"""Measures a bundle on pictures whose truth is known."""

"""The default detector's network, and the invented cloth that it learns from."""

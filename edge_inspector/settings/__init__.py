"""The config schema, and reading and saving config files."""

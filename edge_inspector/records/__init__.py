"""The roll records in SQLite, and the reports made from them."""

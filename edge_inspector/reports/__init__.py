"""Reading roll records, and giving a roll as HTML, CSV or JSON."""

"""Whether the cloth is to specification: thread counts, skew, bow, width and shade, along the whole roll."""

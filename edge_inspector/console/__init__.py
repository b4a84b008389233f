"""The weaver's web page and the JSON API behind it."""

"""Frame in, score map and regions out; and the bundle format."""

"""Reading pictures and video, and travel between two frames."""

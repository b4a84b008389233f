"""Learns a style from good cloth, with numpy, OpenCV and LiteRT alone."""

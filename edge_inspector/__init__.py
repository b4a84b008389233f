"""The device side: inspects cloth, drives the line and keeps the roll records."""

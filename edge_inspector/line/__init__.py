"""The loop that runs beside the loom: frames in; alarms, marks and records out."""

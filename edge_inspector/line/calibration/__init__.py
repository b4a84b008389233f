"""Measuring, with a technician's help, every figure that marking depends on."""

"""The test rig: cloth with known faults moving past a camera, an encoder and a marker."""

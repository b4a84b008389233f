"""The test rig: cloth with known defects moving past a camera, an encoder and a marker."""

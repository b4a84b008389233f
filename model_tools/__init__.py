"""The workstation toolkit: learns a fabric style from good cloth and writes its bundle."""

import os

# TensorFlow reads these as it is imported. oneDNN trains a quarter faster, and is not the default on AMD processors.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ["KERAS_BACKEND"] = "tensorflow"

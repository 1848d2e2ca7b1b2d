"""Compares the TensorFlow 1 layer with the real 1.15, and writes down where they differ."""

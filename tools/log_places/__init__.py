"""Recording the places in its source that each line of TensorFlow names when it logs."""

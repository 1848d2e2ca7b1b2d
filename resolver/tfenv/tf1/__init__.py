"""The TensorFlow 1 layer: on a 2.x build, `import tensorflow` gives the API of 1.15.

tfenv installs this folder as the package tfenv_tf1. It runs on Python 3.7, and imports nothing
of tfenv. Set TFENV_NO_TF1=1 to turn it off.
"""

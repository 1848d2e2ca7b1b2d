"""An installed environment, whoever built it."""

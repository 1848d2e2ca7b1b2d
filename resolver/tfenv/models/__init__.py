"""Saved models: which versions wrote one. Nothing in a file is loaded or run."""

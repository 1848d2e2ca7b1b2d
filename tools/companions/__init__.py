"""Builds each line with its companions, and tries them."""

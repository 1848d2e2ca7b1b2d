"""Known faults, and matching text against them."""

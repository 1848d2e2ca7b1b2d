"""Known faults, and finding them in a log."""

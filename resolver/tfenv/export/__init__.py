"""A lock for other tools and for machines with no network."""

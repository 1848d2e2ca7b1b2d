"""Reading what published wheels say about themselves."""

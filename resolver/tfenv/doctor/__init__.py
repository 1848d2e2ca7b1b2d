"""Finding what is wrong with an environment, repairing it, and undoing the repair."""

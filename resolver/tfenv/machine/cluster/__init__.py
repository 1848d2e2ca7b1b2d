"""Other machines, reached with the user's own srun and ssh."""

"""Reading an existing project, and working out what it means. Its code is never run."""

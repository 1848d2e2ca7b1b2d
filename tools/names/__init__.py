"""Makes compat_matrix/names/ by installing each release and looking at what it holds."""

"""Recording what tfenv prints and writes, to compare two versions of it."""

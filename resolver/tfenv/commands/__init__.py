"""One module for each command. They join the steps, return a result and print nothing."""

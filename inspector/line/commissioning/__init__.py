"""Before the line runs: saving scans for teaching, and checking a config."""

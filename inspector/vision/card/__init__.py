"""The whole card: its pose, its codes, where its prints stand, and its artwork."""

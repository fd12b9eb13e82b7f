"""How many characters a number may have. Lists are checked against it without loading NumPy."""

MIN_LENGTH, MAX_LENGTH = 4, 64

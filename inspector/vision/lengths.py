"""How many characters a number may have. Lists are checked against it without loading NumPy."""

MIN_LENGTH, MAX_LENGTH = 4, 64
MIN_FIELD_LENGTH = 2  # a value this short is taken for a field only where a heading or a model says so

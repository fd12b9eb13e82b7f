"""Finding a print in a frame: search, register, align, and cut its strip."""

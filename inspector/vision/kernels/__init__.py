"""What every kernel is made of: its array types, vectors and small sums."""

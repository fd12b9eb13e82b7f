"""Which number is expected: job files, counters and reconciliation."""

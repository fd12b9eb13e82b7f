"""The station process: triggers and cards in, committed verdicts out."""

"""The offline trainer and its two estimators."""

"""Replay, comparison and reports."""

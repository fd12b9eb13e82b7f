"""Checking the print of the characters that were read."""

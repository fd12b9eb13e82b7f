"""Keeping secrets: sealed on disk, replaced by aliases in text, and covered in pictures."""

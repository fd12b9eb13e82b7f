"""Teaching the card around its prints: codes, places and artwork."""

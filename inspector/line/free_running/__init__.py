"""With no trigger: one card, and one result, out of the many frames in which it crosses the view."""

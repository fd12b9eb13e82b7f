"""What Linux and Windows do differently. `posix.py` and `windows.py` offer the same functions."""

import sys

if sys.platform == "win32":
    from inspector.system import windows as system
else:
    from inspector.system import posix as system

__all__ = ["system"]

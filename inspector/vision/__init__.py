"""Frame in, reading out. Nothing here touches a file, a socket or a clock."""

"""What goes over the wire: the verdict, the messages, the register map and the client."""

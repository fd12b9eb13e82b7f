"""The PLC's handshake over OPC UA."""

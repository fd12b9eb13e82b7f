"""The PLC's handshake over Modbus TCP."""

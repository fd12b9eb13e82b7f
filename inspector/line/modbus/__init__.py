"""The gateway process: the PLC's handshake over Modbus TCP."""

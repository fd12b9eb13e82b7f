"""What every PLC protocol shares: the handshake, buffered results, commands and the link to the station."""

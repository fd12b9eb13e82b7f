"""The running line: grabber, station, Modbus gateway and their supervisor."""

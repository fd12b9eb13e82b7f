"""The running line: camera → `grabber` → `frames` → `station` → `plc` → `modbus`, under the `supervisor`."""

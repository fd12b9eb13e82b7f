"""The running line: camera → `grabber` → `frames` → `station` → `modbus`, under the `supervisor`."""

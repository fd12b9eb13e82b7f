"""The image's health check: status 0 if the station of a config answers, whatever its ports and keys.

A stopped station is healthy: a restart would cure no stop and no missing camera.
"""

import sys
from pathlib import Path

from inspector.errors import InputError
from inspector.line.config import read_config
from inspector.protocol.client import Client

try:
    with Client(read_config(Path(sys.argv[1])).local("control"), timeout_s=5) as client:
        print(client.status().state)
except InputError as error:
    sys.exit(str(error))

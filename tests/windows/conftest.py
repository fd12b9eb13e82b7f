from tests.support import WINDOWS

collect_ignore_glob = [] if WINDOWS else ["test_*.py"]

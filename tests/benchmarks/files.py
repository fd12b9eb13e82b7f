"""Reading large lists, and refusing files past the limits, each in a process capped at 1.5 GB.

python -m tests.benchmarks.files [--part lists|limits] [--size 0.1]
"""

import json
import struct
import subprocess
import sys
import zipfile

import numpy as np

from inspector.jobs.tables import MAX_LIST_BYTES, MAX_ROWS
from inspector.jobs.workbooks import MAX_UNPACKED_BYTES
from inspector.qa.exports import reprint_bytes
from inspector.records.images import MAX_IMAGE_BYTES, encode_image
from tests.benchmarks.replay import run_parts

READ = """
import json, re, resource, sys, time
from inspector.errors import InputError
from inspector.jobs.lists import read_list
from inspector.records.images import is_image_name, load_image
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
path, began = sys.argv[1], time.perf_counter()
try:
    outcome = load_image(path).shape if is_image_name(path) else f"{len(read_list(path).numbers):,} numbers"
except InputError as error:
    outcome = str(error).removeprefix(path + ": ")
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps({"outcome": outcome, "s": f"{time.perf_counter() - began:.2f}", "peak MB": peak_kb // 1000}))
"""


def read(path, content=None):
    if content is not None:
        path.write_bytes(content)
    done = subprocess.run([sys.executable, "-c", READ, path], stdout=subprocess.PIPE, check=True)
    return {"file": path.name} | json.loads(done.stdout)


def lists(folder, size):
    for count in (round(count * size) for count in (100_000, 1_000_000)):
        numbers = [f"8986{7919 * n + 1:028}" for n in range(count)]
        yield read(folder / "plain.txt", "\n".join(numbers).encode())
        rows = (f"card_{index}.png;{number[:16]} {number[16:]}\r\n" for index, number in enumerate(numbers))
        yield read(folder / "grouped-utf16.csv", "".join(["file;number\r\n", *rows]).encode("utf-16"))
        yield read(folder / "job.xlsx", reprint_bytes(numbers, ".xlsx"))


def limits(folder, size):
    for name, limit in ("huge.csv", MAX_LIST_BYTES), ("huge.png", MAX_IMAGE_BYTES):
        with (folder / name).open("wb") as file:
            file.truncate(limit + 1)
        yield read(folder / name)
    yield read(folder / "too-many-rows.csv", b"89860001285702027692745670414950\n" * (MAX_ROWS + 1))
    yield read(folder / "one-row.csv", b"1234," * 20_000_000)
    with (
        zipfile.ZipFile(folder / "swollen.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines([bytes(10**6)] * (MAX_UNPACKED_BYTES // 10**6 + 1))
    yield read(folder / "swollen.xlsx")
    jpeg = bytearray(encode_image(np.zeros((8, 8), np.uint8), ".jpg"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30_000, 30_000)
    yield read(folder / "claims-30000.jpg", jpeg)
    yield read(folder / "largest-16-bit-colour.png", encode_image(np.full((8000, 8000, 3), 4000, np.uint16)))


if __name__ == "__main__":
    run_parts(__doc__, lists, limits)

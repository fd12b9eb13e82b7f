"""Reading large lists, and refusing files past the limits, each in a process capped at 1.5 GB.

python -m tests.benchmarks.files [--part lists|jobs|limits] [--size 0.1]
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
from tests.benchmarks.line import fill_journal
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


LOAD = """
import json, re, sys, time
from pathlib import Path
from inspector.line.job_files import ListUse, prepare_job
from inspector.protocol.requests import LoadJob
from inspector.qa.history import job_report
from inspector.vision.model import Field
data, request, fields = Path(sys.argv[1]), json.loads(sys.argv[2]), json.loads(sys.argv[3])
use, began = ListUse(tuple(Field(*field, "0123456789") for field in fields.items())), time.process_time()
prepare_job(LoadJob(**request), data, use=use) if "job" not in request else job_report(data, request["job"])
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps({"CPU s": f"{time.process_time() - began:.2f}", "peak MB": peak_kb // 1000}))
"""


def jobs(folder, size):
    """Beside a journal of as many verdicts."""
    sim = {"iccid": 20, "imsi": 15, "pin": 4, "puk": 8}
    for count in (round(count * size) for count in (250_000, 1_000_000)):
        data = folder / str(count)
        fill_journal(data, [f"8986{7919 * n + 1:028}" for n in range(count)])
        rows = "".join(f"8999{n:015}1,46000{n:010},{n % 9973:04},{n * 97 % 10**8:08}\n" for n in range(count))
        (data / "job.csv").write_text("ICCID,IMSI,PIN1,PUK1\n" + rows)
        (data / "job.out").write_text("var_Out: ICCID/IMSI/PIN1/PUK1\n" + rows.replace(",", " "))
        for label, request, fields in (
            ("load a Luhn counter", {"counter": {"start": "8" * 19, "count": count, "check": "luhn"}}, {}),
            ("load a mod 97 counter", {"counter": {"start": "8" * 30, "count": count, "check": "mod97"}}, {}),
            ("load a CSV of four fields", {"file": str(data / "job.csv")}, sim),
            ("load a vendor's file of four fields", {"file": str(data / "job.out")}, sim),
            ("report on the journal", {"job": None}, {}),
            ("report on the job, with its reconciliation", {"job": 1}, {}),
        ):
            command = [sys.executable, "-c", LOAD, data, json.dumps(request), json.dumps(fields)]
            done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
            yield {"work": label, "records": f"{count:,}"} | json.loads(done.stdout)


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
    run_parts(__doc__, lists, jobs, limits)

"""The least that a software trigger can cost: the station's hops, frame copy and two synced commits, bare.

Nothing is parsed, checked or inspected, and each commit is one row of one table.
"""

import multiprocessing
import sqlite3
from contextlib import contextmanager

import zmq

VERDICT = b'{"ok":true,"seq":1,"verdict":{"verdict":"fail","message":"%s"}}' % (b"." * 450)  # a usual size


def grabber(folder, frame_bytes):
    socket, frame = zmq.Context().socket(zmq.DEALER), b"\x80" * frame_bytes
    socket.connect(f"ipc://{folder}/frames")
    socket.send(b"ready")
    while True:
        socket.send_multipart([socket.recv(), frame], copy=False)


def station(folder):
    context = zmq.Context()
    control, frames, publish = (context.socket(kind) for kind in (zmq.ROUTER, zmq.ROUTER, zmq.PUB))
    for name, socket in {"control": control, "frames": frames, "publish": publish}.items():
        socket.bind(f"ipc://{folder}/{name}")
    journal = sqlite3.connect(folder / "journal.sqlite", isolation_level=None)
    journal.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (json)")
    for _ in range(1100):  # until the log is reused, as a station's is; a sync costs more while it grows
        journal.execute("INSERT INTO rows VALUES (?)", (VERDICT,))
    camera, _ = frames.recv_multipart()
    while True:
        *envelope, request = control.recv_multipart()
        frames.send_multipart([camera, request])
        journal.execute("INSERT INTO rows VALUES (?)", (request,))
        frames.recv_multipart(copy=False)
        journal.execute("INSERT INTO rows VALUES (?)", (VERDICT,))
        publish.send_multipart([b"verdict.pass", VERDICT])
        control.send_multipart([*envelope, VERDICT])


@contextmanager
def bare_line(folder, frame_bytes):
    """Yields the station's process id. Its control socket is `control` in the folder."""
    folder.mkdir()
    spawn = multiprocessing.get_context("spawn")
    processes = [
        spawn.Process(target=station, args=[folder]),
        spawn.Process(target=grabber, args=[folder, frame_bytes]),
    ]
    for process in processes:
        process.start()
    try:
        yield processes[0].pid
    finally:
        for process in processes:
            process.kill()
            process.join()

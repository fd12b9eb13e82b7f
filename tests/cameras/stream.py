"""A network camera on loopback: MJPEG over HTTP."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from inspector.records.images import encode_image

RATE = 50


@contextmanager
def mjpeg_stream(image):
    """Set `.image` to change the view, `.stalled` to hold frames back for a burst, `.up` to cut it off."""
    camera = SimpleNamespace(image=image, stalled=False, up=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if camera.up else 503)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            backlog = b""
            with suppress(OSError):
                while camera.up:
                    jpeg = encode_image(
                        next(camera.image) if isinstance(camera.image, Iterator) else camera.image, ".jpg"
                    )
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    backlog += head + jpeg + b"\r\n"
                    if not camera.stalled:
                        self.wfile.write(backlog)
                        backlog = b""
                    time.sleep(1 / RATE)

    with _serving(Handler) as camera.url:
        try:
            yield camera
        finally:
            camera.up = False


@contextmanager
def stalling_stream(data):
    """Sends these bytes, and keeps the connection open."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(data)
            over.wait()

    with _serving(Handler) as url:
        try:
            yield url
        finally:
            over.set()


@contextmanager
def _serving(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()

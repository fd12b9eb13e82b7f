"""A network camera on loopback: MJPEG over HTTP."""

import threading
import time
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
                    jpeg = encode_image(camera.image, ".jpg")
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    backlog += head + jpeg + b"\r\n"
                    if not camera.stalled:
                        self.wfile.write(backlog)
                        backlog = b""
                    time.sleep(1 / RATE)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        camera.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield camera
        finally:
            camera.up = False
            server.shutdown()

"""A loopback server that answers the Hugging Face client, with a folder as Netra's repository."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from converters.sources import NETRA


@contextmanager
def hub(release, home, prefix="pytorch/"):
    """Yield the environment that points at it, and the paths asked for. With no release, it has nothing."""
    paths = [path for path in release.rglob("*") if path.is_file()] if release else []
    files = {f"{prefix}{path.relative_to(release)}": path.read_bytes() for path in paths}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            if not files or NETRA.revision not in self.path:
                body = None
            elif "/tree/" in self.path:
                listing = [
                    {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for name, data in files.items()
                ]
                body = json.dumps(listing).encode()
            elif self.path.startswith("/api/"):
                siblings = [{"rfilename": name} for name in files]
                body = json.dumps({"id": NETRA.repository, "sha": NETRA.revision, "siblings": siblings}).encode()
            else:
                body = files.get(self.path.partition(f"{NETRA.revision}/")[2])
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
            self.send_header("X-Repo-Commit", NETRA.revision)
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(home / "hub"), "TONLE_CACHE": str(home / "tonle")}, asked
        finally:
            server.shutdown()

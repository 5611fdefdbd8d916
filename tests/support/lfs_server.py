"""A Git LFS server on loopback: the batch API and basic transfers."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def serving_lfs(*contents, authorization=None):
    """Yield an address that stands for a repository, and its objects by id."""
    objects = {hashlib.sha256(content).hexdigest(): content for content in contents}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.body())
            for each in asked["objects"]:
                each["actions"] = {asked["operation"]: {"href": f"{url}/{each['oid']}"}}
            self.reply(json.dumps({"objects": asked["objects"]}).encode())

        def do_GET(self):
            self.reply(objects[self.path[-64:]])

        def do_PUT(self):
            objects[self.path[-64:]] = self.body()
            self.reply(b"")

        def body(self):
            return self.rfile.read(int(self.headers["Content-Length"]))

        def reply(self, data):
            self.send_response(200 if authorization in (None, self.headers["Authorization"]) else 403)
            self.send_header("Content-Type", "application/vnd.git-lfs+json")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/owner/name.git"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield url, objects
        finally:
            server.shutdown()

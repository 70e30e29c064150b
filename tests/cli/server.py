#!/usr/bin/env python3
"""server.py DIRECTORY: serves a tree on loopback only, and prints its port and then each request.

The first part of a path says how: plain, slow, stalled, cut, endless, moved, looping, to-file, or a status.
A request for a whole URL, as a proxy gets, is served alike.
"""
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

TREE = Path(sys.argv[1]).resolve()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def do_GET(self):
        print(self.path, flush=True)
        _, manner, name = urlsplit(self.path).path.split("/", 2)
        path, is_file = TREE / unquote(name), name.startswith("files/")
        places = {"moved": f"/plain/{name}", "looping": self.path, "to-file": f"file://{path}"}
        if manner in places:
            return self.answer(302, Location=places[manner])
        if manner.isdigit() or not path.is_file():
            return self.answer(int(manner) if manner.isdigit() else 404)
        content = path.read_bytes()
        if manner == "endless" and is_file:
            self.answer(200)
            while True:
                self.wfile.write(content)
        self.answer(200, Content_Length=len(content))
        self.wfile.write(content[:len(content) // 2])
        if is_file and manner == "cut":
            return None
        time.sleep({"slow": 0.5, "stalled": 60}.get(manner, 0) if is_file else 0)
        return self.wfile.write(content[len(content) // 2:])

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()

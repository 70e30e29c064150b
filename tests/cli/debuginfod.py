#!/usr/bin/env python3
"""debuginfod.py DIRECTORY PORT: serves the directory's files by build id, on loopback only.

elfutils' own server listens on every interface.
"""
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FILES = {
    f"/buildid/{re.search(r'Build ID: (.*)', subprocess.check_output(['readelf', '-n', path], text=True))[1]}/debuginfo": path
    for path in Path(sys.argv[1]).iterdir()
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = FILES[self.path].read_bytes() if self.path in FILES else b""
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()

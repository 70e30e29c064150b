"""Asks the two tools."""

import collections
import hashlib
import json
import os
import subprocess
import tempfile

Answer = collections.namedtuple("Answer", "status lines messages")


def ask(command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                          env={**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": "", **environment})
    return Answer(done.returncode, done.stdout.splitlines(), done.stderr)


def ask_probedex(program, index, text):
    with tempfile.TemporaryDirectory() as root:
        return ask([program, "-i", index, "-D", text], PROBEDEX_SYSROOT=root)


def cache_path(kernel, cache, text):
    return os.path.join(cache, kernel.build_id, hashlib.sha256(text.encode()).hexdigest()[:24])


def ask_perf(kernel, cache, text):
    """Several -D in one process are no faster, and one failure loses them all."""
    path = cache and cache_path(kernel, cache, text)
    if path and os.path.exists(path):
        with open(path) as file:
            return Answer(*json.load(file)["answer"])
    answer = ask(["perf", "probe", "-k", kernel.path, "-D", text])
    if path:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(f"{path}.{os.getpid()}", "w") as file:
            json.dump({"definition": text, "answer": answer}, file)
        os.replace(file.name, path)
    return answer

#!/usr/bin/env python3
"""Reads what fields.sh prints. Each of the kernel's records must be among probedex's hits.

Only a record of an interrupt may be lacking, if probedex has counted missed hits.
"""
import base64
import collections
import gzip
import json
import re
import sys

LEAST_EVENTS = 80


def same(ours, theirs):
    """The kernel prints a number as HEX (DECIMAL), and an array as bytes."""
    number = re.fullmatch(r"(?:'.'\s*|0x[0-9a-f]+ )?\((-?\d+)\)", theirs)
    if isinstance(ours, str) and re.fullmatch(r"0x[0-9a-f]+", ours) and number:
        ours = int(ours, 16)
    if number and (ours is None or isinstance(ours, int)):
        wanted = int(number[1])
        forms = [int(ours or 0)] + [int.from_bytes(ours.to_bytes(size, "big"), "little")
                                    for size in (2, 4) if ours and 0 < ours < 1 << 8 * size]
        return any((form - wanted) % (1 << bits) == 0 and abs(form) < 1 << bits for form in forms for bits in (8, 16, 32, 64))
    if isinstance(ours, str) and not number and not theirs.startswith(("{", "ARRAY")):
        return ours == re.sub(r"^\(0x\w+:(.*)\)$", r"\1", theirs)
    return None


def main():
    text = sys.stdin.read()
    packed = "".join(re.findall(r"^[A-Za-z0-9+/=]+$", text, re.M))
    hits, summary = collections.defaultdict(list), {}
    for line in gzip.decompress(base64.b64decode(packed)).splitlines():
        hit = json.loads(line)
        if hit["kind"] == "hit":
            hits[hit["event"]].append(hit["values"])
        summary = hit if hit["kind"] == "summary" else summary
    compared, others, faults = set(), set(), []
    for flags, event, rest in re.findall(r"(\S+) +\d+\.\d+: (\w+): ?(.*)", text):
        if event.startswith("sys_") and event not in ("sys_enter", "sys_exit"):
            continue
        theirs = dict(re.findall(r"(\w+)=(.*?)(?= \w+=|$)", rest.strip()))
        for ours in hits[event]:
            verdicts = {name: same(value, theirs.get(name, "")) for name, value in ours.items()}
            if list(ours) == list(theirs) and False not in verdicts.values():
                compared |= {(event, name) for name, verdict in verdicts.items() if verdict}
                others |= {(event, name) for name, verdict in verdicts.items() if not verdict}
                break
        else:
            if flags[2] != "." and summary["missed"]:
                continue
            faults.append(f"{event}: {theirs} is not among {hits[event][:2]}")
    events = {event for event, _ in compared}
    print(*faults[:40], f"# {len(compared)} fields of {len(events)} events agree, {len(others - compared)} are enums or arrays,",
          f"# and {len(faults)} records are lacking", sep="\n")
    return bool(faults) or len(events) < LEAST_EVENTS


sys.exit(main())

#!/usr/bin/env python3
"""frames.py ADDR2LINE VMLINUX MODULE <OBJECTS: compares each frame of --decode --json with nm and addr2line."""
import json
import re
import subprocess
import sys
from collections import defaultdict


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def starts(elf):
    found = defaultdict(list)
    for line in output("nm", "-f", "sysv", "--defined-only", elf).splitlines():
        fields = [field.strip() for field in line.split("|")]
        if len(fields) == 7:
            found[fields[0]].append((fields[6], int(fields[1], 16)))
    return found


def chains(addr2line, elf, section, addresses):
    """For each address: the file's name and the line of each inlined frame."""
    options = [] if elf.endswith("vmlinux") else ["-j", section]
    said = output(addr2line, "-aie", elf, *options, *map(hex, addresses))
    return [[(match[1], int(match[2])) for match in re.finditer(r"([^/\s]+):(\d+)", block)] for block in re.split(r"(?m)^0x.*", said)[1:]]


def main(addr2line, vmlinux, module):
    files = {"vmlinux": vmlinux, "workload": module}
    symbols = {name: starts(elf) for name, elf in files.items()}
    frames = [frame for line in sys.stdin for frame in json.loads(line).get("frames", [])]
    asked = defaultdict(list)
    for frame in frames:
        for section, start in symbols[frame["module"]][frame["symbol"]]:
            asked[frame["module"], section].append((id(frame), start + frame["offset"] - (not frame["exact"])))
    expected = defaultdict(list)
    for (name, section), places in asked.items():
        for (key, _), chain in zip(places, chains(addr2line, files[name], section, [address for _, address in places])):
            expected[key].append(chain)

    def ours(frame):
        return [(each["file"].split("/")[-1], each["line"]) for each in [frame, *frame["inline_chain"]] if each["line"]]

    # What a ? marks may be any address, such as that of the padding before a function.
    wrong = [frame for frame in frames if ours(frame) not in expected[id(frame)] and (frame["reliable"] or ours(frame))]
    for frame in wrong[:10]:
        print(f"{frame['symbol']}+{frame['offset']:#x}: {ours(frame)}, and addr2line has {expected[id(frame)]}")
    print(f"{len(frames) - len(wrong)} of {len(frames)} frames agree")
    return bool(wrong) or len(frames) < 50


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

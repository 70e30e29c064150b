#!/usr/bin/env python3
"""frames.py ADDR2LINE VMLINUX MODULE <OBJECTS: compares each frame of --decode --json with nm and addr2line."""
import json
import re
import subprocess
import sys
from collections import defaultdict
from itertools import groupby


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def starts(elf):
    found = defaultdict(list)
    for address, _, name in map(str.split, output("nm", "--defined-only", elf).splitlines()):
        found[name].append(int(address, 16))
    return found


def merged(frames):
    """The file's name and the line of each. A part of a function that is inlined back into it is no call."""
    firsts = (next(same) for _, same in groupby(frames, key=lambda frame: frame[0]))
    return [(path.split("/")[-1], int(line)) for _, path, line in firsts if int(line or 0)]


def chains(addr2line, elf, addresses):
    said = output(addr2line, "-afie", elf, *map(hex, addresses))
    return [merged(re.findall(r"(?m)^(.+)\n(\S+):(\d+)", block)) for block in re.split(r"(?m)^0x.*", said)[1:]]


def main(addr2line, vmlinux, module):
    files = {"vmlinux": vmlinux, "workload": module}
    symbols = {name: starts(elf) for name, elf in files.items()}

    # The room for ftrace at the start of an arm64 function has no line.
    frames = [frame for line in sys.stdin for frame in json.loads(line).get("frames", []) if frame["offset"]]
    asked = defaultdict(list)
    for frame in frames:
        for start in symbols[frame["module"]][frame["symbol"]]:
            asked[frame["module"]].append((id(frame), start + frame["offset"] - (not frame["exact"])))
    expected = defaultdict(list)
    for name, places in asked.items():
        for (key, _), chain in zip(places, chains(addr2line, files[name], [address for _, address in places])):
            expected[key].append(chain)

    def ours(frame):
        return merged((each["function"], each["file"], each["line"]) for each in [frame, *frame["inline_chain"]])

    # What a ? marks may be any address, such as that of the padding before a function.
    wrong = [frame for frame in frames if ours(frame) not in expected[id(frame)] and (frame["reliable"] or ours(frame))]
    for frame in wrong[:10]:
        print(f"{frame['symbol']}+{frame['offset']:#x}: {ours(frame)}, and addr2line has {expected[id(frame)]}")
    print(f"{len(frames) - len(wrong)} of {len(frames)} frames agree")
    return bool(wrong) or len(frames) < 50


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

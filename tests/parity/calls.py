#!/usr/bin/env python3
"""calls.py OBJDUMP ELF INDEX MODULE [BYTES]: compares the table `calls` with the disassembly of .text, or of its start."""
import re
import subprocess
import sys
from collections import defaultdict

NO_CALL = re.compile(r"__fentry__|_mcount|__x86_return_thunk")
INDIRECT = re.compile(r"__x86_indirect_|__SCT__")


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def disassembled(objdump, elf, functions, start, size):
    """Each call, and each jump to another function's start, as its address, whether it jumps, and its target or None."""
    limit = [f"--stop-address={start + int(size)}"] if size else []
    lines = output(objdump, "-drw", "--no-show-raw-insn", "-j", ".text", *limit, elf)
    function = None
    for line in lines:
        if label := re.match(r"[0-9a-f]+ <(.+)>:", line):
            function = label[1]
        found = re.match(r" *([0-9a-f]+):\t(?:cs |notrack )?(call|bl|blr|j[a-z]+|b)\s+(.*)", line)
        if not found:
            continue
        jumps = found[2] not in ("call", "bl", "blr")
        target = re.search(r"R_\w+\s+([^\s+-]+)", found[3]) or re.search(r"<([^+]+)>", found[3])
        name = target[1] if target and not found[3].startswith("*") else None
        if name and (NO_CALL.match(name) or name.startswith(".")):
            continue
        if jumps and (not name or (name not in functions and not target[0].startswith("R_")) or name == function or ".cold" in name + function):
            continue
        if name or not re.search(r"<.*\+", found[3]) or found[3].startswith("*"):
            yield int(found[1], 16), jumps, None if not name or INDIRECT.match(name) else name


def main(objdump, elf, index, module, size=None):
    addresses = defaultdict(set)
    for line in output("nm", "--defined-only", elf):
        addresses[line.split()[2]].add(line.split()[0])

    def ask(query):
        return [row.split("\t") for row in output("probedex", "-i", index, "--sql", query + f" WHERE module = '{module}'")]

    # The index lays a module's sections out in its own way, and has rows only for code that DWARF describes.
    text = {line.split()[-1]: int(line.split()[0], 16) for line in output(objdump, "-t", "-j", ".text", elf) if " F " in line}
    bodies = [(symbol, int(address) % 2**64, int(length)) for symbol, address, length in ask("SELECT symbol, address, size FROM subprograms")]
    shift = next(address - text[symbol] for symbol, address, _ in bodies if symbol in text and len(addresses[symbol]) == 1)
    start = min(text.values())
    stored = {int(address) % 2**64 - shift: (tail == "1", callee or None) for address, tail, callee in ask("SELECT address, is_tail, callee FROM calls")}
    described = {(address - shift + offset) // 16 for _, address, length in bodies for offset in range(0, length, 16)}

    wrong, count = [], 0
    for address, jumps, callee in disassembled(objdump, elf, text, start, size):
        if address not in stored and address // 16 not in described:
            continue
        tail, name = stored.pop(address, (None, None))
        count += 1
        if tail != jumps or not (name == callee or addresses[name] & addresses[callee]):
            wrong.append(f"{address:x}: objdump has {callee}, jump {jumps}; the index {name}, tail {tail}")
    print(*wrong[:20], f"{count - len(wrong)} of {count} calls agree", sep="\n")
    return bool(wrong) or not count


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

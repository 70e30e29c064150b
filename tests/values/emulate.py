#!/usr/bin/env python3
"""Plays the kernel's part for a program: emulate.py ARCH PROGRAM [RECORDS] < kprobe_events

Runs the program under qemu-user's debugger stub, stops at each probe, fetches its
arguments as the kernel's documentation defines them, and prints ftrace's line.
The hits of groups other than `probe` go to the file RECORDS; see records.py.
"""
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict, namedtuple

from records import Recorder

# Registers are by the kernel's names, with the numbers that GDB's protocol gives them.
Arch = namedtuple("Arch", "qemu word order registers pc link result arguments")


def numbered(names, first=0):
    return {name: first + number for number, name in enumerate(names.split())}


def series(prefix, first, end):
    return " ".join(f"{prefix}{number}" for number in range(first, end))


ARCHES = {
    "x86_64": Arch("x86_64", 8, "little", numbered("ax bx cx dx si di bp sp " + series("r", 8, 16)), 16, None, "ax", "di si dx cx r8 r9"),
    "i386": Arch("i386", 4, "little", numbered("ax cx dx bx sp bp si di"), 8, None, "ax", "ax dx cx"),
    "arm64": Arch("aarch64", 8, "little", numbered(series("x", 0, 31) + " sp"), 32, 30, "x0", series("x", 0, 8)),
    "arm": Arch("arm", 4, "little", numbered(series("r", 0, 11) + " fp ip sp lr"), 15, 14, "r0", ""),
    "riscv64": Arch("riscv64", 8, "little",
                    numbered(f"ra sp gp tp t0 t1 t2 s0 s1 {series('a', 0, 8)} {series('s', 2, 12)} {series('t', 3, 7)}", 1),
                    32, 1, "a0", series("a", 0, 8)),
    "s390x": Arch("s390x", 8, "big", numbered(series("r", 0, 16), 2), 1, 16, "r2", series("r", 2, 7)),
    "ppc64le": Arch("ppc64le", 8, "little", numbered(series("r", 0, 32)), 64, 67, "r3", series("r", 3, 11)),
}


class Machine:
    def __init__(self, arch, program, path):
        self.arch, self.seen = arch, {}
        self.process = subprocess.Popen([f"qemu-{arch.qemu}", "-g", path, program])
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(path) != 0:
            assert self.process.poll() is None, "qemu did not start"
            time.sleep(0.005)
        self.socket.settimeout(60)
        self.ask("qXfer:features:read:target.xml:0,fff")  # Single registers can be read only after this.

    def ask(self, command):
        self.socket.sendall(f"${command}#{sum(command.encode()) % 256:02x}".encode())
        reply = b""
        while not (match := re.search(rb"\$(.*)#..", reply, re.S)):
            received = self.socket.recv(65536)
            assert received, "the program ended"
            reply += received
        self.socket.sendall(b"+")
        return match[1].decode()

    def recall(self, command):
        """The bytes that a command reads, or None. They are asked for once at each stop."""
        if command not in self.seen:
            reply = self.ask(command)
            self.seen[command] = None if reply.startswith("E") else bytes.fromhex(reply)
        return self.seen[command]

    def resume(self):
        self.seen.clear()
        return self.ask("c").startswith("T05")

    def register(self, name):
        number = self.arch.registers[name] if isinstance(name, str) else name
        return int.from_bytes(self.recall(f"p{number:x}"), self.arch.order)

    def read(self, address, size):
        """None if it faults."""
        address %= 1 << 8 * self.arch.word
        blocks = [self.recall(f"m{start:x},100") for start in range(address & ~255, address + size, 256)]
        return None if None in blocks else b"".join(blocks)[address & 255:][:size]

    def load(self, address, size=None):
        return int.from_bytes(self.read(address, size or self.arch.word) or b"", self.arch.order)

    def text(self, address):
        return chr(byte) + self.text(address + 1) if (byte := self.load(address, 1)) else ""


class Fetcher:
    def __init__(self, machine, symbols, records):
        self.machine, self.symbols, self.arguments = machine, symbols, []
        self.recorder = Recorder(self, records)

    def address(self, fetch):
        """Where a fetch reads, or None if it does not."""
        if match := re.fullmatch(r"([+-])u?(\d+)\((.*)\)", fetch):
            return self.value(match[3]) + int(match[1] + match[2])
        if match := re.fullmatch(r"@([\w.]+)([+-]\d+)?", fetch):
            (address,) = self.symbols[match[1]]
            return address + int(match[2] or 0)
        return None

    def value(self, fetch, size=None):
        if (address := self.address(fetch)) is not None:
            return self.machine.load(address, size)
        if fetch.startswith("$arg"):
            return self.arguments[int(fetch[4:]) - 1]
        if fetch.startswith("\\"):
            return int(fetch[1:], 0)
        return self.machine.register(self.machine.arch.result if fetch == "$retval" else fetch[1:])

    def show(self, fetch, kind):
        if match := re.fullmatch(r"(\w+)\[(\d+)\]", kind):
            base, strings = self.address(fetch), match[1] == "string"
            size = self.machine.arch.word if strings else int(match[1][1:]) // 8
            elements = (f"+{size * index}(\\{base})" for index in range(int(match[2])))
            return ",".join(self.show(f"+0({element})" if strings else element, match[1]) for element in elements)
        if kind == "string":
            return fetch[1:] if fetch.startswith("\\") else self.machine.text(self.address(fetch))
        if kind == "symbol":
            address = self.value(fetch) & ~int(self.machine.arch.qemu == "arm")  # Thumb's bit
            return min(name for name, addresses in self.symbols.items() if address in addresses)
        if match := re.fullmatch(r"b(\d+)@(\d+)/(\d+)", kind):
            return str(self.value(fetch, int(match[3]) // 8) >> int(match[2]) & ((1 << int(match[1])) - 1))
        bits = int(kind[1:])
        value = self.value(fetch, bits // 8) % (1 << bits)
        return str(value - (1 << bits) if kind[0] == "s" and value >> (bits - 1) else value)

    def report(self, event, arguments):
        if not event.startswith("probe/"):
            self.recorder.record(event, arguments)
            return
        fields = (re.fullmatch(r"(\w+)=(.*):(.*)", argument) for argument in arguments)
        print(f"{event.split('/')[1]}: (here)", *(f"{field[1]}={self.show(field[2], field[3])}" for field in fields))


def read_symbols(program):
    symbols = defaultdict(set)
    for line in subprocess.check_output(["llvm-nm", "--defined-only", program], text=True).splitlines():
        address, _, name = line.split()
        symbols[name].add(int(address, 16))
    return symbols


def run(machine, symbols, lines, records):
    arch, fetcher = machine.arch, Fetcher(machine, symbols, records)
    probes, returns = defaultdict(list), defaultdict(list)
    for line in lines:
        head, place, *arguments = line.split()
        event = head.split(":")[1]
        if not event.startswith("probe/"):
            fetcher.recorder.define(line)
        probes[fetcher.address("@" + place)].append((head[0], event, arguments))
    (done,) = next(addresses for name, addresses in symbols.items() if name.split(".")[0] == "workload_done")
    ends = {done, done + 8} if arch.qemu == "ppc64le" else {done}  # It may call the local entry.
    stops = {*ends, *probes}
    for address in stops:
        machine.ask(f"Z0,{address:x},4")

    while machine.resume() and (pc := machine.register(arch.pc)) not in ends:
        for event, arguments, fetcher.arguments in returns.pop(pc, []):
            fetcher.report(event, arguments)
        for kind, event, arguments in probes[pc]:
            if kind == "p":
                fetcher.report(event, arguments)
                continue
            back = machine.register(arch.link) & ~1 if arch.link else machine.load(machine.register("sp"))
            returns[back].append((event, arguments, [machine.register(name) for name in arch.arguments.split()]))
            if back not in stops:
                stops.add(back)
                machine.ask(f"Z0,{back:x},4")
        step_over(machine, pc)
    assert pc in ends, "the program crashed"


def step_over(machine, pc):
    machine.ask(f"z0,{pc:x},4")
    machine.ask("s")
    machine.ask(f"Z0,{pc:x},4")


def main(arch, program, records=os.devnull):
    with tempfile.TemporaryDirectory() as directory, open(records, "w") as output:
        machine = Machine(ARCHES[arch], program, f"{directory}/stub")
        try:
            run(machine, read_symbols(program), sys.stdin, output)
        finally:
            machine.process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What the x86-64 kernel's own tables and objdump say about an address."""

import bisect
import collections
import functools
import re
import struct
import tempfile

from dwarf import output_of


class Machine:
    def __init__(self, kernel):
        self.kernel = kernel
        self.traced = sorted(a for _, a in self.table("mcount_loc", "<Q"))
        self.blacklist = {a for _, a in self.table("kprobe_blacklist", "<Q")}
        self.jump_labels = {at + code: at + 4 + target
                            for at, code, target, _ in self.table("__jump_table", "<iiq")}
        self.fixups = {at + code: at + 4 + target
                       for at, code, target, _ in self.table("__ex_table", "<iii")}
        self.reserved = {*self.jump_labels,
                         *(at + code for at, code, _ in self.table("static_call_sites", "<ii")),
                         *(at + code for at, code, _ in self.table("__bug_table", "<iq"))}

    def table(self, name, layout):
        start, stop = (self.kernel.symbol(f"__{end}_{name}") for end in ("start", "stop"))
        return [(start + i * struct.calcsize(layout), *entry) for i, entry in
                enumerate(struct.iter_unpack(layout, self.kernel.read(start, stop)))]

    def is_traced(self, address):
        _, start, end = self.kernel.symbol_at(address)
        return bisect.bisect_left(self.traced, start) < bisect.bisect_left(self.traced, end)

    def refuses(self, address):
        """The rules of kernel/kprobes.c and kernel/trace/trace_kprobe.c."""
        symbol = self.kernel.symbol
        if not symbol("_stext") <= address < symbol("_etext") or address in self.reserved:
            return True
        if any(symbol(f"__{part}_text_start") <= address < symbol(f"__{part}_text_end")
               for part in ("noinstr", "entry", "kprobes")):
            return True
        name, start, _ = self.kernel.symbol_at(address)
        family = [start, *(self.kernel.addresses[name.split(".")[0]][:1] if "." in name else [])]
        return bool(self.blacklist.intersection(family)) or not any(map(self.is_traced, family))

    def instructions(self, low, high):
        with tempfile.NamedTemporaryFile() as file:
            file.write(self.kernel.read(low, high))
            file.flush()
            text = output_of("objdump", "-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn",
                             f"--adjust-vma={low:#x}", file.name)
        return [(int(at, 16), words) for at, words in re.findall(r"^(\w{16}):\t(.*)", text, re.M)]

    @functools.lru_cache(maxsize=16)
    def predecessors(self, body):
        """For each instruction of a function, those that can run just before it."""
        before = collections.defaultdict(list)
        for low, high in body.ranges:
            falls = None
            for at, words in self.instructions(low, high):
                if falls:
                    before[at].append(falls)
                jump = re.match(r"(?:cs )?j\w+ +0x(\w+)", words)
                for target in (jump and int(jump[1], 16), self.jump_labels.get(at),
                               self.fixups.get(at)):
                    if target:
                        before[target].append(at)
                ends = re.match(r"(cs |notrack )?(jmp|ret|int3)", words)
                falls = None if ends and at not in self.jump_labels else at
        return before

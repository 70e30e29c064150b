"""The records that a kernel writes for kprobe events, for emulate.py.

A record has a header, then the fields without padding, and then the texts. A text's field
holds its offset in the record, and above that its length. Each record becomes a line:

    GROUP/EVENT BYTES-IN-HEXADECIMAL OFFSET-OF-EACH-FIELD...

The group `old` is recorded as by Linux before 6.5, where a number whose pointer faults on the
way moves the place of the next text back.
"""
import re
from collections import namedtuple
from functools import cache

EFAULT = 14
STALE = b"\xa5"  # What a read that faults leaves in the buffer.
TEXTS = "string", "ustring", "symstr"

# `offsets` are those of the reads from the innermost out, and `size` is of one element.
Field = namedtuple("Field", "name kind base offsets size count")


class Fault(Exception):
    pass


@cache
def parse_field(argument):
    name, text = argument.split("=", 1)
    assert len(text) <= 63, argument
    fetch, _, kind = text.partition(":")
    kind, count = re.fullmatch(r"([^[]+)(?:\[(\d+)\])?", kind or {"$comm": "string"}[fetch]).groups()
    offsets = []
    while match := re.fullmatch(r"([+-])u?(\d+)\((.*)\)", fetch):
        offsets.insert(0, int(match[1] + match[2]))
        fetch = match[3]
    if fetch.startswith("@"):
        offsets.insert(0, 0)
    assert offsets or not count, argument
    return Field(name, kind, fetch, offsets, 4 if kind in TEXTS else int(re.search(r"\d+$", kind)[0]) // 8, int(count or 0))


class Recorder:
    def __init__(self, fetcher, output):
        self.fetcher, self.machine, self.arch, self.output = fetcher, fetcher.machine, fetcher.machine.arch, output
        self.formats, self.lines = {}, set()

    def define(self, line):
        """Refuses what the kernel would."""
        head, _, *arguments = line.split()
        fields = [parse_field(argument) for argument in arguments]
        own = head[0], [(field.name, field.kind, field.count) for field in fields]
        assert len(line) <= 4095 and len({field.name for field in fields}) == len(fields) <= 128, line
        assert self.formats.setdefault(head.split(":")[1], own) == own and line not in self.lines, line
        self.lines.add(line)

    def pointer(self, address):
        if (data := self.machine.read(address, self.arch.word)) is None:
            raise Fault
        return int.from_bytes(data, self.arch.order)

    def last(self, field):
        """The address of a field's outermost read, or its value if it has none."""
        value = (self.fetcher.address if field.base.startswith("@") else self.fetcher.value)(field.base)
        for offset in field.offsets[:-1]:
            value = self.pointer(value + offset)
        return value + sum(field.offsets[-1:])

    def numbers(self, field):
        last, size = self.last(field), field.size
        if field.offsets:
            data = b"".join(self.machine.read(last + size * i, size) or STALE * size for i in range(field.count or 1))
        else:
            data = (last % (1 << 8 * self.arch.word) % (1 << 8 * size)).to_bytes(size, self.arch.order)
        if match := re.match(r"b(\d+)@(\d+)", field.kind):
            bits = int.from_bytes(data, self.arch.order) >> int(match[2]) & ((1 << int(match[1])) - 1)
            return bits.to_bytes(size, self.arch.order)
        return data

    def text(self, field, element):
        """With its NUL; or empty if the text itself faults."""
        if field.base == "$comm":
            return b"program\0"
        last = self.last(field)
        if field.kind == "symstr":
            return b"%#x\0" % self.pointer(last)
        if field.count:
            last = self.pointer(last + element * self.arch.word)
        return self.machine.text(last).encode("latin-1") + b"\0" if self.machine.read(last, 1) else b""

    def record(self, event, arguments):
        fields, old = [parse_field(argument) for argument in arguments], event.startswith("old/")
        offsets = [8 + self.arch.word * (2 if self.formats[event][0] == "r" else 1)]
        for field in fields:
            offsets.append(offsets[-1] + field.size * (field.count or 1))
        free = end = offsets.pop()
        record = bytearray(STALE * 4096)
        for field, offset in zip(fields, offsets):
            if field.kind not in TEXTS:
                try:
                    data = self.numbers(field)
                    record[offset:offset + len(data)] = data
                except Fault:
                    free = max(0, free - EFAULT * old)
                continue
            for element in range(field.count or 1):
                try:
                    length = len(data := self.text(field, element))
                except Fault:
                    data, length = b"", 0 if old else 99  # The room that was left.
                record[offset + 4 * element:offset + 4 * element + 4] = (length << 16 | free).to_bytes(4, self.arch.order)
                record[free:free + len(data)] = data
                free += len(data)
                end += len(data)
        print(event, record[:end].hex(), *offsets, file=self.output)

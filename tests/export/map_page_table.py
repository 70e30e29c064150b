#!/usr/bin/env python3
"""map_page_table.py VMCORE: says where the top page table is in QEMU's dump of an arm64 guest.

Such a dump has only physical addresses, and drgn 0.0.31 asks for that table by its virtual one.
"""
import re
import struct
import sys

SEGMENT = struct.Struct("<IIQQQQQQ")

with open(sys.argv[1], "r+b") as dump:
    start = dump.read(1 << 16)
    table, = struct.unpack_from("<Q", start, 32)
    count, = struct.unpack_from("<H", start, 56)
    virtual = int(re.search(rb"SYMBOL\(swapper_pg_dir\)=(\w+)", start)[1], 16)
    physical = virtual - int(re.search(rb"NUMBER\(kimage_voffset\)=(\w+)", start)[1], 16)
    _, _, offset, _, memory, *_ = SEGMENT.unpack_from(start, table + (count - 1) * SEGMENT.size)
    end = dump.seek(0, 2)
    dump.write(start[table:table + count * SEGMENT.size])
    dump.write(SEGMENT.pack(1, 0, offset + physical - memory, virtual, physical, 4096, 4096, 0))
    dump.seek(32)
    dump.write(struct.pack("<Q", end))
    dump.seek(56)
    dump.write(struct.pack("<H", count + 1))

#!/usr/bin/env python3
"""symbolize.py INDEX ADDRESS...: prints the line and the inlined calls at addresses of vmlinux."""
import ctypes
import itertools
import sys
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p


class OpenOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("paths", POINTER(c_char_p))]


class Frame(ctypes.Structure):
    _fields_ = [("function", c_char_p), ("file", c_char_p), ("line", c_uint32), ("inlined", c_bool)]


class Position(ctypes.Structure):
    _fields_ = [("module", c_char_p), ("symbol", c_char_p), ("offset", c_uint64), ("frames", POINTER(POINTER(Frame)))]


def main(index: str, addresses: list[str]) -> None:
    library = ctypes.CDLL("libprobedex.so.1")
    library.probedex_message.restype = c_char_p
    handle = c_void_p()

    def check(status: int) -> None:
        if status:
            sys.exit(library.probedex_message(handle).decode())

    try:
        options = OpenOptions(ctypes.sizeof(OpenOptions), (c_char_p * 2)(index.encode(), None))
        check(library.probedex_open(byref(options), byref(handle)))
        for address in addresses:
            position = POINTER(Position)()
            check(library.probedex_symbolize(handle, None, c_uint64(int(address, 16)), 0, None, byref(position)))
            print(f"{position[0].symbol.decode()}+{position[0].offset:#x}")
            for pointer in itertools.takewhile(bool, position[0].frames):
                frame = pointer[0]
                print(f"\t{frame.function.decode()} at {frame.file.decode()}:{frame.line}{' (inlined)' * frame.inlined}")
    finally:
        library.probedex_close(handle)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])

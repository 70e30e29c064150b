"""Evaluates DWARF locations and fetch arguments to one form, so that they can be compared.

A number is (base, offset). The base is None, a register's name, or ("*", number) for the word
that is stored at that number. A place is ("value", number) or ("memory", number).
"""

import collections
import re

# `bits` of `place`, from bit `shift`. A constant is cut to size, and memory starts within a byte.
Fetch = collections.namedtuple("Fetch", "place shift bits")
WORD = 1 << 64
REGISTERS = "ax dx cx bx si di bp sp r8 r9 r10 r11 r12 r13 r14 r15".split()


class Unfetchable(Exception):
    pass


def add(number, offset):
    return number[0], (number[1] + offset) % WORD


def load(place):
    kind, number = place
    if kind not in ("value", "memory"):
        raise Unfetchable(kind)
    return number if kind == "value" else (("*", number), 0)


def fetch(place, shift, bits):
    kind, (base, offset) = place
    if kind == "value" and isinstance(base, tuple) and not offset:
        return fetch(("memory", base[1]), shift, bits)
    if kind == "memory":
        return Fetch((kind, add((base, offset), shift // 8)), shift % 8, bits)
    if base is None:
        return Fetch((kind, (None, offset >> shift & (1 << bits) - 1)), 0, bits)
    if offset:
        raise Unfetchable("computed")
    return Fetch(place, shift, bits)


def parse_place(kernel, text):
    if found := re.fullmatch(r"([-+]\d+)\((.*)\)", text):
        return "memory", add(load(parse_place(kernel, found[2])), int(found[1]))
    if found := re.fullmatch(r"@([\w.]+)([-+]\d+)?", text):
        if not kernel.addresses[found[1]]:
            return "memory", (text, 0)
        return "memory", ("kernel", kernel.symbol(found[1]) + int(found[2] or 0))
    if text.startswith("\\"):
        return "value", (None, int(text[1:], 0) % WORD)
    return "value", (text.lstrip("%"), 0)


def parse_fetch(kernel, text):
    """Takes NAME=FETCH:TYPE; gives None for either tool's filler."""
    place, _, kind = text.split("=", 1)[-1].partition(":")
    if "deade12d" in place:
        return None
    field = re.fullmatch(r"b(\d+)@(-?\d+)/\d+", kind)
    shift, bits = (int(field[2]), int(field[1])) if field else (0, int(kind[1:] or 64))
    return fetch(parse_place(kernel, place), shift, bits)


def size_of(kind):
    return kind.number("byte_size") or 8


def find_member(record, name):
    """(member, its offset in bits), through anonymous members."""
    for member in record.children if record else ():
        start = member.number("data_bit_offset") or 8 * (member.number("data_member_location") or 0)
        if member.name == name:
            return member, start
        inner = not member.name and find_member(member.type, name)
        if inner:
            return inner[0], start + inner[1]
    return None


class Evaluator:
    """Reads variables as of one (address, view) of a function."""

    def __init__(self, kernel, body, point):
        self.kernel, self.body, self.point = kernel, body, point

    def expression(self, variable):
        if variable.get("const_value") and not variable.own("location"):
            value = variable.get("const_value")
            if value.startswith("<"):
                value = int.from_bytes(bytes.fromhex(value.split(">")[1]), "little")
            return f"DW_OP_consts {value}, DW_OP_stack_value"
        holder = variable.holder("location")
        for low, high, text in holder.locations() if holder else ():
            if low <= self.point < high:
                return text
        raise Unfetchable("no location")

    def frame(self):
        rule = self.kernel.frame_address(self.point[0])
        if not rule:
            raise Unfetchable("no frame")
        return rule[0] if rule[0] in REGISTERS else rule[0][1:], rule[1]

    def run(self, text):
        if found := re.fullmatch(r"DW_OP_reg(\d+) \w+", text):
            return "value", (REGISTERS[int(found[1])], 0)
        if found := re.match(r"<decoding error> (?:a0|f2)((?: \w\w){4}) ([0-3]\w)$", text):
            return "implicit", (int.from_bytes(bytes.fromhex(found[1]), "little"),
                                int(found[2], 16))
        stack = []
        for operation in text.split(", "):
            name, *operands = operation.removeprefix("DW_OP_").split()
            if found := re.fullmatch(r"breg(\d+)", name):
                offset = int(re.search(r"[-+]\d+", operands[0])[0])
                stack.append((REGISTERS[int(found[1])], offset % WORD))
            elif name == "fbreg":
                stack.append(add(self.frame(), int(operands[0])))
            elif name == "addr":
                stack.append(("kernel", int(operands[0], 16)))
            elif name.startswith("lit"):
                stack.append((None, int(name[3:])))
            elif re.fullmatch(r"const\d?[su]", name):
                stack.append((None, int(operands[0], 0) % WORD))
            elif name == "plus_uconst":
                stack.append(add(stack.pop(), int(operands[0], 0)))
            elif name in ("plus", "minus") and stack[-1][0] is None:
                offset = stack.pop()[1]
                stack.append(add(stack.pop(), offset if name == "plus" else -offset))
            elif name == "deref":
                stack.append(load(("memory", stack.pop())))
            elif name.startswith("entry_value(DW_OP_reg") and self.point[0] == self.body.entry[0]:
                stack.append((REGISTERS[int(name.split("reg")[1])], 0))
            elif name == "stack_value":
                return "value", stack.pop()
            else:
                raise Unfetchable("computed")
        return "memory", stack.pop()

    def part(self, variable, start, bits):
        """(place, shift) of some bits of a variable."""
        text = self.expression(variable)
        if "DW_OP_piece" not in text:
            return self.run(text), start
        for piece, size in re.findall(r"(.*?)(?:, )?DW_OP_piece 0x(\w+)(?:, )?", text):
            if piece and 0 <= start and start + bits <= 8 * int(size, 16):
                return self.run(piece), start
            start -= 8 * int(size, 16)
        raise Unfetchable("no piece")

    def argument(self, variable, path):
        """Follows a path such as `->a.b`."""
        kind, start, memory, bits = variable.type, 0, None, None
        for operator, name in re.findall(r"(->|\.)(\w+)", path):
            if operator == "->":
                place, start = (memory, start) if memory else self.part(variable, start, 64)
                kind = kind.type
                if place[0] == "implicit":
                    target = place[1][0] - self.kernel.unit_offset(self.point[0])
                    variable, start = variable.unit.dies[target], 8 * place[1][1]
                else:
                    memory, start = ("memory", load((place[0], add(place[1], start // 8)))), 0
                    if memory[1] == (None, 0):
                        raise Unfetchable("null")
            found = find_member(kind, name)
            if not found:
                raise Unfetchable("no member")
            kind, start, bits = found[0].type, start + found[1], found[0].number("bit_size")
        bits = bits or 8 * size_of(kind)
        place, start = (memory, start) if memory else self.part(variable, start, bits)
        if place[0] == "implicit":
            raise Unfetchable("computed")
        return fetch(place, start, bits)

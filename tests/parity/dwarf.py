"""A vmlinux as llvm-dwarfdump and nm show it. Nothing here comes from probedex or perf."""

import bisect
import collections
import functools
import mmap
import re
import struct
import subprocess
import tempfile

Row = collections.namedtuple("Row", "address view file line column statement")
QUALIFIERS = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
RANGE = re.compile(r"\[0x(\w+), +0x(\w+)\)(?:: (.*))?")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True,
                          errors="replace").stdout


class Die:
    def __init__(self, unit, tag, text, parent):
        self.unit, self.tag, self.text, self.parent, self.children = unit, tag, text, parent, []

    def own(self, attribute):
        found = re.search(rf"DW_AT_{attribute}\t\((.*?)\)$(?!\n +\[)", self.text, re.S | re.M)
        return found and found[1]

    def follow(self, attribute):
        value = self.own(attribute)
        return value and self.unit.dies[int(value.split()[0], 16)]

    def holder(self, attribute):
        """The first of this DIE and its origins that has the attribute."""
        die = self
        while die and die.own(attribute) is None:
            die = die.follow("abstract_origin") or die.follow("specification")
        return die

    def get(self, attribute):
        die = self.holder(attribute)
        return die and die.own(attribute).strip('"')

    def number(self, attribute):
        value = self.get(attribute)
        return None if value is None else int(value, 0)

    @functools.cached_property
    def name(self):
        return self.get("name")

    @functools.cached_property
    def type(self):
        """Without typedefs and qualifiers; None for void."""
        die = self.holder("type")
        die = die and die.follow("type")
        return die.type if die and die.tag in QUALIFIERS else die

    @functools.cached_property
    def ranges(self):
        if self.own("ranges"):
            return [(int(a, 16), int(b, 16)) for a, b, _ in RANGE.findall(self.own("ranges"))]
        if self.own("high_pc"):
            return [(int(self.own("low_pc"), 16), int(self.own("high_pc"), 16))]
        return []

    @functools.cached_property
    def entry(self):
        """(address, view), or None for a DIE without code."""
        address = self.own("entry_pc") or self.own("low_pc")
        if address:
            return int(address, 16), int(self.own("GNU_entry_view") or "0", 0)
        return (self.ranges[0][0], 0) if self.ranges else None

    @property
    def file(self):
        return self.unit.relative(self.get("decl_file") or "")

    def holds(self, address):
        return any(low <= address < high for low, high in self.ranges)

    def walk(self, into=None):
        for child in self.children:
            yield child
            if not into or child.tag in into:
                yield from child.walk(into)

    def locations(self):
        """[(from, to, expression)], where from and to are (address, view)."""
        text = self.own("location")
        if not text:
            return []
        if text.startswith("DW_OP"):
            return [((0, 0), (1 << 64, 0), text)]
        views = self.own("GNU_locviews")
        views = views and self.unit.kernel.views(int(views, 16))
        return [((int(low, 16), next(views) if views else 0),
                 (int(high, 16), next(views) if views else 0), expression.strip())
                for low, high, expression in RANGE.findall(text)]


class Unit:
    def __init__(self, kernel, text):
        self.kernel, self.dies, stack = kernel, {}, []
        pieces = re.split(r"\n0x(\w+):( +)DW_TAG_(\w+)", text)
        for i in range(1, len(pieces), 4):
            offset, indent, tag, body = pieces[i:i + 4]
            del stack[len(indent) // 2:]
            die = self.dies[int(offset, 16)] = Die(self, tag, body, stack[-1] if stack else None)
            if stack:
                stack[-1].children.append(die)
            stack.append(die)
        self.root = stack[0]
        self.directory = self.root.get("comp_dir")

    def relative(self, path):
        return re.sub(r"^(\./)+", "", path.removeprefix(self.directory + "/"))

    @functools.cached_property
    def bodies(self):
        return [die for die in self.root.children if die.tag == "subprogram" and die.ranges]

    @functools.cached_property
    def rows(self):
        text = self.kernel.dump(f"--debug-line={self.root.own('stmt_list')}")
        directories = dict(re.findall(r'include_directories\[ *(\d+)\] = "(.*)"', text))
        files = {number: self.relative(f"{directories.get(directory, '.')}/{name}")
                 for number, name, directory in re.findall(
                     r'file_names\[ *(\d+)\]:\s+name: "(.*)"\s+dir_index: (\d+)', text)}
        rows, last, view = [], None, 0
        for address, line, column, file, flags in re.findall(
                r"^0x(\w+) +(\d+) +(\d+) +(\d+) (.*)", text, re.M):
            view = view + 1 if address == last else 0
            last = None if "end_sequence" in flags else address
            if last:
                rows.append(Row(int(address, 16), view, files[file], int(line), int(column),
                                "is_stmt" in flags))
        return sorted(rows)

    def rows_in(self, low, high):
        return self.rows[bisect.bisect_left(self.rows, (low,)):
                         bisect.bisect_left(self.rows, (high,))]


class Kernel:
    def __init__(self, path):
        self.path = path
        with open(path, "rb") as file:
            self.image = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        self.build_id = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))[1]
        self._read_sections()
        self.addresses, text = collections.defaultdict(list), []
        for line in output_of("nm", "--defined-only", path).splitlines():
            address, kind, name = line.split()
            self.addresses[name].append(int(address, 16))
            if kind in "tTW":
                text.append((int(address, 16), name))
        self.text = sorted(text)
        self.unit_ranges = sorted(
            (int(low, 16), int(high, 16), int(part.split(",")[0], 16))
            for part in output_of("llvm-dwarfdump", "--debug-aranges", path).split(
                "cu_offset = ")[1:]
            for low, high, _ in RANGE.findall(part))
        self._start_excerpt()

    def _read_sections(self):
        table, = struct.unpack_from("<Q", self.image, 0x28)
        count, names = struct.unpack_from("<HH", self.image, 0x3c)
        headers = [struct.unpack_from("<IIQQQQ", self.image, table + 64 * i) for i in range(count)]
        self.sections = {}
        for name, _, _, address, offset, size in headers:
            name += headers[names][4]
            self.sections[self.image[name:self.image.find(b"\0", name)].decode()] = (
                address, offset, size)

    def _start_excerpt(self):
        """llvm-dwarfdump takes seconds to find one unit, so it gets a file with no other."""
        self.excerpt = tempfile.NamedTemporaryFile(prefix="parity-")
        wanted = [name for name in self.sections if name.startswith(".debug_")
                  and name not in (".debug_info", ".debug_aranges")]
        names = "\0".join(["", ".shstrtab", *wanted, ".debug_info", ""]).encode()
        count = len(wanted) + 3
        header = bytearray(self.image[:64])
        struct.pack_into("<QQ", header, 0x20, 0, 64)
        struct.pack_into("<HHHH", header, 0x38, 0, 64, count, 1)
        self.excerpt.write(header + bytes(64 * count))
        self.excerpt_end = self.excerpt.tell()
        self.excerpt_end += self._put_section(1, 1, names, kind=3)
        for number, name in enumerate(wanted, 2):
            _, offset, size = self.sections[name]
            self.excerpt_end += self._put_section(number, names.index(f"{name}\0".encode()),
                                                  self.image[offset:offset + size])
        self.info_section = count - 1, names.index(b".debug_info\0")

    def _put_section(self, number, name, data, kind=1):
        self.excerpt.seek(64 + 64 * number)
        self.excerpt.write(struct.pack("<IIQQQQIIQQ", name, kind, 0, 0, self.excerpt_end,
                                       len(data), 0, 0, 1, 0))
        self.excerpt.seek(self.excerpt_end)
        self.excerpt.write(data)
        self.excerpt.flush()
        return len(data)

    def dump(self, option):
        return output_of("llvm-dwarfdump", option, self.excerpt.name)

    @functools.lru_cache(maxsize=12)
    def unit(self, offset):
        start = self.sections[".debug_info"][1] + offset
        length, = struct.unpack_from("<I", self.image, start)
        self._put_section(*self.info_section, self.image[start:start + 4 + length])
        return Unit(self, self.dump("--debug-info"))

    def unit_offset(self, address):
        low, high, offset = self.unit_ranges[
            bisect.bisect_left(self.unit_ranges, (address + 1,)) - 1]
        return offset if low <= address < high else None

    def body_at(self, address):
        offset = self.unit_offset(address)
        bodies = [] if offset is None else self.unit(offset).bodies
        return next((body for body in bodies if body.holds(address)), None)

    def views(self, offset):
        """The ULEB128 numbers of a view list, which llvm-dwarfdump does not print."""
        at = self.sections[".debug_loclists"][1] + offset
        while True:
            value = shift = 0
            while True:
                byte, at = self.image[at], at + 1
                value, shift = value | (byte & 127) << shift, shift + 7
                if byte < 128:
                    break
            yield value

    @functools.cached_property
    def frames(self):
        text = output_of("readelf", "--debug-dump=frames-interp", self.excerpt.name)
        return sorted((int(low, 16), int(high, 16), rows) for low, high, rows in re.findall(
            r"pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", text))

    def frame_address(self, address):
        """The CFA as (register, offset). A frame without rows keeps the one of its entry."""
        _, high, rows = self.frames[bisect.bisect_left(self.frames, (address + 1,)) - 1]
        rules = [rule for at, rule in re.findall(r"^(\w{16}) (\S+)", rows, re.M)
                 if int(at, 16) <= address]
        rule = re.fullmatch(r"(\w+)\+(\d+)", rules[-1] if rules else "rsp+8")
        return (rule[1], int(rule[2])) if rule and address < high else None

    def symbol(self, name):
        return self.addresses[name][0]

    def symbol_at(self, address):
        """(name, start, end) of the text symbol that holds the address."""
        rank = bisect.bisect_left(self.text, (address + 1,))
        return self.text[rank - 1][1], self.text[rank - 1][0], self.text[rank][0]

    def read(self, low, high):
        for address, offset, size in self.sections.values():
            if address and address <= low and high <= address + size:
                return self.image[offset + low - address:offset + high - address]
        raise LookupError(f"no section holds {low:#x}")

"""Sorts the differences between two answers into kinds, each by a check of evidence."""

import collections
import functools
import re

from values import Evaluator, Unfetchable, parse_fetch

UNEXPLAINED = "UNEXPLAINED"
Probe = collections.namedtuple("Probe", "name argument")


def probes_of(kernel, answer, function):
    """{address: Probe}. A name that repeats stands for the copy that holds the function."""
    probes = {}
    for line in answer.lines if answer.status == 0 else ():
        _, place, *arguments = line.split()
        name, _, offset = place.partition("+")
        starts = [start + int(offset or 0) for start in kernel.addresses[name]]
        if len(starts) > 1:
            starts = [a for a in starts if instances(kernel.body_at(a), function)] or starts
        address = next((a for a in starts if a not in probes), starts[0])
        probes[address] = Probe(name, arguments[0] if arguments else None)
    return probes


@functools.lru_cache(maxsize=16)
def instances(body, function):
    return [die for die in (body, *body.walk())
            if die.tag in ("subprogram", "inlined_subroutine") and die.entry
            and die.name == function] if body else []


def touches(scope, address):
    """A view can lie at the end of a range, or in an empty one."""
    return any(low <= address <= high for low, high in scope.ranges)


def lookup(scope, name, address):
    """Each variable that the name can mean, from the innermost block outward."""
    found = [die for block in scope.children
             if block.tag == "lexical_block" and (not block.ranges or touches(block, address))
             for die in lookup(block, name, address)]
    return found + [die for die in scope.children
                    if die.tag in ("variable", "formal_parameter") and die.name == name]


class Site:
    """What the DWARF says about a definition at one address."""

    def __init__(self, kernel, definition, address):
        self.kernel, self.definition, self.address = kernel, definition, address
        self.body = kernel.body_at(address)
        self.scopes = instances(self.body, definition.function)
        self.rows = self.body.unit.rows_in(address, address + 1) if self.body else []
        self.entered = [scope for scope in self.scopes if scope.entry[0] == address]
        self.statements = [row for row in self.rows if self.is_wanted(row)]

    def is_wanted(self, row):
        """A statement of the line, or without a line the mark of an inline's entry."""
        if not row.statement or not self.scopes:
            return False
        scope, line = self.scopes[0], self.definition.line
        return ((row.file, row.line) == (scope.file, scope.number("decl_line") + (line or 0))
                and bool(line or row.column == scope.number("decl_column")))

    def is_same_call(self, address):
        """Whether the inlined copies that can own the two addresses leave no doubt of another."""
        here, there = ({scope for scope in self.scopes if touches(scope, at)}
                       for at in (self.address, address))
        recursive = any(die in here | there for scope in here | there for die in scope.walk())
        return here == there if recursive else not here or not there or bool(here & there)

    def rest_of_line(self):
        """perf also tries the line's later statements and the entries of the inlines it calls."""
        if not self.definition.line or not self.statements:
            return set()
        return {row.address for low, high in self.body.ranges
                for row in self.body.unit.rows_in(low, high) if self.is_wanted(row)} | {
            die.entry[0] for die in self.body.walk()
            if die.entry and die.own("call_line") == str(self.statements[0].line)}

    def points(self):
        if self.entered and not self.definition.line:
            return [(scope, scope.entry) for scope in self.entered]
        scopes = [s for s in self.scopes if touches(s, self.address)] or self.scopes
        return [(scope, (self.address, row.view)) for row in self.statements for scope in scopes]

    def points_after_mark(self):
        """The row that marks an inline's entry runs nothing, so the next view is the entry too."""
        marks = {row.view for row in self.statements} if not self.definition.line else set()
        return [(scope, (address, view + 1)) for scope, (address, view) in self.points()
                if scope is not self.body and view in marks]

    def readings(self, points):
        """A Fetch, or the reason for none, for each variable and point."""
        name, path = re.match(r"(\w+)(.*)", self.definition.argument).groups()
        found = set()
        for scope, point in points:
            for variable in lookup(scope, name, self.address) or [None]:
                block = variable and variable.parent
                if block and block is not scope and block.ranges and not block.holds(self.address):
                    found.add("out of scope")
                try:
                    found.add(Evaluator(self.kernel, self.body, point).argument(variable, path)
                              if variable else "out of scope")
                except Unfetchable as reason:
                    found.add(str(reason))
        return found

    @functools.cached_property
    def truth(self):
        found = self.readings(self.points())
        if "no location" in found and self.points_after_mark():
            return found - {"no location"} | self.readings(self.points_after_mark())
        return found

    def at_other_views(self):
        return self.readings([(scope, (self.address, view)) for scope in self.scopes
                              for view in (*range(len(self.rows)), 1 << 30)])

    def is_called_where_declared(self, scope):
        return all(scope.get(f"call_{what}") == scope.get(f"decl_{what}")
                   for what in ("file", "line"))

    def is_part(self):
        """GCC's split-off tail of the function, on its own or inlined again."""
        def split(scope):
            if scope is self.body:
                return re.search(r"\.(part|cold)", self.kernel.symbol_at(self.address)[0])
            caller = scope.parent
            while caller.tag == "lexical_block":
                caller = caller.parent
            by_one_macro = caller.name != scope.name and (
                (caller.file, caller.get("decl_line")) == (scope.file, scope.get("decl_line")))
            return (self.is_called_where_declared(scope) and not by_one_macro
                    and scope.number("call_column") == scope.number("decl_column"))
        return bool(self.entered) and all(map(split, self.entered))

    def is_plain(self):
        """Whether the variable is whole, in a register or slot, at every view of the address."""
        name = re.match(r"\w+", self.definition.argument)[0]
        texts = [[text for low, high, text in variable.locations()
                  if low[0] <= self.address < high[0]]
                 for scope in {scope for scope, _ in self.points()} or self.scopes
                 for variable in lookup(scope, name, self.address)]
        return bool(texts) and all(
            found and re.fullmatch(r"DW_OP_(f?b)?reg[^,]*", found[0]) for found in texts)


class Comparison:
    def __init__(self, machine, definition, perf, ours, our_places):
        """`our_places` is probedex's answer without the argument, if it refuses that."""
        self.machine, self.kernel, self.definition = machine, machine.kernel, definition
        self.perf_answer, self.our_answer, self.our_places = perf, ours, our_places
        self.perf = probes_of(self.kernel, perf, definition.function)
        self.ours = probes_of(self.kernel, our_places, definition.function)
        self.findings = []
        for address in list(self.ours):
            target = self.led_into(address)
            if target:
                self.ours[target] = self.ours.pop(address)
                self.note("lead-in", Site(self.kernel, definition, target))

    def led_into(self, address):
        """The statement that a probe stands for, if that is next and jumps lead to it as well."""
        site = Site(self.kernel, self.definition, address)
        if self.definition.form == "return" or not site.body or site.entered and not self.definition.line or site.statements:
            return None
        after = self.machine.instructions(address, address + 32)[1][0]
        target, before = Site(self.kernel, self.definition, after), self.machine.predecessors(site.body)[after]
        starts = target.statements or not self.definition.line and target.entered
        return after if starts and address in before and len(before) > 1 else None

    def note(self, kind, site=None, detail=""):
        if site:
            name, start, _ = self.kernel.symbol_at(site.address)
            detail = f"{name}+{site.address - start} {detail}"
        self.findings.append((kind, detail))

    def arrivals(self, site):
        """What the paths to a site last passed: a probe, another call or line, or nothing."""
        scope = site.scopes[0]
        before = self.machine.predecessors(site.body)
        first = scope.number("decl_line")
        last = min((line for die in site.body.walk() if die.tag == "inlined_subroutine"
                    and (line := die.number("decl_line") or 0) > first and die.file == scope.file),
                   default=1 << 32)
        if site.body.file == scope.file and site.body.number("decl_line") > first:
            last = min(last, site.body.number("decl_line"))

        def last_passed(rows):
            for row in reversed(rows):
                if site.is_wanted(row):
                    if row.address in self.ours or self.machine.refuses(row.address):
                        return "probe" if site.is_same_call(row.address) else "other call"
                elif row.statement and row.file == scope.file and first <= row.line < last:
                    return "other line"
            return None

        met = {last_passed(site.rows[:site.rows.index(site.statements[0])])} - {None}
        seen, todo = {site.address}, [] if met else [site.address]
        while todo:
            at = todo.pop()
            if at == site.body.entry[0]:
                met.add("nothing")
            for previous in set(before[at]) - seen:
                seen.add(previous)
                passed = last_passed(site.body.unit.rows_in(previous, previous + 1))
                if passed:
                    met.add(passed)
                else:
                    todo.append(previous)
        return met

    def runs_into_probe(self, site):
        """Whether control can only go on from a site to a probe, with no other line between."""
        after = collections.defaultdict(list)
        for at, sources in self.machine.predecessors(site.body).items():
            for source in sources:
                after[source].append(at)
        at, seen, row = site.address, set(), site.statements[0]
        while len(after[at]) == 1 and at not in seen:
            seen.add(at)
            at = after[at][0]
            if at in self.ours:
                return site.is_same_call(at)
            if any(other.statement and other.file == row.file and other.line != row.line
                   and other.line >= site.scopes[0].number("decl_line")
                   for other in site.body.unit.rows_in(at, at + 1)):
                return False
        return False

    def after_fentry(self, body):
        """The first instruction that is not the function's endbr64 or its call of __fentry__."""
        start, hook = body.entry[0], f"{self.kernel.symbol('__fentry__'):#x}"
        return next(at for at, words in self.machine.instructions(start, start + 24)
                    if not words.startswith("endbr64") and hook not in words)

    def repeats_entry(self, site):
        """Whether the only way to an inline's entry is straight from another probe of that call."""
        before, at = self.machine.predecessors(site.body), site.address
        while len(site.scopes) == 1 and len(before[at]) == 1 and before[at][0] < at:
            at = before[at][0]
            if any(row.statement and not site.is_wanted(row)
                   for row in site.body.unit.rows_in(at, at + 1)):
                return False
            if at in self.ours:
                return True
        return False

    def judge_perf_site(self, site):
        if self.machine.refuses(site.address):
            return "refused-site"
        if not self.definition.line:
            if site.body in site.entered and self.after_fentry(site.body) in self.ours:
                return "after-fentry"
            return "split-part" if site.is_part() else UNEXPLAINED
        if not site.scopes:
            return "other-function"
        if not site.statements:
            return "not-a-statement"
        arrivals = self.arrivals(site)
        if arrivals == {"probe"} or self.runs_into_probe(site):
            return "line-continues"
        has_code = site.rows[-1].line == site.statements[0].line
        return "macro-end" if "probe" in arrivals and not has_code else UNEXPLAINED

    def judge_our_site(self, site):
        """Also for sites that perf has too: agreement is no evidence."""
        if self.machine.refuses(site.address):
            return UNEXPLAINED
        if self.definition.line:
            if not site.statements:
                return UNEXPLAINED
            arrivals = self.arrivals(site)
            if arrivals == {"probe"} and len(site.scopes) == 1:
                return UNEXPLAINED
            return "line-rejoins" if "probe" in arrivals and len(site.scopes) == 1 else "line-copy"
        if site.is_part() and not (self.definition.form == "return" and "split-off part"
                                   in self.our_answer.messages):
            return UNEXPLAINED
        if site.body in site.entered:
            return "other-body"
        if site.entered:
            return UNEXPLAINED if self.repeats_entry(site) else "inline-instance"
        if site.body in site.scopes and site.address == self.after_fentry(site.body):
            return UNEXPLAINED if site.body.entry[0] in self.ours else "after-fentry"
        return "entry-copy" if site.statements and not self.repeats_entry(site) else UNEXPLAINED

    def judge_return_value(self, site, ours):
        kind = site.body.type
        right = kind and f":{8 * (kind.number('byte_size') or 8)}"
        if right and re.sub(r":[sux]", ":", ours).endswith("$retval" + right):
            return "typed-retval"
        return UNEXPLAINED

    def judge_value(self, site):
        ours, perf = self.ours[site.address].argument, self.perf.get(site.address)
        if self.definition.argument == "$retval":
            kind = self.judge_return_value(site, ours or "")
            return kind if perf or kind == UNEXPLAINED else None
        ours = ours and parse_fetch(self.kernel, ours)
        theirs = perf and parse_fetch(self.kernel, perf.argument)
        if ours:
            if ours not in site.truth:
                return UNEXPLAINED
            if not perf or theirs == ours:
                return None
            if not theirs:
                return "value-found"
            if theirs in site.truth:
                return "other-instance"
        elif not any(isinstance(reading, str) for reading in site.truth):
            return "unset-slot" if self.is_unset(site) else UNEXPLAINED
        elif not theirs:
            return "filler" if perf else None
        elif theirs in site.truth:
            return "other-instance"
        return "other-view" if theirs in site.at_other_views() else "wrong-value"

    def is_unset(self, site):
        """The slot lies below the stack pointer."""
        return all(kind == "memory" and base == "sp" and offset >> 63
                   for (kind, (base, offset)), _, _ in site.truth)

    def judge_perf_failure(self, sites):
        """probedex's answer has been checked; this finds what in the DWARF stops perf."""
        said = self.perf_answer.messages
        tried = sites + [Site(self.kernel, self.definition, address)
                         for site in sites for address in site.rest_of_line()]
        if "sharing the address" in said:
            line = sites[0].scopes[0].number("decl_line") + (self.definition.line or 0)
            if any(site.address == site.body.entry[0] for site in sites) or any(
                    row.line != line for site in tried for row in site.rows):
                return "shared-address"
            return "namesake" if self.has_namesake(sites) else UNEXPLAINED
        if all(site.scopes and all(map(site.is_called_where_declared, site.scopes))
               for site in sites):
            return "macro-defined"
        if self.definition.form == "return" and all(
                "." in self.kernel.symbol_at(site.address)[0] for site in sites):
            return "clone-return"
        if self.definition.argument in (None, "$retval"):
            return UNEXPLAINED
        if "Failed to get the offset" in said and any(
                reading.bits % 8 or reading.shift for site in sites for reading in site.truth
                if not isinstance(reading, str)):
            return "bitfield"
        if "Structure on a register" in said and any(
                reading.place[0] == "value" for site in sites for reading in site.truth
                if not isinstance(reading, str)):
            return "struct-in-register"
        if re.search("variable location|location of|Failed to find '", said) and not all(
                site.is_plain() for site in tried):
            return "hard-location"
        return UNEXPLAINED

    def has_namesake(self, sites):
        """Whether the build has another function of this name."""
        bodies = {site.body.entry[0] for site in sites}
        return bool(set(self.kernel.addresses[self.definition.function]) - bodies)

    def unprobed(self, sites):
        """Entries and statements that neither tool gives, in the units that either names."""
        function = self.definition.function
        for offset in sorted({self.kernel.unit_offset(address) for address in sites} - {None}):
            unit = self.kernel.unit(offset)
            for body in unit.bodies:
                scopes = instances(body, function)
                if not scopes or self.definition.form == "return":
                    continue
                addresses = {scope.entry[0] for scope in scopes}
                if self.definition.line:
                    wanted = Site(self.kernel, self.definition, body.entry[0]).is_wanted
                    addresses = {row.address for low, high in body.ranges
                                 for row in unit.rows_in(low, high) if wanted(row)}
                for address in sorted(addresses - set(sites)):
                    yield Site(self.kernel, self.definition, address)

    def run(self):
        sites = {address: Site(self.kernel, self.definition, address)
                 for address in sorted({*self.perf, *self.ours})}
        for address, site in sites.items():
            if address not in self.ours:
                self.note(self.judge_perf_site(site), site, "only in perf")
                continue
            kind = self.judge_our_site(site)
            if kind == UNEXPLAINED or self.perf and address not in self.perf:
                self.note(kind, site, "in probedex")
            kind = self.definition.argument and self.judge_value(site)
            if kind:
                self.note(kind, site, "" if self.definition.form == "return"
                          else f"DWARF: {site.truth}")
        for site in self.unprobed(sites):
            if self.judge_perf_site(site) == UNEXPLAINED:
                self.note(UNEXPLAINED, site, "in neither")
        if any(len(self.kernel.addresses[probe.name]) > 1 for probe in self.perf.values()):
            self.note("ambiguous-name")
        if any(len(self.kernel.addresses[probe.name]) > 1 for probe in self.ours.values()):
            self.note(UNEXPLAINED, None, "probedex names a symbol that repeats")
        if not sites and not re.search("cannot be probed|always inlined|more than the limit",
                                       self.our_places.messages):
            self.note(UNEXPLAINED, None, "neither tool finds code that the DWARF has")
        if self.perf_answer.status and not self.our_answer.status:
            self.note(self.judge_perf_failure(list(sites.values())))
        return self.findings

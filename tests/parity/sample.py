"""Draws probe definitions from the DWARF, so that neither tool chooses its own questions."""

import collections
import random

Definition = collections.namedtuple("Definition", "text form function file line argument")
FORMS = ("entry", "line", "inline", "line", "entry", "return",
         "inline", "line", "entry", "inline", "line", "return")
SCALARS = ("base_type", "pointer_type", "enumeration_type")


def members(record):
    for member in record.children:
        if member.name:
            yield member
        elif member.type:
            yield from members(member.type)


def draw_argument(rng, variables):
    """A scalar, or a path of members that ends at one."""
    variables = [v for v in variables if v.name and v.type and not v.name.startswith("__")]
    if not variables:
        return None
    variable = rng.choice(variables)
    text, kind = variable.name, variable.type
    for _ in range(5):
        pointer = kind.tag == "pointer_type"
        record = kind.type if pointer else kind
        if not record or record.tag not in ("structure_type", "union_type"):
            break
        choices = list(members(record))
        if not choices or pointer and rng.random() < 0.45:
            break
        member = rng.choice(choices)
        text, kind = text + ("->" if pointer else ".") + member.name, member.type
    return text if kind.tag in SCALARS else None


def parameters(scope):
    return [die for die in scope.children if die.tag == "formal_parameter"]


def draw_line(rng, scope):
    """A line of the function's, and one of its variables that is declared before it."""
    base, file = scope.number("decl_line"), scope.file
    origin = scope.holder("decl_line")
    limit = min((line for die in scope.unit.root.children
                 if die.tag == "subprogram" and die is not origin and die.own("decl_line")
                 and (line := die.number("decl_line")) > base and die.file == file),
                default=1 << 32)
    lines = sorted({row.line for low, high in scope.ranges for row in scope.unit.rows_in(low, high)
                    if row.statement and row.file == file and base < row.line < limit})
    if not lines:
        return None, None
    line = rng.choice(lines)
    return line - base, draw_argument(rng, [
        die for die in scope.walk(("lexical_block",))
        if die.tag in ("formal_parameter", "variable") and (die.number("decl_line") or 0) < line])


def draw_one(rng, form, bodies, inlines):
    pool = inlines if form == "inline" or form != "entry" and rng.random() < 0.2 else bodies
    if not pool:
        return None
    scope, line = rng.choice(pool), None
    point = scope.name
    if form == "return":
        point += "%return"
        return Definition(point + (" $retval" if scope.type else ""), form, scope.name,
                          scope.file, None, "$retval" if scope.type else None)
    if form == "line":
        line, argument = draw_line(rng, scope)
        point += f":{line}"
    else:
        argument = draw_argument(rng, parameters(scope))
    return argument and Definition(f"{point} {argument}", form, scope.name, scope.file, line,
                                   argument)


def draw(kernel, count, seed):
    """Up to twelve from each unit. A smaller count gives the start of a larger one's list."""
    rng, drawn, seen = random.Random(seed), {}, {None}
    start, end = kernel.symbol("_stext"), kernel.symbol("_etext")
    functions = [address for address, _ in kernel.text if start <= address < end]
    offsets = [kernel.unit_offset(address) for address in rng.sample(functions, len(functions))]
    for offset in offsets:
        if offset in seen:
            continue
        seen.add(offset)
        unit = kernel.unit(offset)
        bodies = [body for body in unit.bodies if body.name and body.get("decl_line")]
        # The inlines of the shared headers mostly have more sites than either tool allows.
        inlines = [die for body in bodies for die in body.walk()
                   if die.tag == "inlined_subroutine" and die.ranges and "include/" not in die.file]
        for form in FORMS:
            for _ in range(6):
                definition = draw_one(rng, form, bodies, inlines)
                if definition and definition.text not in drawn:
                    drawn[definition.text] = definition
                    yield definition
                    if len(drawn) == count:
                        return
                    break

#!/usr/bin/env python3
"""Writes a seeded C program in the kernel's style: generate.py SEED FUNCTIONS

Its functions are rich in early returns, switches, loops and gotos, and draw on few
callees and constants, so that the optimiser finds tails to merge. A round calls each
function once. Built freestanding, the program runs ROUNDS rounds. With -DCOUNTED it
runs the round that its argument names.
"""
import random
import sys

ROUNDS = 24

PRELUDE = """\
#define unlikely(x) __builtin_expect(!!(x), 0)
#define note(d, n) do { if (unlikely((d)->flags & 64)) put(d, n); } while (0)

struct device { int flags, state, count, mode; };

void lock(struct device *d), unlock(struct device *d), put(struct device *d, int n);
int get(struct device *d, int n);
"""

DRIVER = """\
struct device { int flags, state, count, mode; };

extern int (*const functions[])(struct device *, int, int);
static unsigned state;

static int draw(void)
{
	state = state * 1103515245 + 12345;
	return state >> 16 & 127;
}

void lock(struct device *d) { d->count++; }
void unlock(struct device *d) { d->count--; }
void put(struct device *d, int n) { d->mode ^= n; }
int get(struct device *d, int n) { return draw() % 4 ? 0 : -(n & 7) - 1; }

__attribute__((noinline)) void run_round(int round)
{
	state = round * 7919 + 1;
	for (int i = 0; functions[i]; i++) {
		struct device d;

		d.flags = draw();
		d.state = draw() & 7;
		d.count = draw() & 7;
		d.mode = draw();

		int a = draw() & 7, b = draw();

		functions[i](&d, a, b);
	}
}

#ifdef COUNTED
int atoi(const char *);
int main(int argc, char **argv) { run_round(atoi(argv[1])); }
#else
void _start(void)
{
	for (volatile int round = 0; round < ROUNDS; round++)
		run_round(round);
#ifdef __aarch64__
	__asm__ volatile("mov x0, 0; mov x8, 93; svc 0");
#else
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
#endif
}
#endif
"""


class Function:
    def __init__(self, draw, helpers):
        self.draw, self.helpers, self.lines = draw, helpers, []
        self.labels = ["out_put", "out_unlock", "out"][draw.randrange(4):]
        self.used = set()

    def emit(self, depth, text):
        self.lines.append("\t" * depth + text)

    def condition(self):
        draw = self.draw
        test = draw.choice([f"d->flags & {1 << draw.randrange(6)}", f"a == {draw.randrange(8)}", f"b > {draw.randrange(60, 120)}",
                            f"d->state == {draw.randrange(8)}", f"get(d, {draw.randrange(3)})", "d->count > a + 2",
                            f"b & {1 << draw.randrange(6)}"])
        kind = draw.random()
        if kind < 0.15:
            return f"unlikely({test})"
        if kind < 0.3:
            return f"{test} {draw.choice(['&&', '||'])} d->mode & {1 << draw.randrange(6)}"
        return test

    def simple(self, depth):
        draw = self.draw
        if self.helpers and draw.random() < 0.15:
            self.emit(depth, f"ret = {draw.choice(self.helpers)}(d, b & 7, d->mode);")
            return
        self.emit(depth, draw.choice(["lock(d);", "unlock(d);", f"put(d, {draw.randrange(3)});", "put(d, b);", "d->count++;",
                                      f"d->state = {draw.randrange(3)};", f"d->mode |= {1 << draw.randrange(3)};", "b += a;",
                                      f"ret = {draw.choice([0, -22])};", "ret = get(d, b);", "note(d, a);", "b = d->mode;"]))

    def leave(self, depth, in_loop):
        kind = self.draw.random()
        if in_loop and kind < 0.5:
            self.emit(depth, self.draw.choice(["break;", "continue;"]))
        elif self.labels and kind < 0.7:
            label = self.draw.choice(self.labels)
            self.used.add(label)
            self.emit(depth, f"goto {label};")
        else:
            self.emit(depth, f"return {self.draw.choice(['0', '0', '-22', '-22', '-12', 'ret', 'b', 'get(d, a)'])};")

    def block(self, depth, in_loop, fewest=1, most=2):
        for _ in range(self.draw.randint(fewest, most)):
            self.statement(depth, in_loop)

    def early_exit(self, depth, in_loop):
        if self.draw.random() < 0.3:
            self.emit(depth, f"ret = get(d, {self.draw.randrange(3)});")
            self.emit(depth, "if (ret) {")
        else:
            self.emit(depth, f"if ({self.condition()}) {{")
        for _ in range(self.draw.choice([0, 0, 1, 1, 2])):
            self.simple(depth + 1)
        self.leave(depth + 1, in_loop)
        self.emit(depth, "}")

    def choice(self, depth, in_loop):
        self.emit(depth, f"if ({self.condition()}) {{")
        self.block(depth + 1, in_loop)
        while self.draw.random() < 0.25:
            self.emit(depth, f"}} else if ({self.condition()}) {{")
            self.block(depth + 1, in_loop)
        if self.draw.random() < 0.4:
            self.emit(depth, "} else {")
            self.block(depth + 1, in_loop)
        self.emit(depth, "}")

    def switch(self, depth):
        self.emit(depth, f"switch ({self.draw.choice(['a', 'd->state'])}) {{")
        cases = [f"case {number}:" for number in sorted(self.draw.sample(range(8), self.draw.randint(2, 5)))]
        for case in cases + ["default:"] * self.draw.randrange(2):
            self.emit(depth, case)
            self.block(depth + 1, False)
            kind = self.draw.random()
            if kind < 0.45:
                self.emit(depth + 1, "break;")
            elif kind < 0.9:
                self.leave(depth + 1, False)
        self.emit(depth, "}")

    def loop(self, depth):
        head, tail = self.draw.choice([("for (i = 0; i < a; i++) {", "}"), ("while (get(d, 1)) {", "}"),
                                       ("do {", "} while (get(d, 2));")])
        self.emit(depth, head)
        self.block(depth + 1, True, 1, 3)
        self.emit(depth, tail)

    def statement(self, depth, in_loop):
        kind = self.draw.random()
        if depth > 3 or kind < 0.2 + 0.2 * depth:
            self.simple(depth)
        elif kind < 0.6 + 0.1 * depth:
            self.early_exit(depth, in_loop)
        elif kind < 0.85 or depth > 1:
            self.choice(depth, in_loop)
        elif kind < 0.94:
            self.switch(depth)
        else:
            self.loop(depth)

    def text(self, head, fewest, most):
        self.block(1, False, fewest, most)
        if self.used and self.draw.random() < 0.4:
            self.emit(1, "return 0;")
        for label in self.labels:
            if label in self.used:
                self.emit(0, f"{label}:")
                if label != "out":
                    self.emit(1, "put(d, 0);" if label == "out_put" else "unlock(d);")
        self.emit(1, "return ret;")
        return "\n".join([f"{head}(struct device *d, int a, int b)", "{", "\tint ret = 0, i;", "", *self.lines, "}", ""])


def program(seed, count):
    draw, parts = random.Random(seed), [PRELUDE]
    for number in range(count):
        helpers = [f"helper_{number}_{each}" for each in range(draw.randrange(3))]
        parts += [Function(draw, []).text(f"static inline __attribute__((always_inline)) int {name}", 1, 3) for name in helpers]
        parts.append(Function(draw, helpers).text(f"int function_{number}", 4, 9))
    names = "".join(f"\tfunction_{number},\n" for number in range(count))
    return "\n".join(parts) + f"\nint (*const functions[])(struct device *, int, int) = {{\n{names}\t0\n}};\n"


if __name__ == "__main__":
    sys.stdout.write(program(int(sys.argv[1]), int(sys.argv[2])))

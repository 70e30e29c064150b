#include "query/oops/scan.h"

#include <ctype.h>

#include "query/oops/scan_addresses.h"
#include "query/oops/scan_frames.h"
#include "schema/base/text.h"

const char *report_kind_name(enum report_kind kind)
{
	static const char *const names[] = { "",      "oops",	   "bug",    "warning", "lockdep",
					     "kasan", "hung_task", "lockup", "panic",	"stack" };

	return names[kind];
}

/* A prefix is like "[   12.345678]", "[Sat Dec 26 10:00:00 2026]" or " kernel:". */
static bool has_prefix(const char *line)
{
	const char *open = strchr(line, '['), *close = open ? strchr(open, ']') : NULL;

	if (strstr(line, " kernel:"))
		return true;
	if (!close || open - line > 64)
		return false;

	const char *digits = open + 1 + strspn(open + 1, " +"),
		   *dot = digits + strspn(digits, DIGITS);

	return (dot > digits && *dot == '.' && dot + 1 + strspn(dot + 1, DIGITS) == close) ||
	       (close - open == 25 && open[14] == ':') || (close - open == 12 && open[9] == ':');
}

/* After a frame can come only the last digits of its size, a module's tag, or arm64's mark. */
static bool can_follow_frame(const char *before, const char *line)
{
	const char *size = strstr(before, "/0x");
	size_t digits = strspn(line, HEX_DIGITS);

	if (!size || !strstr(before, "+0x"))
		return true;
	size += 3 + strspn(size + 3, HEX_DIGITS);
	if (size[strspn(size, " ")])
		return strchr(size, '[') && !strchr(size, ']');
	line += digits + strspn(line + digits, " ");
	return digits < 4 && (!*line || *line == '[' || *line == '(');
}

bool line_continues(const char *before, const char *line)
{
	return line[strspn(line, " ")] && has_prefix(before) && !has_prefix(line) &&
	       !line_is_tracer_frame(line) && !line_is_of_crash(line) && !strstr(line, "[<0>]") &&
	       can_follow_frame(before, line);
}

static void scan_origin(const char *text, struct arena *arena, struct scanned *scanned)
{
	const char *end = strstr(text, " kernel:"), *start = end;

	while (start && start > text && start[-1] != ' ')
		start--;
	scanned->host = end ? arena_strndup(arena, start, (size_t)(end - start)) : "";
	scanned->caller = "";
	for (const char *at = text; (at = strchr(at, '[')) && !*scanned->caller;) {
		at += 1 + strspn(at + 1, " ");

		size_t length = *at == 'T' || *at == 'C' ? 1 + strspn(at + 1, DIGITS) : 0;

		if (length > 1 && at[length] == ']')
			scanned->caller = arena_strndup(arena, at, length);
	}
}

/* A release starts with two numbers and two dots, which a time does not. */
static size_t release_length(const char *text)
{
	size_t major = strspn(text, DIGITS),
	       minor = major && text[major] == '.' ? strspn(text + major + 1, DIGITS) : 0;

	return minor && major < 3 && text[major + 1 + minor] == '.' ? strcspn(text, " #") : 0;
}

/* crash names the kernel on a line of its own. */
static void scan_crash_release(const char *text, struct arena *arena, struct scanned *scanned)
{
	static const char label[] = "RELEASE: ";

	text += strspn(text, " ");
	if (!starts_with(text, label))
		return;
	text += strlen(label);
	if (release_length(text))
		scanned->release = arena_strndup(arena, text, release_length(text));
}

/* Finds "Linux version RELEASE", or "RELEASE #1" on a line that has "tainted". */
static void scan_kernel(const char *text, struct arena *arena, struct scanned *scanned)
{
	const char *boot = strstr(text, "Linux version");

	if (!boot && !strcasestr(text, "tainted"))
		return;
	for (const char *at = boot ? boot : text; *at && !scanned->release; at++) {
		size_t length =
			at == text || !isdigit((unsigned char)at[-1]) ? release_length(at) : 0;
		const char *after = at + length + strspn(at + length, " ");

		if (!length || (!boot && *after != '#')) {
			at += length ? length - 1 : 0;
			continue;
		}
		scanned->release = arena_strndup(arena, at, length);
		scanned->boots = boot != NULL;
		for (; !boot && (after = strchr(after, ' ')); after++)
			if (strspn(after + 1, HEX_DIGITS) == BUILD_ID_DIGITS)
				scanned->build_id =
					arena_strndup(arena, after + 1, BUILD_ID_DIGITS);
	}
}

static void scan_heading(const char *text, struct scanned *scanned)
{
	static const struct {
		const char *words;
		enum report_kind kind;
		bool may_go_on;
	} headings[] = {
		{ "BUG: KASAN:", REPORT_KASAN, false },
		{ "BUG: KFENCE:", REPORT_KASAN, false },
		{ "BUG: soft lockup", REPORT_LOCKUP, false },
		{ "detected hard LOCKUP", REPORT_LOCKUP, false },
		{ "self-detected stall", REPORT_LOCKUP, false },
		{ "detected stalls on", REPORT_LOCKUP, false },
		{ "BUG: kernel NULL pointer", REPORT_OOPS, false },
		{ "BUG: unable to handle", REPORT_OOPS, false },
		{ "Unable to handle kernel", REPORT_OOPS, false },
		{ "BUG: Invalid wait context", REPORT_LOCKDEP, false },
		{ "kernel BUG at", REPORT_BUG, false },
		{ "general protection fault", REPORT_OOPS, true },
		{ "invalid opcode:", REPORT_OOPS, true },
		{ "divide error:", REPORT_OOPS, true },
		{ "Internal error:", REPORT_OOPS, true },
		{ "Oops:", REPORT_OOPS, true },
		{ "BUG: ", REPORT_BUG, false },
		{ "UBSAN: ", REPORT_BUG, false },
		{ "WARNING: possible", REPORT_LOCKDEP, false },
		{ "WARNING: inconsistent", REPORT_LOCKDEP, false },
		{ "WARNING: suspicious RCU", REPORT_LOCKDEP, false },
		{ "WARNING: bad ", REPORT_LOCKDEP, false },
		{ "WARNING: held lock", REPORT_LOCKDEP, false },
		{ "WARNING: lock held", REPORT_LOCKDEP, false },
		{ "-safe -> ", REPORT_LOCKDEP, false },
		{ "WARNING: CPU", REPORT_WARNING, false },
		{ "INFO: task ", REPORT_HUNG_TASK, false },
		{ "Kernel panic", REPORT_PANIC, false },
	};

	for (size_t i = 0; i < COUNT_OF(headings) && !scanned->starts; i++) {
		scanned->title = strstr(text, headings[i].words);
		if (scanned->title && scanned->title > text &&
		    isupper((unsigned char)scanned->title[-1]))
			scanned->title = NULL; /* as in DEBUG: */
		scanned->starts = scanned->title ? headings[i].kind : REPORT_NONE;
		scanned->may_go_on = headings[i].may_go_on;
	}

	/* Newer kernels name the file first. A user's fault has no report. */
	if (!scanned->starts && strstr(text, "CPU#") && (scanned->title = strstr(text, "WARNING:")))
		scanned->starts = REPORT_WARNING;
	scanned->ends = strstr(text, "---[ end") || strstr(text, "==========");
	if (scanned->ends || strstr(text, "traps:"))
		scanned->starts = REPORT_NONE;

	/* crash's summary quotes the heading of the crash. */
	if (strstr(text, "PANIC: \""))
		scanned->starts = REPORT_NONE;

	/* A later line of the same report says which lock the task "is blocked on". */
	if (scanned->starts == REPORT_HUNG_TASK && !strstr(text, "seconds") &&
	    !strstr(text, "blocked for") && !strstr(text, "blocked in"))
		scanned->starts = REPORT_NONE;
}

/* Reads a word of 64 bits after any blanks. A shorter one may have been cut, so it fails. */
static bool word_at(const char *text, uint64_t *word)
{
	char digits[17] = "";

	text += strspn(text, " ");
	if (starts_with(text, "0x"))
		text += 2;
	if (strspn(text, HEX_DIGITS) < 16)
		return false;
	memcpy(digits, text, 16);
	return parse_number(digits, 16, word);
}

static void scan_fault(const char *text, struct scanned *scanned)
{
	const char *address = scanned->starts == REPORT_OOPS ? strstr(text, "address") : NULL;

	if (address) {
		address += strlen("address");
		if (*address == ':')
			address++;
		scanned->has_fault_address = word_at(address, &scanned->fault_address);
	}
	if (strstr(text, "supervisor read") || strstr(text, "WnR = 0"))
		scanned->access = ACCESS_READ;
	if (strstr(text, "supervisor write") || strstr(text, "WnR = 1"))
		scanned->access = ACCESS_WRITE;
}

static void take_register(struct scanned *scanned, const char *arch, unsigned number,
			  const char *text)
{
	struct register_dump *dump = &scanned->registers;

	if (number < DUMPED_REGISTERS && word_at(text, &dump->values[number])) {
		dump->known |= 1U << number;
		dump->arch = arch;
	}
}

/* Gives what follows a register's label, unless that ends another, such as ORIG_RAX. */
static const char *after_label(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	if (!at || (at > text && at[-1] == '_'))
		return NULL;
	return at + strlen(label);
}

static void scan_x86_registers(const char *text, struct scanned *scanned)
{
	enum { STACK = 7, R8 = 8, R9 = 9, LAST = 15 };
	static const char *const labels[] = { "RAX:", "RDX:", "RCX:", "RBX:", "RSI:", "RDI:",
					      "RBP:", "RSP:", "R08:", "R09:", "R10:", "R11:",
					      "R12:", "R13:", "R14:", "R15:" };

	for (unsigned i = 0; i < COUNT_OF(labels); i++) {
		const char *at = after_label(text, labels[i]);

		/* crash leaves out the zero. */
		if (!at && (i == R8 || i == R9))
			at = after_label(text, i == R8 ? " R8:" : " R9:");
		if (!at)
			continue;

		/* The kernel prints the stack pointer's segment first. */
		const char *colon = at + strspn(at, " " HEX_DIGITS);

		if (i == STACK && *colon == ':')
			at = colon + 1;
		take_register(scanned, "x86_64", i, at);
	}
	scanned->ends_registers = scanned->registers.known & 1U << LAST;
}

/* The kernel prints "x1 :" and "sp :", and crash "X1:" and "SP:". */
static void scan_arm64_registers(const char *text, struct scanned *scanned)
{
	enum { STACK = 31 };

	for (const char *at = text; (at = strpbrk(at, "xXsS")); at++) {
		bool is_stack = starts_with(at, "sp") || starts_with(at, "SP");
		size_t length = tolower((unsigned char)*at) == 'x' ? strspn(at + 1, DIGITS) : 0;

		if (is_stack)
			length = 1;

		const char *colon = at + 1 + length + strspn(at + 1 + length, " ");

		if (length && length < 3 && *colon == ':')
			take_register(scanned, "arm64",
				      is_stack ? STACK : (unsigned)strtoul(at + 1, NULL, 10),
				      colon + 1);
	}
	scanned->ends_registers = scanned->registers.known & 1;
}

/* x86 has bytes, and marks the instruction's first as <48>. arm64 has its word as (f9400800). */
static void scan_code(const char *text, struct scanned *scanned)
{
	const char *code = strstr(text, "Code:"), *at = code ? strpbrk(code, "<(") : NULL;

	if (at && *at == '(' && strspn(at + 1, HEX_DIGITS) == 8) {
		unsigned long word = strtoul(at + 1, NULL, 16);

		for (; scanned->code_size < 4; word >>= 8)
			scanned->code[scanned->code_size++] = (uint8_t)word;
		return;
	}
	while (at && scanned->code_size < LONGEST_INSTRUCTION &&
	       strspn(at += strspn(at, "<> "), HEX_DIGITS) >= 2) {
		scanned->code[scanned->code_size++] =
			(uint8_t)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
		at += 2;
	}
}

void line_scan(const char *text, struct arena *arena, struct scanned *scanned)
{
	*scanned = (struct scanned){ 0 };
	scan_origin(text, arena, scanned);
	scan_kernel(text, arena, scanned);
	scan_crash_release(text, arena, scanned);
	scan_kernel_offset(text, scanned);
	scan_heading(text, scanned);
	scan_fault(text, scanned);
	scanned->starts_dump = strstr(text, "RIP:") || strstr(text, "pc :");
	scanned->of_crash = scan_crash_line(text, arena, scanned);
	if (!scanned->frames.count)
		scan_frames(text, arena, scanned);
	if (!scanned->frames.count)
		scan_bare_frame(text, arena, scanned);
	scan_x86_registers(text, scanned);
	if (!scanned->registers.arch)
		scan_arm64_registers(text, scanned);
	scan_code(text, scanned);
	scanned->heads_trace = strcasestr(text, "Call Trace:");
	scanned->ends_trace = strstr(text, "</TASK>");
	scanned->leaves_stack = strstr(text, "</IRQ>") || strstr(text, "</NMI>");
	scanned->in_trace = strstr(text, "<TASK>") || strstr(text, "IRQ>") || strstr(text, "NMI>");
	scanned->heads_other = ends_with(text, ":");
	scanned->of_proc = strstr(text, "[<0>]");
	scanned->next_key = text[strspn(text, " ")] == ',';
	scanned->spoils_dump = strstr(text, "messages dropped") || strstr(text, "002b:");
}

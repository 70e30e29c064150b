/*
 * crash prints a stack like this. Its frames have offsets only with bt -s.
 *
 *   PID: 94       TASK: ffff8d4642838000  CPU: 0    COMMAND: "sh"
 *    #3 [ffffd2e5c03cb9b0] asm_exc_page_fault at ffffffff95000c02
 *       [exception RIP: inc_nlink+5]
 *       RIP: ffffffff94771c65  RSP: ffffd2e5c03cba68  RFLAGS: 00000246
 *    #4 [ffffd2e5c03cba68] run at ffffffffc04979be [workload]
 *
 * On arm64, the place of an exception is on one line: "PC: ffffffc0083e94bc  [memmove+124]".
 */
#include "query/oops/scan_addresses.h"

#include "query/oops/scan_frames.h"
#include "schema/base/text.h"

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " ");
}

/* Reads an address of 32 or 64 bits. Gives what follows it, or NULL. */
static const char *read_address(const char *text, uint64_t *address)
{
	size_t digits = strspn(text, HEX_DIGITS);

	if ((digits != 8 && digits != 16) || is_identifier_character(text[digits]))
		return NULL;
	*address = strtoull(text, NULL, 16);
	return text + digits;
}

/* Gives what follows SYMBOL or SYMBOL+OFFSET, or NULL. */
static const char *skip_place(const char *text)
{
	const char *end = text + strspn(text, SYMBOL_CHARACTERS);

	if (end == text)
		return NULL;
	return *end == '+' ? end + 1 + strspn(end + 1, HEX_DIGITS "x") : end;
}

/* The offset is decimal unless it starts with 0x. */
static struct scanned_frame frame_at_place(const char *text, struct arena *arena)
{
	size_t length = strspn(text, SYMBOL_CHARACTERS);
	struct scanned_frame frame = { .printed.symbol = arena_strndup(arena, text, length) };

	if (text[length] == '+')
		frame.printed.offset = strtoull(text + length + 1, NULL, 0);
	return frame;
}

/* Where the parts of "[STACK] PLACE at ADDRESS" are. */
struct listed {
	const char *bracket, *place, *rest;
	uint64_t address;
};

static bool find_listed(const char *text, struct listed *listed)
{
	for (const char *at = text; (at = strchr(at, '[')); at++) {
		const char *end = read_address(at + 1, &listed->address);

		if (!end || *end != ']')
			continue;
		listed->bracket = at;
		listed->place = after_blanks(end + 1);
		end = skip_place(listed->place);
		if (!end || !starts_with(end, " at "))
			continue;
		listed->rest = read_address(end + strlen(" at "), &listed->address);
		if (listed->rest)
			return true;
	}
	return false;
}

static bool scan_listed(const char *text, struct arena *arena, struct scanned *scanned)
{
	struct listed listed;

	if (!find_listed(text, &listed))
		return false;

	struct scanned_frame frame = frame_at_place(listed.place, arena);

	frame.address = listed.address;
	frame.lacks_offset = !frame.printed.offset;

	/* bt -t lists every address on the stack that is code, and gives those no numbers. */
	frame.numbered = listed.bracket - text >= 2 && isdigit((unsigned char)listed.bracket[-2]);
	frame.doubtful = !frame.numbered;
	scan_module_tag(listed.rest, arena, &frame);
	vec_push(arena, &scanned->frames, frame);
	if (strstr(text, "#0 ["))
		scanned->first_of_crash = true;
	return true;
}

/* Scans LABEL ADDRESS [PLACE]. */
static bool scan_register_place(const char *text, const char *label, enum frame_role role,
				struct arena *arena, struct scanned *scanned)
{
	const char *at = strstr(text, label);
	uint64_t address;

	at = at ? read_address(at + strlen(label), &address) : NULL;
	if (!at)
		return false;
	if (role == ROLE_STOPPED)
		scanned->starts_dump = true;
	at = after_blanks(at);

	const char *end = *at == '[' ? skip_place(at + 1) : NULL;

	if (end && *end == ']') {
		struct scanned_frame frame = frame_at_place(at + 1, arena);

		frame.address = address;
		frame.role = role;
		vec_push(arena, &scanned->frames, frame);
	}
	return true;
}

static bool scan_exception(const char *text, struct arena *arena, struct scanned *scanned)
{
	static const char label[] = "[exception RIP: ";
	const char *at = strstr(text, label);

	if (!at)
		return false;
	at += strlen(label);

	const char *end = skip_place(at);

	if (end && *end == ']')
		scanned->exception = frame_at_place(at, arena).printed;
	scanned->starts_dump = false;
	return true;
}

static bool scan_exception_address(const char *text, struct scanned *scanned)
{
	const char *at = strstr(text, "RIP: ");

	return at && strstr(at, "RFLAGS: ") &&
	       read_address(at + strlen("RIP: "), &scanned->exception_address);
}

static const char *heading_in(const char *text)
{
	const char *start = strstr(text, "PID: ");

	return start && strstr(start, " TASK: ") && strstr(start, " COMMAND: ") ? start : NULL;
}

bool line_is_of_crash(const char *text)
{
	struct listed listed;

	return heading_in(text) || find_listed(text, &listed);
}

/* bt -f prints the words of each frame, after their address and a colon. */
static bool is_stack_words(const char *text)
{
	uint64_t address;
	const char *end = read_address(after_blanks(text), &address);

	return end && *end == ':';
}

bool scan_crash_line(const char *text, struct arena *arena, struct scanned *scanned)
{
	const char *heading = heading_in(text);

	if (heading) {
		scanned->starts = REPORT_STACK;
		scanned->may_go_on = false;
		scanned->title = heading;
		return true;
	}
	scanned->stack_words = is_stack_words(text);

	/* Mail may have joined a frame and its exception. */
	bool is_listed = scan_listed(text, arena, scanned);

	return scan_exception(text, arena, scanned) || is_listed ||
	       scan_exception_address(text, scanned) ||
	       scan_register_place(text, " PC: ", ROLE_STOPPED, arena, scanned) ||
	       scan_register_place(text, " LR: ", ROLE_LINK, arena, scanned);
}

/* Whether only a log's prefix comes before this place in a line. */
static bool starts_message(const char *text, const char *at)
{
	while (at > text && (at[-1] == ' ' || at[-1] == '?'))
		at--;
	return at == text || strchr("];>", at[-1]) || words_precede(text, at, "kernel:");
}

/* Finds 0xADDRESS or [<ADDRESS>] at the end of a line, or before arm64's mark. */
static const char *find_bare(const char *text, uint64_t *address)
{
	for (const char *at = text; (at = strpbrk(at, "0[")); at++) {
		if (!starts_with(at, "0x") && !starts_with(at, "[<"))
			continue;

		const char *end = read_address(at + 2, address);

		if (!end)
			continue;
		end = after_blanks(end + strspn(end, ">]"));
		if (!*end || starts_with(end, "(P)") || starts_with(end, "(L)"))
			return at;
	}
	return NULL;
}

void scan_bare_frame(const char *text, struct arena *arena, struct scanned *scanned)
{
	struct scanned_frame frame = { .printed.symbol = "", .lacks_offset = true };
	const char *at = find_bare(text, &frame.address);

	if (!at || !frame.address)
		return;
	if (words_precede(text, at, "RIP: 0010:") || words_precede(text, at, "pc :") ||
	    words_precede(text, at, "EIP:"))
		frame.role = ROLE_STOPPED;
	else if (words_precede(text, at, "lr :") || strstr(at, "(L)"))
		frame.role = ROLE_LINK;
	else if (!starts_message(text, at))
		return;
	else if (strstr(at, "(P)"))
		frame.role = ROLE_LISTED_EXACT;
	frame.doubtful = words_precede(text, at, "?");
	vec_push(arena, &scanned->frames, frame);
}

void scan_kernel_offset(const char *text, struct scanned *scanned)
{
	static const char label[] = "Kernel Offset:";
	const char *at = strstr(text, label), *options = strstr(text, "Kernel command line:");

	if (!at) {
		scanned->has_offset =
			strstr(text, "KASLR disabled") || (options && strstr(options, " nokaslr"));
		return;
	}
	at = after_blanks(at + strlen(label));

	/* The word after the number shows that the line was not cut short. */
	if (starts_with(at, "0x") && strstr(at, "from")) {
		scanned->has_offset = true;
		scanned->offset = strtoull(at, NULL, 16);
	} else {
		scanned->has_offset = starts_with(at, "disabled");
	}
}

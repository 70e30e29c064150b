#include "query/oops/scan_frames.h"

#include <ctype.h>

#include "schema/base/text.h"

enum { MOST_FRAMES_IN_LINE = 4 };

bool words_precede(const char *text, const char *at, const char *words)
{
	size_t length = strlen(words);

	while (at > text && at[-1] == ' ')
		at--;
	return (size_t)(at - text) >= length && strncmp(at - length, words, length) == 0;
}

static enum frame_role role_of(const char *text, const char *symbol, const char *after)
{
	static const struct {
		const char *words;
		enum frame_role role;
	} labels[] = {
		{ "pc :", ROLE_STOPPED },  { "PC is at", ROLE_STOPPED }, { "EIP:", ROLE_STOPPED },
		{ "lr :", ROLE_LINK },	   { "ra :", ROLE_LINK },	 { "LR is at", ROLE_LINK },
		{ " at", ROLE_MENTIONED }, { "at:", ROLE_MENTIONED },	 { " in", ROLE_MENTIONED },
	};

	if (strstr(text, "WARNING:"))
		return ROLE_WARNED;
	if (words_precede(text, symbol, ": ("))
		return strstr(after, "<-") ? ROLE_LINK : ROLE_WARNED;
	if (strstr(text, "abled at"))
		return ROLE_MENTIONED;
	if (strstr(text, "RIP:") || strstr(text, "NIP ["))
		return ROLE_STOPPED;
	if (strstr(text, "LR [") || strstr(after, "(L)"))
		return ROLE_LINK;
	for (size_t i = 0; i < COUNT_OF(labels); i++)
		if (words_precede(text, symbol, labels[i].words))
			return labels[i].role;
	return strstr(after, "(P)") ? ROLE_LISTED_EXACT : ROLE_LISTED;
}

/* Reads "0x" and a number of up to 32 bits. Gives what follows it, or NULL. */
static const char *hex_at(const char *text, uint64_t *number)
{
	size_t digits = starts_with(text, "0x") ? strspn(text + 2, HEX_DIGITS) : 0;

	if (!digits || digits > 8)
		return NULL;
	*number = strtoul(text, NULL, 16);
	return text + 2 + digits;
}

void scan_module_tag(const char *text, struct arena *arena, struct scanned_frame *frame)
{
	text += strspn(text, " ");

	size_t length = *text == '[' ? strspn(++text, IDENTIFIER_CHARACTERS) : 0;
	const char *id = text + length + strspn(text + length, " ");

	if (!length)
		return;
	if (strspn(id, HEX_DIGITS) == BUILD_ID_DIGITS)
		frame->module_id = arena_strndup(arena, id, BUILD_ID_DIGITS);
	if (frame->module_id || *id == ']')
		frame->printed.module = arena_strndup(arena, text, length);
}

/* Gives the start of the name before a plus sign. */
static const char *symbol_before(const char *text, const char *plus)
{
	const char *start = plus;

	while (start > text && strchr(SYMBOL_CHARACTERS, start[-1]))
		start--;
	while (start < plus && (isdigit((unsigned char)*start) || *start == '.'))
		start++;
	return start;
}

/* Matches blanks, perhaps an address, and SYMBOL+OFFSET. Gives the plus sign, or NULL. */
static const char *tracer_frame(const char *text)
{
	const char *sample = strstr(text, ": "), *file = strstr(text, " ([kernel.kallsyms])");

	/* Without a stack, perf puts the frame at the end of the sample's line. */
	for (const char *more; sample && (more = strstr(sample + 1, ": "));)
		sample = more;
	if (file && sample && sample < file)
		text = sample + 1;

	const char *at = text + strspn(text, " ");
	size_t address = strspn(at, HEX_DIGITS);

	if (address == 16 && at[address] == ' ')
		at += address + strspn(at + address, " ");

	const char *plus = at + strspn(at, SYMBOL_CHARACTERS), *after = plus + 1;
	uint64_t offset;

	if (*text != ' ' || plus == at || *plus != '+')
		return NULL;
	after = starts_with(after, "0x") ? hex_at(after, &offset) : after + strspn(after, DIGITS);
	if (!after || after == plus + 1)
		return NULL;
	after += strspn(after, " ");

	/* perf names the file, which may be a user program's. */
	bool is_kernels = (starts_with(after, "([") && !strstr(after, "[vdso]")) ||
			  strstr(after, ".ko") || strstr(after, "vmlinux") ||
			  strstr(after, "kcore");

	return !*after || is_kernels ? plus : NULL;
}

bool line_is_tracer_frame(const char *text)
{
	return tracer_frame(text);
}

/* perf prints a frame's address before its symbol. It is 0 if there is none. */
static uint64_t address_before(const char *text, const char *symbol)
{
	enum { ADDRESS_DIGITS = 16 };
	const char *end = symbol;

	while (end > text && end[-1] == ' ')
		end--;
	if (end - text < ADDRESS_DIGITS ||
	    strspn(end - ADDRESS_DIGITS, HEX_DIGITS) != ADDRESS_DIGITS)
		return 0;
	return strtoull(end - ADDRESS_DIGITS, NULL, 16);
}

static struct scanned_frame unsized_frame(const char *text, const char *plus, struct arena *arena)
{
	const char *symbol = symbol_before(text, plus);
	const char *open = strchr(plus, '(');
	struct scanned_frame frame = {
		.printed = { .symbol = arena_strndup(arena, symbol, (size_t)(plus - symbol)),
			     .offset =
				     strtoul(plus + 1, NULL, starts_with(plus, "+0x") ? 16 : 10) },
		.address = address_before(text, symbol),
		.sampled = starts_with(plus, "+0x")
	};

	if (open && strstr(open, ".ko"))
		frame.printed.module = module_name(arena, open + 1);
	else if (open && open[1] == '[')
		scan_module_tag(open + 1, arena, &frame);
	return frame;
}

void scan_frames(const char *text, struct arena *arena, struct scanned *scanned)
{
	const char *plus = tracer_frame(text);

	if (plus) {
		vec_push(arena, &scanned->frames, unsized_frame(text, plus, arena));
		return;
	}
	for (plus = text; (plus = strchr(plus, '+')) && scanned->frames.count < MOST_FRAMES_IN_LINE;
	     plus++) {
		struct scanned_frame frame = { 0 };
		const char *symbol = symbol_before(text, plus),
			   *after = hex_at(plus + 1, &frame.printed.offset);

		after = after && *after == '/' ? hex_at(after + 1, &frame.printed.size) : NULL;
		if (!after || !frame.printed.size || symbol == plus)
			continue;
		frame.printed.symbol = arena_strndup(arena, symbol, (size_t)(plus - symbol));
		frame.doubtful = words_precede(text, symbol, "?");
		frame.role = role_of(text, symbol, after);
		scan_module_tag(after, arena, &frame);
		vec_push(arena, &scanned->frames, frame);
	}
}

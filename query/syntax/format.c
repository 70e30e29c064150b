#include "query/syntax/format.h"

#include "query/syntax/limits.h"
#include "schema/base/text.h"

static const char *const names[] = {
	[FORMAT_SIGNED] = "s",	    [FORMAT_UNSIGNED] = "u",	  [FORMAT_HEX] = "x",
	[FORMAT_STRING] = "string", [FORMAT_USTRING] = "ustring", [FORMAT_SYMBOL] = "symbol",
	[FORMAT_SYMSTR] = "symstr", [FORMAT_CHAR] = "char",	  [FORMAT_DENTRY_NAME] = "%pd",
	[FORMAT_FILE_NAME] = "%pD", [FORMAT_ERRNO] = "errno",	  [FORMAT_OCTAL] = "o",
	[FORMAT_NAME] = "name",	    [FORMAT_FLAGS] = "flags",	  [FORMAT_IP4] = "ip4",
	[FORMAT_IP6] = "ip6",	    [FORMAT_MAC] = "mac",	  [FORMAT_PATH] = "path",
	[FORMAT_TEXT] = "text",	    [FORMAT_BYTES] = "bytes",
};

static const char *const sized_names[][4] = {
	[FORMAT_SIGNED] = { "s8", "s16", "s32", "s64" },
	[FORMAT_UNSIGNED] = { "u8", "u16", "u32", "u64" },
	[FORMAT_HEX] = { "x8", "x16", "x32", "x64" },
};

static struct format format_named(const char *name)
{
	for (enum format_kind kind = FORMAT_SIGNED; kind < COUNT_OF(names); kind++) {
		if (names[kind] && text_is(name, names[kind]))
			return (struct format){ .kind = kind };
		for (unsigned i = 0; kind < COUNT_OF(sized_names) && i < 4; i++)
			if (text_is(name, sized_names[kind][i]))
				return (struct format){ .kind = kind, .bits = (uint8_t)(8 << i) };
	}
	return (struct format){ 0 };
}

/* bWIDTH@SHIFT/BITS, of which `name` is the first word. */
static struct format scan_bitfield(struct scanner *scanner, const char *name)
{
	uint64_t width, shift, bits;

	if (*name == 'b' && parse_number(name + 1, 10, &width) && scan(scanner, "@") &&
	    scan_number(scanner, 63, &shift) && scan(scanner, "/") &&
	    scan_number(scanner, 64, &bits) && bits % 8 == 0 && is_width(bits / 8) && width &&
	    width <= 64 && width + shift <= bits)
		return (struct format){ FORMAT_BITFIELD, (uint8_t)bits, (uint8_t)width,
					(uint8_t)shift, 0 };
	return (struct format){ 0 };
}

bool format_scan(struct scanner *scanner, struct format *format)
{
	const char *start = scanner->at;
	uint64_t count;

	scan(scanner, "%");
	scan_identifier(scanner);

	const char *name = scanned_since(scanner, start);

	*format = format_named(name);
	if (!format->kind)
		*format = scan_bitfield(scanner, name);
	if (!format->kind) {
		scanner->at = start;
		return scan_expected(
			scanner,
			"a type (u8 to x64, s, u, x, string, ustring, symbol, symstr, char or bWIDTH@SHIFT/BITS; in a trace also ip4, ip6, mac, errno, o, name, flags, path, text or bytes)");
	}
	if (format_needs_trace(*format) || !scan(scanner, "["))
		return true;
	if (!scan_number(scanner, INT32_MAX, &count) || !scan_required(scanner, "]"))
		return false;
	format->count = (uint8_t)count;
	return (count >= 1 && count <= MAX_ELEMENTS) ||
	       fail(scanner->error, ERROR_LIMIT, "'%s': the kernel fetches 1 to %d elements",
		    scanner->text, MAX_ELEMENTS);
}

const char *format_print(struct format format, char text[FORMAT_TEXT_SIZE])
{
	const char *name = format_is_plain(format) && format.bits
				   ? sized_names[format.kind][__builtin_ctz(format.bits / 8)]
				   : names[format.kind];

	if (format.kind != FORMAT_BITFIELD && !format.count)
		return name;

	int length = format.kind == FORMAT_BITFIELD
			     ? snprintf(text, FORMAT_TEXT_SIZE, "b%u@%u/%u", format.width,
					format.shift, format.bits)
			     : snprintf(text, FORMAT_TEXT_SIZE, "%s", name);

	if (format.count)
		snprintf(text + length, FORMAT_TEXT_SIZE - (size_t)length, "[%u]", format.count);
	return text;
}

const char *format_text(struct arena *arena, struct format format)
{
	char text[FORMAT_TEXT_SIZE];

	return format.kind ? arena_strdup(arena, format_print(format, text)) : NULL;
}

static uint64_t sort_key(struct format format)
{
	return (uint64_t)format.kind << 32 | (uint32_t)format.count << 24 |
	       (uint32_t)format.bits << 16 | (uint32_t)format.width << 8 | format.shift;
}

int format_order(struct format a, struct format b)
{
	return ORDER(sort_key(a), sort_key(b));
}

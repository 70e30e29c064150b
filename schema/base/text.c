#include "schema/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "schema/base/bytes.h"

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_is(text + length - suffix_length, suffix);
}

size_t identifier_length(const char *text)
{
	size_t length = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (is_identifier_character(text[length]))
		length++;
	return length;
}

const char *text_trimmed(struct arena *arena, const char *text)
{
	text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
	text += strspn(text, BLANKS);

	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return arena_strndup(arena, text, length);
}

const char *text_squeezed(struct arena *arena, const char *text)
{
	char *kept = arena_strdup(arena, text), *out = kept;

	for (const char *in = text; *in; in++)
		if (!isspace((unsigned char)*in))
			*out++ = *in;
	*out = '\0';
	return kept;
}

string_vec text_split_lines(char *text, struct arena *arena)
{
	string_vec lines = { 0 };

	if (starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	while (*text) {
		size_t length = strcspn(text, "\r\n");
		size_t ending = starts_with(text + length, "\r\n") ? 2 : strnlen(text + length, 1);

		text[length] = '\0';
		vec_push(arena, &lines, text);
		text += length + ending;
	}
	return lines;
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *strings_join(struct arena *arena, const string_vec *strings, const char *separator,
			 uint32_t most)
{
	struct buffer joined = { .arena = arena };

	for (uint32_t i = 0; i < strings->count && i < most; i++) {
		put_raw(&joined, separator, i ? strlen(separator) : 0);
		put_raw(&joined, strings->at[i], strlen(strings->at[i]));
	}
	put_text(&joined, strings->count > most
				  ? arena_printf(arena, " and %u more", strings->count - most)
				  : "");
	return (const char *)joined.at;
}

bool parse_number(const char *text, int base, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, base);
	return !errno && !*end;
}

uint64_t number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

const char *module_name(struct arena *arena, const char *path)
{
	char *name = arena_strdup(arena, path_base(path));

	name[strcspn(name, ".")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The C1 controls are left out both as bytes and as UTF-8, since terminals obey either. */
size_t printable_length(const uint8_t *text)
{
	if (text[0] < 0x80)
		return text[0] == '\t' || (text[0] >= ' ' && text[0] != 0x7f);
	if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
		return 0;
	/* Overlong forms, surrogates, and what is past U+10FFFF. */
	if (text[1] < 0xa0 ? text[0] == 0xe0 : text[0] == 0xed)
		return 0;
	if (text[1] < 0x90 ? text[0] == 0xf0 : text[0] == 0xf4)
		return 0;

	/* The first byte starts with as many ones as the character has bytes. */
	size_t length = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));

	for (size_t i = 1; i < length; i++)
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

void print_clean(FILE *stream, const char *line)
{
	for (const uint8_t *rest = (const uint8_t *)line; *rest;) {
		size_t clean = 0;

		for (size_t length = 1; length; clean += length)
			length = rest[clean] >= ' ' && rest[clean] < 0x7f
					 ? 1
					 : printable_length(rest + clean);
		fwrite(rest, 1, clean, stream);
		rest += clean;
		if (*rest)
			fprintf(stream, "\\x%02x", *rest++);
	}
	putc('\n', stream);
}

void print_line(FILE *stream, const char *format, ...)
{
	char usual[512], *line = usual;
	va_list arguments;

	va_start(arguments, format);

	size_t length = (size_t)vsnprintf(usual, sizeof(usual), format, arguments);

	va_end(arguments);
	va_start(arguments, format);
	if (length >= sizeof(usual) && vasprintf(&line, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	print_clean(stream, line);
	if (line != usual)
		free(line);
}

const char *size_text(struct arena *arena, uint64_t size)
{
	return size >= 1000000 ? arena_printf(arena, "%.1f MB", (double)size / 1e6)
			       : arena_printf(arena, "%.1f kB", (double)size / 1e3);
}

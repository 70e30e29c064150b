#include "query/syntax/script.h"

#include <fcntl.h>
#include <unistd.h>

#include "query/syntax/tokens.h"
#include "schema/base/text.h"

static ssize_t read_more(void *cookie, char *buffer, size_t size)
{
	const struct script *script = cookie;

	return script->answers && fflush(script->answers) != 0 ? -1
							       : read(script->file, buffer, size);
}

bool script_open(struct script *script, const char *path, FILE *answers, struct error *error)
{
	bool standard = text_is(path, "-");

	script->file = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	script->in = script->file < 0
			     ? NULL
			     : allocated(fopencookie(script, "r",
						     (cookie_io_functions_t){ .read = read_more }));
	script->answers = answers;
	script->name = standard ? "stdin" : path;
	script->line = 0;
	script->after_return = false;
	script->encoding = ENCODED_UNSEEN;
	return script->in || fail(error, ERROR_INPUT, "cannot open %s: %m", script->name);
}

void script_close(struct script *script)
{
	if (script->in) {
		fclose(script->in);
		close(script->file);
	}
}

/* The next byte, or in a file that starts with UTF-16's mark, the next unit. */
static int next_character(struct script *script)
{
	int first = getc_unlocked(script->in);

	if (script->encoding == ENCODED_UNSEEN) {
		script->encoding = first == 0xff ? ENCODED_UTF16_LE : ENCODED_UTF8;
		if (first == 0xfe)
			script->encoding = ENCODED_UTF16_BE;
	}
	if (script->encoding == ENCODED_UTF8 || first == EOF)
		return first;

	int second = getc_unlocked(script->in);

	if (second == EOF)
		return EOF;
	return script->encoding == ENCODED_UTF16_LE ? second << 8 | first : first << 8 | second;
}

static size_t put_character(const struct script *script, char *out, int c)
{
	if (c < 0x80 || script->encoding == ENCODED_UTF8) {
		*out = (char)(c ? c : 0x7f);
		return 1;
	}

	size_t length = c < 0x800 ? 2 : 3;

	for (size_t i = length - 1; i; i--, c >>= 6)
		out[i] = (char)(0x80 | (c & 0x3f));
	*out = (char)((length == 2 ? 0xc0 : 0xe0) | c);
	return length;
}

static bool read_line(struct script *script)
{
	size_t length = 0;
	int c = next_character(script);

	if (c == '\n' && script->after_return)
		c = next_character(script);
	for (; c != EOF && c != '\n' && c != '\r'; c = next_character(script))
		if (length <= MAX_DEFINITION)
			length += put_character(script, script->text + length, c);
	script->text[length] = '\0';
	script->after_return = c == '\r';
	script->line++;
	return c != EOF || length;
}

/* A comment starts at a # that begins a word, outside double quotes. */
static bool has_definition(char *line)
{
	char *start = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
	char *at = start;

	while (*at && (*at != '#' || (at != start && at[-1] != ' ' && at[-1] != '\t'))) {
		size_t quoted = *at == '"' ? word_length(at) : 0;

		if (starts_with(at, "'\"'"))
			quoted = 3;

		at += quoted ? quoted : 1;
	}
	*at = '\0';
	return start[strspn(start, " \t\r\v\f")];
}

bool script_next(struct script *script)
{
	while (read_line(script))
		if (has_definition(script->text))
			return true;
	return false;
}

bool script_ok(const struct script *script, struct error *error)
{
	return !ferror(script->in) || fail(error, ERROR_INPUT, "cannot read %s: %m", script->name);
}

#include "query/syntax/script.h"

#include "schema/base/text.h"

bool script_open(struct script *script, const char *path, struct error *error)
{
	bool standard = text_is(path, "-");

	script->in = standard ? stdin : fopen(path, "re");
	script->name = standard ? "stdin" : path;
	script->line = 0;
	script->after_return = false;
	return script->in || fail(error, ERROR_INPUT, "cannot open %s: %m", path);
}

void script_close(struct script *script)
{
	if (script->in && script->in != stdin)
		fclose(script->in);
}

static bool read_line(struct script *script)
{
	size_t length = 0;
	int c = getc_unlocked(script->in);

	if (c == '\n' && script->after_return)
		c = getc_unlocked(script->in);
	for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(script->in))
		if (length + 1 < sizeof(script->text))
			script->text[length++] = (char)(c ? c : 0x7f);
	script->text[length] = '\0';
	script->after_return = c == '\r';
	script->line++;
	return c != EOF || length;
}

/* A comment starts at a # that begins a word. */
static bool has_definition(char *line)
{
	char *start = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
	char *hash = strchr(start, '#');

	while (hash && hash != start && hash[-1] != ' ' && hash[-1] != '\t')
		hash = strchr(hash + 1, '#');
	if (hash)
		*hash = '\0';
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

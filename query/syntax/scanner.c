#include "query/syntax/scanner.h"

#include <ctype.h>
#include <errno.h>

#include "schema/base/text.h"

bool scan(struct scanner *scanner, const char *token)
{
	if (!starts_with(scanner->at, token))
		return false;
	scanner->at += strlen(token);
	return true;
}

void scan_blanks(struct scanner *scanner)
{
	while (isspace((unsigned char)*scanner->at))
		scanner->at++;
}

bool scan_spaced(struct scanner *scanner, const char *token)
{
	const char *start = scanner->at;

	scan_blanks(scanner);
	if (scan(scanner, token))
		return true;
	scanner->at = start;
	return false;
}

const char *scanned_since(const struct scanner *scanner, const char *start)
{
	return arena_strndup(scanner->arena, start, (size_t)(scanner->at - start));
}

const char *scan_identifier(struct scanner *scanner)
{
	const char *start = scanner->at;

	scanner->at += identifier_length(start);
	return scanner->at > start ? scanned_since(scanner, start) : NULL;
}

bool scan_number(struct scanner *scanner, uint64_t most, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*scanner->at))
		return scan_expected(scanner, "a number");
	errno = 0;
	*number = strtoull(scanner->at, &end, 0);
	if (errno || *number > most)
		return scan_expected(scanner, "a smaller number");
	scanner->at = end;
	return true;
}

bool scan_expected(const struct scanner *scanner, const char *what)
{
	if (!*scanner->at)
		return fail(scanner->error, ERROR_SYNTAX, "%s '%s' ends where %s should be",
			    scanner->what, scanner->text, what);
	return fail(scanner->error, ERROR_SYNTAX, "%s '%s' has '%s' where %s should be",
		    scanner->what, scanner->text, scanner->at, what);
}

bool scan_required(struct scanner *scanner, const char *token)
{
	return scan(scanner, token) || scan_expected(scanner, token);
}

struct bytes bytes_unescaped(struct arena *arena, const char *text, bool glob)
{
	static const char letters[] = "nrt\"'\\", meanings[] = "\n\r\t\"'\\";
	char *plain = arena_strdup(arena, text), *out = plain;

	for (const char *in = text; *in; in++) {
		const char *letter = *in == '\\' && in[1] ? strchr(letters, in[1]) : NULL;

		if (letter) {
			if (glob && *letter == '\\')
				*out++ = '\\';
			*out++ = meanings[letter - letters];
			in++;
		} else if (*in == '\\' && in[1] == 'x' && isxdigit((unsigned char)in[2]) &&
			   isxdigit((unsigned char)in[3])) {
			*out++ = (char)strtol((char[]){ in[2], in[3], '\0' }, NULL, 16);
			in += 3;
		} else if (*in == '\\' && in[1] == '0' && !isdigit((unsigned char)in[2])) {
			*out++ = '\0';
			in++;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return (struct bytes){ (const uint8_t *)plain, (size_t)(out - plain) };
}

const char *text_unescaped(struct arena *arena, const char *text, bool glob)
{
	return (const char *)bytes_unescaped(arena, text, glob).at;
}

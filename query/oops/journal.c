#include "query/oops/journal.h"

#include <json.h>

#include "schema/base/text.h"

#define FIELD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A value that is not printable UTF-8 is an array of bytes. NULL if the entry lacks the field. */
static const char *field_text(json_object *entry, const char *name, struct arena *arena)
{
	json_object *value = json_object_object_get(entry, name);

	if (json_object_is_type(value, json_type_string))
		return arena_strdup(arena, json_object_get_string(value));
	if (!json_object_is_type(value, json_type_array))
		return NULL;

	size_t length = json_object_array_length(value);
	char *text = arena_zalloc(arena, length + 1);

	for (size_t i = 0; i < length; i++)
		text[i] = (char)json_object_get_int(json_object_array_get_idx(value, i));
	return text;
}

static bool scan_object(const char *text, struct arena *arena, struct journal_line *line)
{
	json_object *entry = json_tokener_parse(text);
	const char *host = field_text(entry, "_HOSTNAME", arena);

	line->host = host ? host : "";
	line->message = field_text(entry, "MESSAGE", arena);
	json_object_put(entry);
	return line->message != NULL;
}

/* A kernel's line may also start with a word in capitals and =, so only these are known. */
static bool is_field(const char *text)
{
	return text[strspn(text, FIELD_CHARACTERS)] == '=' &&
	       (*text == '_' || starts_with(text, "SYSLOG_") || starts_with(text, "PRIORITY="));
}

static bool is_member(const char *text)
{
	size_t length = *text == '"' ? strspn(text + 1, FIELD_CHARACTERS) : 0;

	return length &&
	       (starts_with(text + 1 + length, "\":") || starts_with(text + 1 + length, "\" :"));
}

/* The format verbose starts an entry with its time and cursor, and json-pretty with a brace. */
static bool parts_entries(const char *text)
{
	return (strstr(text, " [s=") && strstr(text, ";i=")) || text_is(text, "{") ||
	       text_is(text, "}") || text_is(text, "},");
}

bool journal_scan(const char *text, struct arena *arena, struct journal_line *line)
{
	const char *start = text + strspn(text, " "), *object = strstr(text, "{\"");

	*line = (struct journal_line){ .host = "" };
	if (object && strstr(object, "\"MESSAGE\""))
		return scan_object(object, arena, line);
	if (starts_with(start, "\"MESSAGE\"")) {
		const char *end = strrchr(start, '"') + 1;

		scan_object(arena_printf(arena, "{%.*s}", (int)(end - start), start), arena, line);
		return true;
	}
	if (starts_with(start, "MESSAGE=")) {
		line->message = start + strlen("MESSAGE=");
		return true;
	}
	return is_field(start) || is_member(start) || parts_entries(start);
}

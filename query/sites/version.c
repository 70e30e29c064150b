/*
 * GCC records no checksum of a file. But the index has the lines of its functions, variables and
 * statements, and in a version whose lines have moved, some of those land where they cannot be.
 * Macros make up names and code, so a line that may use one can hold any declaration.
 */
#include "query/sites/version.h"

#include <ctype.h>

#include "schema/base/text.h"

/* A header's code may be in thousands of bodies, so only this many are read, evenly spread. */
enum { MOST_BODIES = 400, MOST_BODIES_OF_HEADER = 48 };

struct version {
	struct question *question;
	struct store *store;
	uint32_t file;
	const string_vec *lines;
	bool *has_code; /* for each line: it is not blank or all comment */
};

/* The end of the string or character constant that starts here, or of the line. */
static const char *skip_quoted(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote)
		text += text[0] == '\\' && text[1] ? 2 : 1;
	return *text ? text + 1 : text;
}

static bool line_has_code(const char *text, bool *in_comment)
{
	bool has_code = false;

	while (*text) {
		if (*in_comment) {
			const char *end = strstr(text, "*/");

			if (!end)
				break;
			*in_comment = false;
			text = end + 2;
		} else if (text[0] == '/' && text[1] == '*') {
			*in_comment = true;
			text += 2;
		} else if (text[0] == '/' && text[1] == '/') {
			break;
		} else {
			has_code |= !isspace((unsigned char)*text);
			text = *text == '"' || *text == '\'' ? skip_quoted(text) : text + 1;
		}
	}
	return has_code;
}

static bool can_hold_code(const struct version *version, uint32_t line)
{
	return line <= version->lines->count && version->has_code[line - 1];
}

static bool can_declare(const struct version *version, uint32_t line, const char *name)
{
	if (!line)
		return true;
	if (!can_hold_code(version, line))
		return false;

	const char *text = version->lines->at[line - 1];

	return strstr(text, name) || strchr(text, '(') ||
	       strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static bool mentions(const string_vec *lines, const char *name)
{
	vec_each (line, lines)
		if (strstr(*line, name))
			return true;
	return false;
}

/* A name that starts with _, or that the file does not have at all, is mostly a macro's own. */
static const char *misplaced_variable(const struct version *version,
				      const struct function *function)
{
	vec_each (variable, &function->variables)
		if (variable->name[0] != '_' && variable->line >= function->line &&
		    !(variable->flags & VARIABLE_DECLARED) &&
		    !can_declare(version, variable->line, variable->name) &&
		    mentions(version->lines, variable->name))
			return arena_printf(version->question->arena,
					    "the variable %s of %s is not on line %u",
					    variable->name, function->name, variable->line);
	return NULL;
}

static const char *contradiction_in(const struct version *version, const struct body *body)
{
	struct arena *arena = version->question->arena;

	vec_each (scope, &body->scopes) {
		if (scope->kind == SCOPE_BLOCK ||
		    store_declaration(version->store, scope->function).file != version->file)
			continue;

		const struct function *function = store_function(version->store, scope->function);

		if (!can_declare(version, function->line, function->name))
			return arena_printf(arena, "%s is not on line %u", function->name,
					    function->line);

		const char *variable = misplaced_variable(version, function);

		if (variable)
			return variable;
	}
	vec_each (row, &body->rows)
		if (row->file == version->file && row->line && row->flags & ROW_STATEMENT &&
		    !can_hold_code(version, row->line))
			return arena_printf(arena, "line %u has no statement", row->line);
	return NULL;
}

const char *source_contradiction(struct question *question, struct store *store, uint32_t file,
				 const string_vec *lines)
{
	const struct file *record = store_file(store, file);
	bool is_header = ends_with(record->path, ".h"), in_comment = false;
	struct version version = { question, store, file, lines,
				   arena_array(question->arena, bool, lines->count) };
	uint32_t stride =
		1 + record->uses.count / (is_header ? MOST_BODIES_OF_HEADER : MOST_BODIES);

	vec_each (use, &record->uses)
		if (use->last_line > lines->count)
			return arena_printf(question->arena, "it ends before line %u",
					    use->last_line);
	if (!is_header && !ends_with(record->path, ".c"))
		return NULL;
	for (uint32_t i = 0; i < lines->count; i++)
		version.has_code[i] = line_has_code(lines->at[i], &in_comment);
	vec_each (use, &record->uses)
		if (use->first_line &&
		    (!can_hold_code(&version, use->first_line) ||
		     (use->last_line && !can_hold_code(&version, use->last_line))))
			return arena_printf(question->arena,
					    "lines %u to %u do not start and end with statements",
					    use->first_line, use->last_line);
	for (uint32_t i = 0; i < record->uses.count; i += stride) {
		uint64_t ref = record->uses.at[i].body;
		void *mark = arena_mark(question->arena);
		const char *found =
			contradiction_in(&version, store_body(store_module(store, ref_object(ref)),
							      ref_number(ref), question->arena));

		if (found)
			return found;
		arena_rewind(question->arena, mark);
	}
	return NULL;
}

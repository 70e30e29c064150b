#include "schema/version.h"

struct version version_of(const struct file *file, const string_vec *lines, struct arena *arena)
{
	return (struct version){ arena, file, lines, c_scan(lines, arena) };
}

/* Line 0 is none, and contradicts nothing. */
static bool can_hold_code(const struct version *version, uint32_t line)
{
	return !line || (line <= version->lines->count && *version->scanned[line - 1].code);
}

/* Macros make up names and code, so a line that may use one can hold any declaration. */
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

const char *version_test_uses(const struct version *version)
{
	vec_each (use, &version->file->uses)
		if (use->last_line > version->lines->count)
			return arena_printf(version->arena, "it ends before line %u",
					    use->last_line);
	if (!path_is_c(version->file->path))
		return NULL;
	vec_each (use, &version->file->uses)
		if (!can_hold_code(version, use->first_line) ||
		    !can_hold_code(version, use->last_line))
			return arena_printf(version->arena,
					    "lines %u to %u do not start and end with statements",
					    use->first_line, use->last_line);
	return NULL;
}

const char *version_test_function(const struct version *version, const struct function *function)
{
	if (!can_declare(version, function->line, function->name))
		return arena_printf(version->arena, "%s is not on line %u", function->name,
				    function->line);

	/* A name that starts with _, or that the file does not have at all, is mostly a macro's. */
	vec_each (variable, &function->variables)
		if (variable->name[0] != '_' && variable->line >= function->line &&
		    !(variable->flags & VARIABLE_DECLARED) &&
		    !can_declare(version, variable->line, variable->name) &&
		    mentions(version->lines, variable->name))
			return arena_printf(version->arena,
					    "the variable %s of %s is not on line %u",
					    variable->name, function->name, variable->line);
	return NULL;
}

const char *version_test_statement(const struct version *version, uint32_t line)
{
	return can_hold_code(version, line)
		       ? NULL
		       : arena_printf(version->arena, "line %u has no statement", line);
}

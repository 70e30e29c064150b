#include "query/expr/text_room.h"

#include <inttypes.h>

#include "schema/base/text.h"

enum { LONGEST_TASK_NAME = 15 };

/* The length of the shortest text that a glob matches. */
static size_t shortest_match(const char *glob)
{
	size_t length = 0;

	if (*glob == '!')
		glob++;
	for (; *glob; glob++) {
		if (*glob == '*')
			continue;
		length++;
		if (*glob == '\\' && glob[1])
			glob++;
		else if (*glob == '[' && glob[1] && strchr(glob + 2, ']'))
			glob = strchr(glob + 2, ']');
	}
	return length;
}

static bool is_task_name(const struct value *value, const char *spelling, uint64_t size)
{
	if (!value_has_type(value))
		return value->storage.term->kind == TERM_COMM;
	return size == LONGEST_TASK_NAME + 1 && ends_with(spelling, "comm");
}

void text_warn_if_too_long(struct question *question, const struct value *value,
			   const char *spelling, enum binary_operator op, const char *text)
{
	struct shape shape = type_shape(question, value->typed);
	uint64_t size = shape.kind == TYPE_ARRAY ? shape.size : 0;
	size_t needed = op == OPERATOR_MATCH ? shortest_match(text) : strlen(text);

	if (!is_task_name(value, spelling, size)) {
		if (size && needed > size)
			question_warn(question,
				      "%s has room for %" PRIu64
				      " characters, so it never matches \"%s\"",
				      spelling, size, text);
	} else if (needed > LONGEST_TASK_NAME && op == OPERATOR_MATCH) {
		question_warn(
			question,
			"a task's name has at most %d characters, so it never matches \"%s\"; shorten the glob",
			LONGEST_TASK_NAME, text);
	} else if (needed > LONGEST_TASK_NAME) {
		question_warn(
			question,
			"a task's name has at most %d characters, so it is never \"%s\"; compare it with \"%.*s\"",
			LONGEST_TASK_NAME, text, LONGEST_TASK_NAME, text);
	}
}

#include "indexer/source/landmarks.h"

void landmarks_add(struct landmarks *landmarks, uint32_t line, enum landmark landmark,
		   struct arena *arena)
{
	if (!line || line > MAX_SOURCE_LINES)
		return;
	while (landmarks->lines.count < line)
		vec_push(arena, &landmarks->lines, 0);
	landmarks->lines.at[line - 1] |= landmark;
}

void landmarks_add_function(struct landmarks *landmarks, const struct function *function,
			    struct arena *arena)
{
	struct function copy = { .name = arena_strdup(arena, function->name),
				 .line = function->line,
				 .variables = function->variables };

	vec_detach(arena, &copy.variables);
	vec_each (variable, &copy.variables)
		*variable = (struct variable){ .name = arena_strdup(arena, variable->name),
					       .flags = variable->flags & ~VARIABLE_FIXED,
					       .line = variable->line };
	vec_push(arena, &landmarks->functions, copy);
	landmarks_add(landmarks, function->line, LANDMARK_FUNCTION, arena);
}

const char *landmarks_test(const struct landmarks *landmarks, const struct version *version)
{
	const char *found = version_test_uses(version);

	if (!path_is_c(version->file->path))
		return found;
	vec_each (function, &landmarks->functions)
		if (!found)
			found = version_test_function(version, function);
	for (uint32_t i = 0; !found && i < landmarks->lines.count; i++)
		if (landmarks->lines.at[i] & LANDMARK_STATEMENT)
			found = version_test_statement(version, i + 1);
	return found;
}

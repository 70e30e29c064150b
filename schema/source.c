#include "schema/source.h"

/* Codes `line` as a step from `*previous`. */
static void code_line(struct codec *codec, uint32_t *line, uint32_t *previous)
{
	int64_t step = (int64_t)*line - *previous;

	code_int(codec, &step);
	*line = *previous += (uint32_t)step;
}

static void code_variables(struct codec *codec, variable_vec *variables, uint32_t line)
{
	code_length(codec, variables);
	vec_each (variable, variables) {
		code_text(codec, &variable->name);
		code_u32(codec, &variable->flags);
		code_u32(codec, &variable->type);
		code_line(codec, &variable->line, &line);
		code_u32(codec, &variable->block);
		if (variable->flags & VARIABLE_FIXED)
			code_bytes(codec, &variable->location);
	}
}

void code_function(struct codec *codec, struct function *function)
{
	code_text(codec, &function->name);
	code_u32(codec, &function->file);
	code_u32(codec, &function->line);
	code_u32(codec, &function->return_type);
	code_variables(codec, &function->variables, function->line);
}

void code_unit(struct codec *codec, struct unit *unit)
{
	code_u32(codec, &unit->flags);
	code_u32(codec, &unit->file);
	code_variables(codec, &unit->globals, 0);
}

void code_file_path(struct codec *codec, struct file *file)
{
	code_text(codec, &file->path);
}

void code_file(struct codec *codec, struct file *file)
{
	uint64_t body = 0;
	uint32_t line = 0;

	code_file_path(codec, file);
	code_length(codec, &file->uses);
	vec_each (use, &file->uses) {
		uint32_t span = use->last_line - use->first_line;

		code_ref(codec, &use->body, &body);
		code_line(codec, &use->first_line, &line);
		code_u32(codec, &span);
		use->last_line = use->first_line + span;
	}
}

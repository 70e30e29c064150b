#include "schema/source.h"

/*
 * A variable's head is its flags and these. Most are in the block, and near the line, of the last.
 */
enum { HEAD_FLAGS = 15, HEAD_OTHER_BLOCK = 16, HEAD_LINE_SHIFT = 5, HEAD_OTHER_LINE = 3 };

static void code_variables(struct codec *codec, variable_vec *variables, uint32_t line)
{
	uint32_t block = 0;

	code_length(codec, variables);
	vec_each (variable, variables) {
		uint32_t lines = variable->line - line;
		uint32_t head =
			variable->flags | (variable->block != block ? HEAD_OTHER_BLOCK : 0) |
			(lines < HEAD_OTHER_LINE ? lines : HEAD_OTHER_LINE) << HEAD_LINE_SHIFT;

		code_text(codec, &variable->name);
		code_u32(codec, &head);
		code_u32(codec, &variable->type);
		variable->flags = head & HEAD_FLAGS;
		lines = head >> HEAD_LINE_SHIFT;
		if (lines < HEAD_OTHER_LINE)
			variable->line = line += lines;
		else
			code_step(codec, &variable->line, &line);
		if (head & HEAD_OTHER_BLOCK)
			code_step(codec, &variable->block, &block);
		variable->block = block;
		if (variable->flags & VARIABLE_FIXED)
			code_bytes(codec, &variable->location);
	}
}

void code_declarations(struct codec *codec, declaration_vec *page)
{
	struct declaration previous = { 0 };

	code_length(codec, page);
	vec_each (declaration, page) {
		code_step(codec, &declaration->name, &previous.name);
		code_step(codec, &declaration->file, &previous.file);
		code_step(codec, &declaration->line, &previous.line);
	}
}

void code_locals(struct codec *codec, struct function *function)
{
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
		code_step(codec, &use->first_line, &line);
		code_u32(codec, &span);
		use->last_line = use->first_line + span;
	}
}

void code_source(struct codec *codec, struct bytes *source)
{
	code_bytes(codec, source);
}

void code_excerpts(struct codec *codec, struct excerpts *excerpts)
{
	code_u32(codec, &excerpts->lines);
	code_length(codec, &excerpts->list);
	vec_each (excerpt, &excerpts->list) {
		code_u32(codec, &excerpt->gap);
		code_text(codec, &excerpt->text);
	}
}

bool excerpts_fit(const struct excerpts *excerpts)
{
	uint64_t lines = 0;

	vec_each (excerpt, &excerpts->list) {
		lines += (uint64_t)excerpt->gap + 1;
		for (const char *at = excerpt->text; (at = strchr(at, '\n')); at++)
			lines++;
	}
	return lines <= excerpts->lines && excerpts->lines <= MAX_SOURCE_LINES;
}

#include "query/sites/source.h"

#include <errno.h>

#include "query/sites/version.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

enum { MAX_SOURCE_SIZE = 64 << 20 };

static void lay_out(const struct excerpts *excerpts, struct arena *arena,
		    struct source_text *source)
{
	bool *left_out = arena_array(arena, bool, excerpts->lines);
	uint32_t at = 0;

	vec_make(arena, &source->lines, excerpts->lines);
	for (uint32_t i = 0; i < excerpts->lines; i++) {
		source->lines.at[i] = "";
		left_out[i] = true;
	}
	vec_each (excerpt, &excerpts->list) {
		char *rest = arena_strdup(arena, excerpt->text);

		for (at += excerpt->gap; rest; at++) {
			source->lines.at[at] = strsep(&rest, "\n");
			left_out[at] = false;
		}
	}
	source->statements_only = true;
	source->left_out = left_out;
}

bool source_is_given(const struct question *question, struct store *store, uint32_t file)
{
	return question->options.source_dir || store_statements(store, file) ||
	       store_source(store, file, &(struct bytes){ 0 });
}

bool source_read(struct question *question, struct store *store, uint32_t file,
		 struct source_text *source)
{
	const char *directory = question->options.source_dir, *path = store_path_of(store, file);
	const struct excerpts *excerpts = directory ? NULL : store_statements(store, file);
	struct bytes embedded;
	char *text = NULL;

	*source = (struct source_text){ .path = path };

	/* The indexer has tested the whole file, against more than a question could afford to. */
	if (excerpts) {
		lay_out(excerpts, question->arena, source);
		return true;
	}
	if (directory)
		source->path = arena_printf(question->arena, "%s%s%s", directory,
					    ends_with(directory, "/") ? "" : "/", path);
	errno = ENOENT;
	if (!directory && store_source(store, file, &embedded))
		text = arena_strndup(question->arena,
				     embedded.size ? (const char *)embedded.at : "", embedded.size);
	else if (path_is_contained(path))
		text = (char *)file_read(source->path, MAX_SOURCE_SIZE, question->arena).at;
	if (!text)
		return fail(question->error, ERROR_NOT_FOUND,
			    "cannot read %s: %m; give the kernel's source tree with -s",
			    source->path);
	source->lines = text_split_lines(text, question->arena);

	const char *contradiction = source_contradiction(question, store, file, &source->lines);

	if (!contradiction)
		return true;
	source->lines.count = 0;
	source->of_other_version = true;
	return fail(
		question->error, ERROR_NOT_FOUND,
		"%s is another version than the one that was built: %s; give the source of that build with -s",
		source->path, contradiction);
}

uint32_t source_function_end(const struct source_text *source, uint32_t last_statement,
			     uint32_t base)
{
	enum { LONGEST_TAIL = 200 };

	for (uint32_t line = last_statement;
	     line && line <= source->lines.count && line - last_statement < LONGEST_TAIL; line++) {
		const char *text = source->lines.at[line - 1];

		if (*text == '}' || (line == base && (strchr(text, '}') || ends_with(text, ");"))))
			return line;
	}
	return last_statement;
}

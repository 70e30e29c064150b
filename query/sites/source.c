#include "query/sites/source.h"

#include <errno.h>

#include "query/sites/version.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

enum { MAX_SOURCE_SIZE = 64 << 20 };

bool source_read(struct question *question, struct store *store, uint32_t file,
		 struct source_text *source)
{
	const char *directory = question->options.source_dir, *path = store_path_of(store, file);
	struct bytes embedded;
	char *text = NULL;

	*source = (struct source_text){ .path = path };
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
	if (starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	while (*text) {
		size_t length = strcspn(text, "\r\n");
		size_t ending = starts_with(text + length, "\r\n") ? 2 : strnlen(text + length, 1);

		text[length] = '\0';
		vec_push(question->arena, &source->lines, text);
		text += length + ending;
	}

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

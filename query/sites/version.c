#include "query/sites/version.h"

#include "schema/base/text.h"
#include "schema/version.h"

/* A header's code may be in thousands of bodies, so only this many are read, evenly spread. */
enum { MOST_BODIES = 400, MOST_BODIES_OF_HEADER = 48 };

static const char *test_body(const struct version *version, struct store *store, uint32_t file,
			     const struct body *body)
{
	const char *found = NULL;

	vec_each (scope, &body->scopes)
		if (!found && scope->kind != SCOPE_BLOCK &&
		    store_declaration(store, scope->function).file == file)
			found = version_test_function(version,
						      store_function(store, scope->function));
	vec_each (row, &body->rows)
		if (!found && row->file == file && row->flags & ROW_STATEMENT)
			found = version_test_statement(version, row->line);
	return found;
}

const char *source_contradiction(struct question *question, struct store *store, uint32_t file,
				 const string_vec *lines)
{
	const struct file *record = store_file(store, file);
	struct version version = version_of(record, lines, question->arena);
	uint32_t most = ends_with(record->path, ".h") ? MOST_BODIES_OF_HEADER : MOST_BODIES;
	const char *found = version_test_uses(&version);

	if (found || !path_is_c(record->path))
		return found;
	for (uint32_t i = 0; i < record->uses.count; i += 1 + record->uses.count / most) {
		uint64_t ref = record->uses.at[i].body;
		void *mark = arena_mark(question->arena);

		found = test_body(&version, store, file,
				  store_body(store_module(store, ref_object(ref)), ref_number(ref),
					     question->arena));
		if (found)
			return found;
		arena_rewind(question->arena, mark);
	}
	return NULL;
}

/*
 * A function that was renamed keeps most of its variables, calls and labels, and some words of its
 * name. The candidates are the functions that are new in its file, and its name with the usual
 * decorations.
 */
#include "query/compare/successor.h"

#include "schema/base/text.h"

/* Of all that either function has, both must have this many hundredths. */
enum { LEAST_LIKENESS = 34, MOST_CANDIDATES = 400 };

static bool find_version(struct question *question, const struct probe_point *point,
			 struct version_of_function *found)
{
	function_vec functions = { 0 };
	line_scope_vec scopes = { 0 };

	if (!functions_find(question, point, &functions) ||
	    !line_scopes_of_function(question, functions.at, &scopes))
		return false;
	*found = (struct version_of_function){
		question, *scopes.at, line_facts(question, scopes.at, scopes.at->base, UINT32_MAX)
	};
	return scopes.count == 1;
}

bool function_version_find(struct question *question, const char *name,
			   const struct line_scope *like, struct version_of_function *found)
{
	const char *module = like->module->object.name;
	struct probe_point point = { .function = name, .file = like->path, .module = module };
	struct trial trial = trial_begin(question);

	question->options.module = NULL;
	question->options.omits_suggestions = true;

	bool ok = find_version(question, &point, found);

	point.module = NULL;
	ok = ok || find_version(question, &point, found);
	point.file = NULL;
	ok = ok || find_version(question, &point, found);
	trial_undo(&trial);
	return ok;
}

static string_vec traits_of(const struct version_of_function *function)
{
	const struct named_function *named = function->scope.function;
	struct arena *arena = function->question->arena;
	string_vec traits = { 0 };

	for (char *rest = arena_strdup(arena, named->name), *word; (word = strsep(&rest, "_"));)
		if (*word)
			vec_push(arena, &traits, arena_join(arena, "word ", word));
	vec_each (variable,
		  &store_function(named->module->store, named->functions.at[0])->variables)
		if (!starts_with(variable->name, "__"))
			vec_push(arena, &traits, arena_join(arena, "variable ", variable->name));
	vec_each (fact, &function->facts)
		if (fact->kind != FACT_STATEMENT)
			vec_push(arena, &traits, fact->name);
	strings_sort_unique(&traits);
	return traits;
}

static uint32_t likeness(const string_vec *a, const string_vec *b)
{
	uint32_t shared = 0;

	for (uint32_t i = 0, j = 0; i < a->count && j < b->count;) {
		int order = strcmp(a->at[i], b->at[j]);

		if (order == 0)
			shared++;
		if (order <= 0)
			i++;
		if (order >= 0)
			j++;
	}
	return shared ? 100 * shared / (a->count + b->count - shared) : 0;
}

const char *successor_among(const struct version_of_function *old, struct question *new,
			    const string_vec *candidates)
{
	string_vec wanted = traits_of(old);
	uint32_t most = LEAST_LIKENESS - 1;
	const char *best = NULL;

	for (uint32_t i = 0; i < candidates->count && i < MOST_CANDIDATES; i++) {
		struct version_of_function candidate;

		if (!function_version_find(new, candidates->at[i], &old->scope, &candidate))
			continue;

		string_vec traits = traits_of(&candidate);
		uint32_t own = likeness(&wanted, &traits);

		if (own > most) {
			most = own;
			best = candidates->at[i];
		}
	}
	return best;
}

static bool was_in_file(const struct version_of_function *old, const char *name)
{
	struct store *store = old->scope.module->store;
	u64_vec numbers = store_name(store, name, old->question->arena).refs[NAMED_FUNCTION];

	vec_each (number, &numbers)
		if (store_declaration(store, *number).file == old->scope.file)
			return true;
	return false;
}

static void add_new_in_file(const struct version_of_function *old, struct question *new,
			    const struct file_ref *file, struct function_files *files,
			    string_vec *names)
{
	uint32_t count = store_build(file->store)->functions;

	/* The count is the index's word, and must not size an allocation. */
	if (count >= MAX_ARRAY)
		return;
	if (files->store != file->store) {
		*files = (struct function_files){ file->store,
						  arena_array((struct arena *)new->indexes->arena,
							      uint32_t, count) };
		for (uint32_t i = 0; i < count; i++)
			files->files[i] = store_declaration(file->store, i + 1).file;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (files->files[i] != file->number)
			continue;

		const char *name =
			store_name_text(file->store, store_declaration(file->store, i + 1).name);

		if (!was_in_file(old, name))
			vec_push(new->arena, names, name);
	}
}

const char *successor_find(const struct version_of_function *old, struct question *new,
			   struct function_files *files)
{
	const char *name = old->scope.function->name, *bare = name + strspn(name, "_");
	const char *decorated[] = { bare, arena_join(new->arena, "_", name),
				    arena_join(new->arena, "__", name),
				    arena_join(new->arena, name, "_noprof") };
	struct trial trial = trial_begin(new);
	string_vec candidates = { 0 };
	file_vec found = { 0 };

	new->options.omits_suggestions = true;
	for (size_t i = 0; i < COUNT_OF(decorated); i++)
		if (!was_in_file(old, decorated[i]))
			vec_push(new->arena, &candidates, decorated[i]);
	if (file_find(new, NULL, old->scope.path, &found))
		add_new_in_file(old, new, found.at, files, &candidates);
	trial_undo(&trial);
	strings_sort_unique(&candidates);
	return successor_among(old, new, &candidates);
}

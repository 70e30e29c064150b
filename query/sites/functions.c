#include "query/sites/functions.h"

#include <fnmatch.h>

#include "query/sites/files.h"
#include "query/sites/modules.h"
#include "query/sites/symbols.h"
#include "query/sites/tracepoints.h"
#include "query/store/suggest.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

enum { FUNCTION_KINDS = 1 << NAMED_CODE | 1 << NAMED_BODY };

struct match {
	struct store *store;
	struct name name;
};

typedef VEC(struct match) match_vec;

bool is_declaration_of(const struct named_function *function, uint32_t number)
{
	return u64s_have(&function->functions, number);
}

/* Without DWARF, only their names say which symbols are a function's clones. */
static void add_clones(struct question *question, struct store *store, struct name *name)
{
	struct name_walk walk = { .store = store,
				  .prefix = arena_printf(question->arena, "%s.", name->text) };

	while (store_walk_next(&walk)) {
		u64_vec symbols = store_walk_name(&walk, question->arena).refs[NAMED_CODE];

		vec_each (symbol, &symbols)
			if (!symbol_is_part(walk.at.text))
				vec_push(question->arena, &name->refs[NAMED_CODE], *symbol);
	}
	u64s_sort_unique(&name->refs[NAMED_CODE]);
}

static void match_names(struct question *question, struct store *store,
			const struct probe_point *point, match_vec *matches)
{
	if (!point->glob) {
		struct match match = { store, store_name(store, point->function, question->arena) };

		if (!match.name.refs[NAMED_BODY].count)
			add_clones(question, store, &match.name);
		vec_push(question->arena, matches, match);
		return;
	}

	/* Clones come with their function, unless the glob asks for a dot. */
	bool dotted = strchr(point->function, '.');

	for (struct name_walk walk = { .store = store,
				       .prefix = glob_prefix(point->function, question->arena) };
	     store_walk_next(&walk);)
		if (walk.at.kinds & FUNCTION_KINDS && (dotted || !strchr(walk.at.text, '.')) &&
		    fnmatch(point->function, walk.at.text, 0) == 0)
			vec_push(question->arena, matches,
				 (struct match){ store, store_walk_name(&walk, question->arena) });
}

static bool has_scope_of(const struct body *body, const struct named_function *function)
{
	vec_each (scope, &body->scopes)
		if (is_declaration_of(function, scope->function))
			return true;
	return false;
}

/* Keeps what is declared in the file, and lists the files of the rest. */
static void keep_in_file(struct question *question, struct match *match, const char *file,
			 string_vec *others)
{
	u64_vec *refs = match->name.refs, bodies = { 0 };
	struct named_function kept = { 0 };

	vec_each (number, &refs[NAMED_FUNCTION]) {
		const char *path =
			store_path_of(match->store, store_declaration(match->store, *number).file);

		if (path_matches(path, file))
			vec_push(question->arena, &kept.functions, *number);
		else
			vec_push(question->arena, others, path);
	}
	for (uint32_t i = 0; kept.functions.count && i < refs[NAMED_BODY].count; i++) {
		uint64_t ref = refs[NAMED_BODY].at[i];
		void *mark = arena_mark(question->arena);
		bool has = kept.functions.count == refs[NAMED_FUNCTION].count ||
			   has_scope_of(store_body(store_module(match->store, ref_object(ref)),
						   ref_number(ref), question->arena),
					&kept);

		arena_rewind(question->arena, mark);
		if (has)
			vec_push(question->arena, &bodies, ref);
	}
	refs[NAMED_FUNCTION] = kept.functions;
	refs[NAMED_BODY] = bodies;
	refs[NAMED_CODE].count = 0;
}

static const char *suggest_function(struct question *question, const char *wanted)
{
	struct suggestions suggestions = { .arena = question->arena,
					   .wanted = wanted,
					   .takes_decorated = true };
	const char *tracepoint = tracepoint_of_function(question, wanted);

	suggestions_consider_names(&suggestions, question, FUNCTION_KINDS);

	const char *text =
		suggestions_text(&suggestions, "; it may be a macro, or not configured in");

	if (!tracepoint)
		return text;
	return arena_printf(question->arena, "; --trace takes the tracepoint %s%s", tracepoint,
			    suggestions.count ? text : "");
}

static bool not_found(struct question *question, const struct probe_point *point,
		      const match_vec *matches, string_vec *other_files)
{
	strings_sort_unique(other_files);
	if (other_files->count && !point->glob && point->file && strstr(point->file, ".c/"))
		return fail(question->error, ERROR_NOT_FOUND,
			    "there is no file %s; for a call, write CALLER/CALLEE@FILE",
			    point->file);
	if (other_files->count && !point->glob)
		return fail(question->error, ERROR_NOT_FOUND, "%s is not defined in %s, but in %s",
			    point->function, point->file,
			    strings_join(question->arena, other_files, ", ", 8));
	if (point->glob)
		return fail(question->error, ERROR_NOT_FOUND,
			    "no function%s%s matches %s; -F lists them", point->file ? " of " : "",
			    point->file ? point->file : "", point->function);
	vec_each (match, matches)
		if (match->name.refs[NAMED_DATA].count)
			return fail(question->error, ERROR_NOT_FOUND,
				    "%s is a variable, not a function; give it as an argument",
				    point->function);
	if (symbol_is_padding(point->function))
		return fail(question->error, ERROR_UNPROBEABLE,
			    "%s cannot be probed (padding: it is the space before a function)",
			    point->function);
	return fail(question->error, ERROR_NOT_FOUND, "no function %s in this build%s",
		    point->function, suggest_function(question, point->function));
}

bool functions_find(struct question *question, const struct probe_point *point, function_vec *found)
{
	string_vec other_files = { 0 };
	module_vec modules = { 0 };
	match_vec matches = { 0 };

	vec_each (store, &question->indexes->stores)
		match_names(question, *store, point, &matches);
	vec_each (match, &matches) {
		if (point->file)
			keep_in_file(question, match, point->file, &other_files);
		modules_add(question, &modules, match->store, &match->name.refs[NAMED_BODY]);
		modules_add(question, &modules, match->store, &match->name.refs[NAMED_CODE]);
	}
	if (!modules.count)
		return not_found(question, point, &matches, &other_files);

	const char *typed = point_module(question, point);
	const struct module *module = module_choose(question, &modules, typed, point->function);

	if (!module)
		return false;
	module_warn_of_others(question, &modules, typed, module, point->function);
	module_warn_of_gaps(question, module);

	/* The count is the index's word, and must not size an allocation. */
	const struct body **decoded =
		matches.count > 1 && module->object.bodies < MAX_ARRAY
			? arena_array(question->arena, const struct body *, module->object.bodies)
			: NULL;

	vec_each (match, &matches) {
		const u64_vec *refs = match->name.refs;
		struct named_function function = { match->name.text,
						   module,
						   refs[NAMED_FUNCTION],
						   refs_within(&refs[NAMED_BODY], module),
						   refs_within(&refs[NAMED_CODE], module),
						   decoded,
						   false };

		if (match->store == module->store &&
		    (function.bodies.count || function.symbols.count))
			vec_push(question->arena, found, function);
	}
	return found->count ||
	       fail(question->error, ERROR_NOT_FOUND, "no function %s", point->function);
}

/* A glob's functions are inlined nearly everywhere, so no body is kept for this. */
static uint32_t function_of_body(struct question *question, const struct module *module,
				 uint64_t number)
{
	void *mark = arena_mark(question->arena);
	uint32_t function = store_body(module, number, question->arena)->scopes.at->function;

	arena_rewind(question->arena, mark);
	return function;
}

string_vec functions_keep_own(struct question *question, function_vec *functions)
{
	const struct module *module = functions->at->module;
	uint32_t bodies = module->object.bodies < MAX_ARRAY ? module->object.bodies : 0, kept = 0;
	uint32_t *owners = arena_array(question->arena, uint32_t, bodies);
	string_vec lessened = { 0 };

	vec_each (function, functions) {
		u64_vec own = { 0 };

		vec_each (ref, &function->bodies) {
			uint64_t number = ref_number(*ref);

			if (number < bodies && !owners[number])
				owners[number] = 1 + function_of_body(question, module, number);
			if (number >= bodies || is_declaration_of(function, owners[number] - 1))
				vec_push(question->arena, &own, *ref);
		}
		function->has_other_copies = own.count < function->bodies.count;
		if (function->has_other_copies)
			vec_push(question->arena, &lessened, function->name);
		function->bodies = own;
		if (own.count || function->symbols.count)
			functions->at[kept++] = *function;
	}
	functions->count = kept;
	return lessened;
}

/* On ppc64le, calls from within the object skip the first instructions. */
static void move_to_local_entry(struct site *site, const struct aliases *aliases)
{
	uint64_t local = aliases->address + aliases->symbols.at->local_entry;

	if (site->at.address < local)
		site->at = (struct view_address){ local, 0 };
}

void scope_entries(struct question *question, const struct module *module, const struct body *body,
		   uint32_t number, struct entries *entries)
{
	const struct scope *scope = &body->scopes.at[number];

	if (scope->kind == SCOPE_INLINE)
		vec_each (entry, &scope->entries)
			vec_push(question->arena, &entries->inlined,
				 site_at_entry(module, body, number, *entry));
	if (scope->kind != SCOPE_FUNCTION)
		return;

	struct site site = site_at_entry(module, body, 0, scope->entries.at[0]);
	const struct aliases *aliases = store_aliases(module, site.at.address);

	if (aliases) {
		site_vec *list =
			symbol_is_part(aliases->symbols.at->name) ? &entries->parts : &entries->own;

		move_to_local_entry(&site, aliases);
		vec_push(question->arena, list, site);
	}
}

static bool has_site_at(const site_vec *sites, const struct aliases *aliases)
{
	vec_each (site, sites)
		if (store_aliases(site->module, site->at.address) == aliases)
			return true;
	return false;
}

/* The functions of a glob are mostly inlined into the same bodies. */
static const struct body *body_of(struct question *question, const struct named_function *function,
				  uint64_t number)
{
	if (!function->decoded || number >= function->module->object.bodies)
		return store_body(function->module, number, question->arena);
	if (!function->decoded[number])
		function->decoded[number] = store_body(function->module, number, question->arena);
	return function->decoded[number];
}

void function_entries(struct question *question, const struct named_function *function,
		      struct entries *entries)
{
	const struct module *module = function->module;

	*entries = (struct entries){ 0 };
	vec_each (ref, &function->bodies) {
		const struct body *body = body_of(question, function, ref_number(*ref));

		vec_each (scope, &body->scopes)
			if (scope->kind != SCOPE_BLOCK &&
			    is_declaration_of(function, scope->function))
				scope_entries(question, module, body,
					      (uint32_t)(scope - body->scopes.at), entries);
	}

	/* What is left is assembly, an alias, or a clone or part asked for by its own name. */
	vec_each (ref, &function->symbols) {
		const struct aliases *aliases = store_aliases(module, ref_number(*ref));

		if (!aliases || has_site_at(&entries->own, aliases))
			continue;

		struct site site = site_at_address(
			question, module, aliases->address + aliases->symbols.at->local_entry);

		if (site.body && store_aliases(module, body_entry(site.body).address) == aliases) {
			site = site_at_entry(module, site.body, 0, body_entry(site.body));
			move_to_local_entry(&site, aliases);
		}
		if (*site.function && !symbol_is_of(function->name, site.function))
			question_note(question,
				      "%s shares its code with %s, whose calls hit it too",
				      function->name, site.function);
		site.function = function->name;
		vec_push(question->arena, &entries->own, site);
	}
}

site_vec function_starts(struct question *question, const struct named_function *function)
{
	const struct module *module = function->module;
	site_vec starts = { 0 };

	vec_each (ref, &function->bodies) {
		const struct body *body = body_of(question, function, ref_number(*ref));

		vec_push(question->arena, &starts,
			 site_in_body(module, body, body_entry(body).address));
	}

	/* This is assembly, an alias, or a clone that is asked for by its own name. */
	for (uint32_t i = 0; !function->bodies.count && i < function->symbols.count; i++)
		vec_push(question->arena, &starts,
			 site_at_address(question, module, ref_number(function->symbols.at[i])));
	return starts;
}

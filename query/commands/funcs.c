/* -F: the functions whose own symbols take a probe. */
#include "query/commands/commands.h"
#include "query/output/json.h"
#include "query/resolve/address.h"
#include "query/syntax/filter.h"
#include "schema/base/text.h"

/* perf probe's default, too. */
#define NO_INTERNALS "!_*"

static bool is_probeable_function(const struct module *module, const u64_vec *symbols,
				  const char *name)
{
	vec_each (ref, symbols) {
		const struct label *label = store_label(module, ref_number(*ref));

		if (!label || address_refusal(module, label->address))
			continue;
		vec_each (symbol, &label->symbols)
			if (symbol->flags & SYMBOL_TYPED && text_is(symbol->name, name))
				return true;
	}
	return false;
}

static void print_function(struct session *session, const struct module *module, const char *name)
{
	if (!session->options->json) {
		print_line(session->out, "%s", name);
		return;
	}

	json_object *object = json_begin("function");

	json_put_text(object, "name", name);
	json_put_text(object, "module", module->object.name);
	json_print(session->out, object);
}

/* Names that a filter matches, though -F lists none. */
struct unlisted {
	module_vec elsewhere;
	string_vec inlined, refused;
};

static void note_unlisted(struct query *query, const struct module *module, struct store *store,
			  const struct name *name, struct unlisted *unlisted)
{
	const u64_vec *symbols = &name->refs[NAMED_CODE];
	bool own = store == module->store;

	if (own && refs_within(symbols, module).count)
		vec_push(query->arena, &unlisted->refused, name->text);
	else if (symbols->count)
		modules_add(query, &unlisted->elsewhere, store, symbols);
	else if (name->refs[NAMED_BODY].count)
		vec_push(query->arena, &unlisted->inlined, name->text);
}

static void explain_no_functions(struct query *query, const struct module *module,
				 const struct filter *filter, const char *pattern)
{
	struct arena *arena = query->arena;
	struct unlisted unlisted = { 0 };
	string_vec modules = { 0 };

	vec_each (store, &query->stores) {
		for (struct name_walk walk = { .store = *store,
					       .prefix = filter_prefix(filter, arena) };
		     store_walk_next(&walk);) {
			if (!filter_matches(filter, walk.at.text))
				continue;

			struct name name = name_decode(&walk.at, arena);

			note_unlisted(query, module, *store, &name, &unlisted);
		}
	}
	vec_each (other, &unlisted.elsewhere)
		vec_push(arena, &modules, (*other)->object.name);
	if (modules.count)
		query_warn(query, "%s matches functions of the module%s %s; list them with -m %s",
			   pattern, plural(modules.count), strings_join(arena, &modules, ", ", 6),
			   modules.at[0]);
	else if (unlisted.inlined.count)
		query_warn(query,
			   "only inlined, or cloned under another name, so not listed, though a "
			   "probe can go there: %s",
			   strings_join(arena, &unlisted.inlined, ", ", 6));
	if (unlisted.refused.count)
		query_warn(query,
			   "not listed, as the kernel takes no probe there (-D says why): %s",
			   strings_join(arena, &unlisted.refused, ", ", 6));
}

bool command_funcs(struct session *session)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	const char *pattern =
		options->subjects.count ? options->subjects.at->text : options->filter;
	const struct module *module;

	if (options->subjects.count && options->filter)
		pattern = arena_printf(query->arena, "(%s)&(%s)", pattern, options->filter);

	const struct filter *filter =
		filter_parse(pattern ? pattern : NO_INTERNALS, query->arena, query->error);

	if (!filter || !session_needs_index(session) || !query_named_module(query, &module))
		return false;
	if (!module && !(module = query_vmlinux(query)))
		module = store_module(query->stores.at[0], 0);
	if (!options->query.module && !is_vmlinux(module) &&
	    store_build(module->store)->objects > 1)
		return fail(query->error, ERROR_AMBIGUOUS,
			    "the index has several modules and no kernel; choose one with -m");

	bool listed = false;

	for (struct name_walk walk = { .store = module->store,
				       .prefix = filter_prefix(filter, query->arena) };
	     store_walk_next(&walk);) {
		if (!(walk.at.kinds & 1U << NAMED_CODE) || !filter_matches(filter, walk.at.text))
			continue;

		struct name name = name_decode(&walk.at, query->arena);
		u64_vec symbols = refs_within(&name.refs[NAMED_CODE], module);

		if (is_probeable_function(module, &symbols, name.text)) {
			print_function(session, module, name.text);
			listed = true;
		}
	}
	if (!listed && pattern)
		explain_no_functions(query, module, filter, pattern);
	return true;
}

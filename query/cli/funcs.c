/* -F: the functions whose own symbols take a probe. */
#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/sites/modules.h"
#include "query/sites/points.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* This is perf probe's default too. */
#define NO_INTERNALS "!_*"

static bool is_probeable_function(const struct module *module, const u64_vec *symbols,
				  const char *name)
{
	vec_each (ref, symbols) {
		const struct aliases *aliases = store_aliases(module, ref_number(*ref));

		if (!aliases || address_refusal(module, aliases->address))
			continue;
		vec_each (symbol, &aliases->symbols)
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
	bool has_more; /* inlined ones, which were not looked into */
};

enum { MOST_NAMED = 6 };

/* Asks what -D would say, since the copies may all lie in code that takes no probe. */
static bool takes_probe(struct question *question, const struct module *home, const char *function)
{
	struct probe_point point = { .function = function, .module = home->object.name };
	struct trial trial = trial_begin(question);
	site_vec sites;
	bool found = point_sites(question, &point, FOR_HITS, &sites);

	trial_undo(&trial);
	return found || question->error->code == ERROR_LIMIT;
}

static void note_inlined(struct question *question, const struct module *module,
			 struct store *store, const struct name *name, struct unlisted *unlisted)
{
	const u64_vec *bodies = &name->refs[NAMED_BODY];
	const struct module *home = module;

	/* Asking is slow, and the warning names only the first few. */
	if (unlisted->inlined.count == MOST_NAMED) {
		unlisted->has_more = true;
		return;
	}
	if (store != module->store || !refs_within(bodies, module).count)
		home = store_module(store, ref_object(bodies->at[0]));

	string_vec *list =
		takes_probe(question, home, name->text) ? &unlisted->inlined : &unlisted->refused;

	vec_push(question->arena, list, name->text);
}

static void note_unlisted(struct question *question, const struct module *module,
			  struct store *store, const struct name *name, struct unlisted *unlisted)
{
	const u64_vec *symbols = &name->refs[NAMED_CODE];
	bool own = store == module->store;

	if (own && refs_within(symbols, module).count)
		vec_push(question->arena, &unlisted->refused, name->text);
	else if (symbols->count)
		modules_add(question, &unlisted->elsewhere, store, symbols);
	else if (name->refs[NAMED_BODY].count)
		note_inlined(question, module, store, name, unlisted);
}

static void explain_no_functions(struct question *question, const struct module *module,
				 const struct name_filter *filter, const char *pattern)
{
	struct arena *arena = question->arena;
	struct unlisted unlisted = { 0 };
	string_vec modules = { 0 };

	vec_each (store, &question->indexes->stores) {
		for (struct name_walk walk = { .store = *store,
					       .prefix = name_filter_prefix(filter, arena) };
		     store_walk_next(&walk);) {
			if (!name_filter_matches(filter, walk.at.text))
				continue;

			struct name name = store_walk_name(&walk, arena);

			note_unlisted(question, module, *store, &name, &unlisted);
		}
	}
	vec_each (other, &unlisted.elsewhere)
		vec_push(arena, &modules, (*other)->object.name);
	if (modules.count)
		question_warn(question,
			      "%s matches functions of the module%s %s; list them with -m %s",
			      pattern, plural(modules.count),
			      strings_join(arena, &modules, ", ", MOST_NAMED), modules.at[0]);
	else if (unlisted.inlined.count)
		question_warn(
			question,
			"only inlined, or cloned under another name, so not listed, though a probe can go there: %s%s",
			strings_join(arena, &unlisted.inlined, ", ", MOST_NAMED),
			unlisted.has_more ? "; more inlined functions match" : "");
	if (unlisted.refused.count)
		question_warn(question,
			      "not listed, as the kernel takes no probe there (-D says why): %s",
			      strings_join(arena, &unlisted.refused, ", ", MOST_NAMED));
}

bool command_funcs(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	const char *pattern =
		options->subjects.count ? options->subjects.at->text : options->filter;
	const struct name_filter *filter = session_name_filter(session, NO_INTERNALS);
	const struct module *module;

	if (!filter || !module_if_named(question, question->options.module, &module))
		return false;
	if (!module && !(module = indexes_vmlinux(question->indexes)))
		module = store_module(question->indexes->stores.at[0], 0);
	if (!options->question.module && !is_vmlinux(module) &&
	    store_build(module->store)->objects > 1)
		return fail(question->error, ERROR_AMBIGUOUS,
			    "the index has several modules and no kernel; choose one with -m");

	bool listed = false;

	for (struct name_walk walk = { .store = module->store,
				       .prefix = name_filter_prefix(filter, question->arena) };
	     store_walk_next(&walk);) {
		if (!(walk.at.kinds & 1U << NAMED_CODE) ||
		    !name_filter_matches(filter, walk.at.text))
			continue;

		struct name name = store_walk_name(&walk, question->arena);
		u64_vec symbols = refs_within(&name.refs[NAMED_CODE], module);

		if (is_probeable_function(module, &symbols, name.text)) {
			print_function(session, module, name.text);
			listed = true;
		}
	}
	if (!listed && pattern)
		explain_no_functions(question, module, filter, pattern);
	return true;
}

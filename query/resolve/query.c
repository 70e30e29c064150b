#include "query/resolve/query.h"

#include "query/resolve/suggest.h"
#include "schema/base/text.h"

enum { MODULES_NAMED = 6 };

void query_say(struct query *query, string_vec *messages, const char *message)
{
	/* Repeats come close together, and a glob may bring thousands of messages. */
	for (uint32_t i = messages->count; i && messages->count - i < 64; i--)
		if (text_is(messages->at[i - 1], message))
			return;
	vec_push(query->arena, messages, message);
}

void query_involve(struct query *query, const struct module *module)
{
	vec_each (known, &query->involved)
		if (*known == module)
			return;
	vec_push(query->arena, &query->involved, module);
}

bool query_intact(const struct query *query)
{
	vec_each (store, &query->stores)
		if (!store_ok(*store, query->error))
			return false;
	return true;
}

const struct module *query_vmlinux(const struct query *query)
{
	const struct module *first =
		query->stores.count ? store_module(query->stores.at[0], 0) : NULL;

	return first && is_vmlinux(first) ? first : NULL;
}

const struct module *query_module(struct query *query, const char *name)
{
	/* A later index may hold a rebuilt module, so it comes first. */
	for (uint32_t i = query->stores.count; i--;) {
		u64_vec refs =
			store_name(query->stores.at[i], name, query->arena).refs[NAMED_OBJECT];

		if (refs.count)
			return store_module(query->stores.at[i], ref_object(refs.at[0]));
	}
	return NULL;
}

const struct module *query_module_or_fail(struct query *query, const char *typed)
{
	const char *name = module_name(query->arena, typed);
	const struct module *module =
		query_module(query, text_is(name, "kernel") ? "vmlinux" : name);

	if (!module)
		error_set(query->error, ERROR_NOT_FOUND, "the index has no module %s%s", name,
			  suggest_name(query, name, 1U << NAMED_OBJECT, "; index the module too"));
	return module;
}

bool query_named_module(struct query *query, const struct module **module)
{
	const char *typed = query->options->module;

	*module = typed ? query_module_or_fail(query, typed) : NULL;
	return *module || !typed;
}

u64_vec refs_within(const u64_vec *refs, const struct module *module)
{
	uint32_t first = u64s_rank(refs, ref_make(module->number, 0));
	uint32_t end = u64s_rank(refs, ref_make(module->number, MAX_ADDRESS) + 1);

	return end > first ? (u64_vec){ refs->at + first, end - first, 0 } : (u64_vec){ 0 };
}

static bool is_replaced(struct query *query, const struct module *module)
{
	return module->store != *vec_last(&query->stores) && !is_vmlinux(module) &&
	       query_module(query, module->object.name) != module;
}

void modules_add(struct query *query, module_vec *modules, struct store *store, const u64_vec *refs)
{
	uint32_t known = modules->count;

	vec_each (ref, refs) {
		uint32_t number = ref_object(*ref), i = 0;

		if (ref != refs->at && ref_object(ref[-1]) == number)
			continue;
		while (i < known &&
		       (modules->at[i]->store != store || modules->at[i]->number != number))
			i++;
		if (i == known && !is_replaced(query, store_module(store, number)))
			vec_push(query->arena, modules, store_module(store, number));
	}
}

static const char *list_modules(struct query *query, const module_vec *modules,
				const struct module *except)
{
	string_vec names = { 0 };

	vec_each (module, modules)
		if (*module != except)
			vec_push(query->arena, &names, (*module)->object.name);
	return strings_join(query->arena, &names, ", ", MODULES_NAMED);
}

const struct module *module_choose(struct query *query, const module_vec *modules, const char *what)
{
	const struct module *named;
	module_vec loaded = { 0 };

	if (!query_named_module(query, &named))
		return NULL;
	vec_each (module, modules)
		if (named ? *module == named : is_vmlinux(*module) || modules->count == 1)
			return *module;
	if (named) {
		error_set(query->error, ERROR_NOT_FOUND, "%s has no %s; it is in %s",
			  named->object.name, what, list_modules(query, modules, NULL));
		return NULL;
	}
	vec_each (module, modules)
		if (query->is_loaded && query->is_loaded(query->kernel, *module, query->arena))
			vec_push(query->arena, &loaded, *module);
	if (loaded.count == 1)
		return loaded.at[0];
	error_set(query->error, ERROR_AMBIGUOUS,
		  "%s is in several %smodules: %s; choose one with -m", what,
		  loaded.count ? "loaded " : "",
		  list_modules(query, loaded.count ? &loaded : modules, NULL));
	return NULL;
}

void module_warn_of_others(struct query *query, const module_vec *modules,
			   const struct module *chosen, const char *what)
{
	if (modules->count > 1 && !query->options->module)
		query_warn(query, "%s is taken from %s only; it is also in %s, which -m chooses",
			   what, chosen->object.name, list_modules(query, modules, chosen));
}

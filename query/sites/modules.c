#include "query/sites/modules.h"

#include "query/store/suggest.h"
#include "schema/base/text.h"

enum { MODULES_NAMED = 6 };

const struct module *module_find(struct question *question, const char *typed)
{
	const char *name = module_name(question->arena, typed);
	const struct module *module = indexes_module(
		question->indexes, text_is(name, "kernel") ? "vmlinux" : name, question->arena);

	if (!module)
		error_set(
			question->error, ERROR_NOT_FOUND, "the index has no module %s%s", name,
			suggest_name(question, name, 1U << NAMED_OBJECT, "; index the module too"));
	return module;
}

const char *point_module(const struct question *question, const struct probe_point *point)
{
	return point->module ? point->module : question->options.module;
}

bool module_if_named(struct question *question, const char *typed, const struct module **module)
{
	*module = typed ? module_find(question, typed) : NULL;
	return *module || !typed;
}

void modules_add(struct question *question, module_vec *modules, struct store *store,
		 const u64_vec *refs)
{
	uint32_t known = modules->count;

	vec_each (ref, refs) {
		uint32_t number = ref_object(*ref), i = 0;

		if (ref != refs->at && ref_object(ref[-1]) == number)
			continue;
		while (i < known &&
		       (modules->at[i]->store != store || modules->at[i]->number != number))
			i++;
		if (i == known && !store_is_replaced(store, number))
			vec_push(question->arena, modules, store_module(store, number));
	}
}

static const char *list_modules(struct question *question, const module_vec *modules,
				const struct module *except)
{
	string_vec names = { 0 };

	vec_each (module, modules)
		if (*module != except)
			vec_push(question->arena, &names, (*module)->object.name);
	return strings_join(question->arena, &names, ", ", MODULES_NAMED);
}

const struct module *module_choose(struct question *question, const module_vec *modules,
				   const char *typed, const char *what)
{
	const struct module *named;
	module_vec loaded = { 0 };

	if (!module_if_named(question, typed, &named))
		return NULL;
	vec_each (module, modules)
		if (named ? *module == named : is_vmlinux(*module) || modules->count == 1)
			return *module;
	if (named) {
		error_set(question->error, ERROR_NOT_FOUND, "%s has no %s; it is in %s",
			  named->object.name, what, list_modules(question, modules, NULL));
		return NULL;
	}
	vec_each (module, modules)
		if (module_is_loaded(question, *module))
			vec_push(question->arena, &loaded, *module);
	if (loaded.count == 1)
		return loaded.at[0];
	error_set(question->error, ERROR_AMBIGUOUS,
		  "%s is in several %smodules: %s; choose one with -m", what,
		  loaded.count ? "loaded " : "",
		  list_modules(question, loaded.count ? &loaded : modules, NULL));
	return NULL;
}

void module_warn_of_others(struct question *question, const module_vec *modules, const char *typed,
			   const struct module *chosen, const char *what)
{
	if (modules->count > 1 && !typed)
		question_warn(question,
			      "%s is taken from %s only; it is also in %s, which -m chooses", what,
			      chosen->object.name, list_modules(question, modules, chosen));
}

void module_warn_of_gaps(struct question *question, const struct module *module)
{
	if (module->object.flags & (OBJECT_NO_DWARF | OBJECT_INCOMPLETE))
		question_warn(
			question,
			"%s lacks debug information for %s of %s, so calls that were inlined there are missed; index it again with all its debug files",
			store_path(module->store),
			module->object.flags & OBJECT_NO_DWARF ? "all" : "a part",
			module->object.name);
}

void module_warn_if_unchecked(struct question *question, const struct module *module,
			      uint64_t address)
{
	if (!store_has_doubts(module, address))
		question_warn(
			question,
			"this index cannot tell a line's hits from those of lines that share its code; index %s again",
			module->object.name);
}

#include "query/discovery/discovery.h"

#include "query/discovery/image.h"
#include "query/discovery/index_search.h"
#include "query/discovery/stand_in.h"
#include "schema/base/text.h"
#include "schema/system.h"

struct finder {
	const struct discovery *discovery;
	struct indexes *indexes;
	struct question *question;
	const char *module;	/* of -m, or NULL */
	struct bytes module_id; /* if that is the path of a .ko */
};

static const char *explain_absence(const struct finder *finder, const struct index_search *search)
{
	struct arena *arena = finder->indexes->arena;

	if (finder->discovery->release)
		return arena_printf(
			arena,
			"no index of %s is in %s; make one with: probedex-index --release %s",
			search->release,
			strings_join(arena, &search->places, ", ", search->places.count),
			search->release);
	if (finder->discovery->build_id)
		return arena_printf(
			arena,
			"no index of the build %s is in %s; make one with: probedex-index VMLINUX",
			bytes_hex(arena, search->kernel_id),
			strings_join(arena, &search->places, ", ", search->places.count));
	if (!search->kernel_id.size)
		return arena_printf(
			arena,
			"%s/sys/kernel/notes does not say which kernel is running, so its index cannot be found; give one with -i, made by: probedex-index -o INDEX VMLINUX",
			finder->discovery->kernel->root);
	return arena_printf(
		arena,
		"no index of the running kernel (%s, build id %s) is in %s; make one with: probedex-index",
		search->release, bytes_hex(arena, search->kernel_id),
		strings_join(arena, &search->places, ", ", search->places.count));
}

static bool is_useful(const struct finder *finder, struct store *kernel, struct store *modules)
{
	const struct discovery *discovery = finder->discovery;
	struct error ignored;

	/* Modules alone would answer "no such function" for all of the kernel's. */
	if (!kernel)
		return finder->module;

	/* A kernel that was named may have another release than the running one. */
	bool is_named = discovery->vmlinux || discovery->build_id;

	return !is_named || finder->module_id.size || stores_agree(kernel, modules, &ignored);
}

static bool has_loaded_build(const struct finder *finder, struct store *store)
{
	for (uint32_t i = 0;
	     i < store_build(store)->objects && store_ok(store, &(struct error){ 0 }); i++)
		if (kernel_has_loaded(finder->discovery->kernel, store_module(store, i),
				      finder->question->arena))
			return true;
	return false;
}

/* Of several indexes of a module, the first that was found wins, unless another's is loaded. */
static void put_loaded_first(const struct finder *finder, struct index_search *search)
{
	uint32_t placed = 0;

	for (uint32_t i = 0; search->modules.count > 1 && i < search->modules.count; i++) {
		struct store *store = search->modules.at[i];

		if (!has_loaded_build(finder, store))
			continue;
		for (uint32_t j = i; j > placed; j--)
			search->modules.at[j] = search->modules.at[j - 1];
		search->modules.at[placed++] = store;
	}
}

/* Every store that is found is taken over or closed, whatever fails. */
static bool add_found(const struct finder *finder, struct index_search search)
{
	struct question *question = finder->question;

	DEFER(index_search_end, &search);
	indexes_find(finder->discovery->kernel, &search, finder->indexes->arena);
	vec_each (reason, &search.refused)
		question_warn(question, "%s", *reason);

	if (search.has_rivals)
		return fail(question->error, ERROR_NO_INDEX,
			    "several builds of %s have an index; choose one with --build-id or -i",
			    search.release);

	struct store *kernel = search.kernel;

	search.kernel = NULL;

	bool ok = !kernel || indexes_add(finder->indexes, kernel, question->error);

	if (!kernel)
		finder->indexes->why_none = explain_absence(finder, &search);
	put_loaded_first(finder, &search);
	while (search.modules.count) {
		struct store *store = search.modules.at[--search.modules.count];

		if (ok && is_useful(finder, kernel, store))
			ok = indexes_add(finder->indexes, store, question->error);
		else
			store_close(store);
	}
	return ok;
}

/* The indexed module that has the name of -m's, or NULL. */
static const struct module *indexed_namesake(const struct finder *finder)
{
	struct arena *arena = finder->question->arena;

	return indexes_module(finder->indexes, module_name(arena, finder->module), arena);
}

static bool has_module_build(const struct finder *finder)
{
	const struct module *module = indexed_namesake(finder);

	return module && bytes_equal(module->object.build_id, finder->module_id);
}

/* Makes the search one for the kernel that the user has named, if any. */
static bool aim_search(const struct finder *finder, struct index_search *search)
{
	const struct discovery *discovery = finder->discovery;
	struct question *question = finder->question;
	struct arena *arena = finder->indexes->arena;

	if (discovery->release) {
		search->release = text_trimmed(arena, discovery->release);
		search->by_release = true;
		return (*search->release && !strchr(search->release, '/')) ||
		       fail(question->error, ERROR_USAGE,
			    "'%s' is no release; give what uname -r prints", discovery->release);
	}
	if (discovery->build_id) {
		search->kernel_id = bytes_of_hex(arena, text_trimmed(arena, discovery->build_id));
		search->release = "";
		return search->kernel_id.size ||
		       fail(question->error, ERROR_USAGE,
			    "'%s' is no build id; give its hexadecimal digits",
			    discovery->build_id);
	}
	if (discovery->vmlinux)
		search->kernel_id =
			image_build_id(discovery->vmlinux, question->arena, question->error);
	return !discovery->vmlinux || search->kernel_id.size;
}

/* Whether -m names one module, which has no index, or only one of another build than is loaded. */
static bool lacks_named_module(const struct finder *finder)
{
	struct error ignored;

	/* -m may be a list or a glob, for --export. */
	if (!finder->module || finder->module_id.size || strpbrk(finder->module, ",*?["))
		return false;

	const struct module *module = indexed_namesake(finder);

	return !module || (!is_vmlinux(module) &&
			   kernel_compare(finder->discovery->kernel, module,
					  finder->question->arena, &ignored) == MODULE_DIFFERS);
}

/* What the servers may have that is lacking. Its name is NULL if that is nothing. */
static struct fetch_request what_lacks(const struct finder *finder,
				       const struct index_search *search)
{
	const struct module *vmlinux = indexes_vmlinux(finder->indexes);
	struct arena *arena = finder->question->arena;

	if (!vmlinux && search->by_release)
		return (struct fetch_request){ FETCH_RELEASE, search->release };
	if (!vmlinux)
		return (struct fetch_request){ FETCH_BUILD,
					       search->kernel_id.size
						       ? bytes_hex(arena, search->kernel_id)
						       : NULL };

	return (struct fetch_request){
		FETCH_MODULES, lacks_named_module(finder) || finder->discovery->wants_modules
				       ? arena_strdup(arena, store_build(vmlinux->store)->release)
				       : NULL
	};
}

/* A miss is as if there were no server, but a wrong file ends the command. */
static bool fetch_what_lacks(const struct finder *finder, struct index_search search)
{
	const struct discovery *discovery = finder->discovery;
	struct question *question = finder->question;
	struct indexes *indexes = finder->indexes;
	struct fetch_request request = what_lacks(finder, &search);

	if (!request.name || (discovery->vmlinux && !indexes_vmlinux(indexes)))
		return true;
	if (!fetcher_has_servers(discovery->fetcher, discovery->kernel->root, question))
		return !discovery->wants_modules ||
		       fail(question->error, ERROR_NO_INDEX,
			    "no server is set; name one in PROBEDEX_URLS or " SERVERS_FILE);
	if (discovery->fetcher.fetch(discovery->fetcher.context, request, question)) {
		indexes_empty(indexes);
		return add_found(finder, search);
	}

	struct error cause = *question->error;

	if (request.kind != FETCH_MODULES) {
		indexes->why_none = arena_printf(indexes->arena, "%s; and %s", cause.message,
						 indexes->why_none);
		return cause.code != ERROR_BAD_INDEX;
	}

	/* The module that was asked for may have come, though another has not. */
	indexes_empty(indexes);
	if (!add_found(finder, search))
		return false;
	*question->error = cause;
	if (cause.code == ERROR_BAD_INDEX &&
	    (discovery->wants_modules || lacks_named_module(finder)))
		return false;
	if (discovery->wants_modules || cause.code == ERROR_BAD_INDEX)
		question_warn(question, "%s", cause.message);
	return true;
}

/* Finds the indexes of the running kernel or of -k's, and has those of -k and -m PATH built. */
static bool find_or_build(const struct finder *finder)
{
	const struct discovery *discovery = finder->discovery;
	struct question *question = finder->question;
	struct running running = system_running(discovery->kernel->root, question->arena);
	struct index_search search = { .kernel_id = running.build_id,
				       .release = running.release,
				       .module_id = finder->module_id,
				       .is_wary = discovery->is_wary };

	if (!aim_search(finder, &search) || !add_found(finder, search) ||
	    !fetch_what_lacks(finder, search))
		return false;

	bool lacks_kernel = discovery->vmlinux && !indexes_vmlinux(finder->indexes);
	bool lacks_module =
		finder->module_id.size && !discovery->paths.count && !has_module_build(finder);

	if (!lacks_kernel && !lacks_module)
		return true;
	indexes_empty(finder->indexes);
	return (!lacks_kernel ||
		discovery->build(discovery->vmlinux, discovery->context, question)) &&
	       (!lacks_module || discovery->build(finder->module, discovery->context, question)) &&
	       add_found(finder, search) &&
	       (!lacks_kernel || indexes_vmlinux(finder->indexes) ||
		fail(question->error, ERROR_NO_INDEX,
		     "the new index of %s cannot be used; name it with -i", discovery->vmlinux));
}

static bool add_named(const struct finder *finder)
{
	struct error *error = finder->question->error;

	vec_each (path, &finder->discovery->paths)
		if (!indexes_add(finder->indexes, store_open(*path, error), error))
			return false;
	return true;
}

/* With -k, the indexes of -i are either that kernel's or go with it. */
static bool open_all(const struct finder *finder)
{
	const struct discovery *discovery = finder->discovery;
	struct question *question = finder->question;

	if (!add_named(finder))
		return false;
	if (discovery->paths.count && !discovery->vmlinux)
		return true;

	const struct module *vmlinux = indexes_vmlinux(finder->indexes);

	if (vmlinux) {
		struct bytes id =
			image_build_id(discovery->vmlinux, question->arena, question->error);

		return id.size && (bytes_equal(id, vmlinux->object.build_id) ||
				   fail(question->error, ERROR_WRONG_KERNEL,
					"%s is of another build than %s; give one of them",
					store_path(vmlinux->store), discovery->vmlinux));
	}
	indexes_empty(finder->indexes);
	return find_or_build(finder) && add_named(finder);
}

bool indexes_discover(struct indexes *indexes, const struct discovery *discovery,
		      struct question *question)
{
	struct finder finder = { discovery, indexes, question, question->options.module, { 0 } };

	if (finder.module && ends_with(finder.module, ".ko"))
		finder.module_id = image_build_id(finder.module, question->arena, question->error);
	indexes->is_loaded = kernel_has_loaded;
	indexes->kernel = discovery->kernel;
	if (!open_all(&finder))
		return false;
	if (!indexes_vmlinux(indexes))
		kernel_stand_in(discovery->kernel, question->options.live, indexes, indexes->arena);
	return !finder.module_id.size || !indexed_namesake(&finder) || has_module_build(&finder) ||
	       fail(question->error, ERROR_WRONG_KERNEL,
		    "%s is another build than the module that was indexed; index it, and give that index with -i",
		    finder.module);
}

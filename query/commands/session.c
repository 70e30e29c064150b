/* Which indexes a command is answered from. */
#include "query/commands/commands.h"
#include "query/commands/programs.h"
#include "query/kernel/image.h"
#include "query/kernel/indexes.h"
#include "schema/base/text.h"
#include "schema/system.h"

static bool is_one_build(const struct store *first, const struct store *other, struct error *error)
{
	const struct build *a = store_build(first), *b = store_build(other);

	if (text_is(a->arch, b->arch) &&
	    (!*a->release || !*b->release || text_is(a->release, b->release)))
		return true;
	return fail(error, ERROR_WRONG_KERNEL,
		    "%s is of %s %s and %s is of %s %s; give indexes of one kernel",
		    store_path(first), a->release, a->arch, store_path(other), b->release, b->arch);
}

static bool add_store(struct query *query, struct store *store)
{
	store_vec *stores = &query->stores;

	if (!store)
		return false;
	vec_push(query->arena, stores, store);
	if (stores->count == 1)
		return true;
	if (!is_one_build(stores->at[0], store, query->error))
		return false;
	if (!is_vmlinux(store_module(store, 0)))
		return true;
	if (query_vmlinux(query))
		return fail(query->error, ERROR_USAGE, "%s and %s both hold a kernel; give one",
			    store_path(stores->at[0]), store_path(store));
	*vec_last(stores) = stores->at[0];
	stores->at[0] = store;
	return true;
}

static void explain_absence(struct session *session, const struct index_search *search)
{
	struct arena *arena = session->query.arena;
	const char *places = strings_join(arena, &search->places, ", ", search->places.count);

	session->why_no_index =
		search->kernel_id.size
			? arena_printf(arena,
				       "no index of the running kernel (%s, build id %s) is in %s; "
				       "make one with: probedex-index",
				       search->release, bytes_hex(arena, search->kernel_id), places)
			: arena_printf(arena,
				       "%s/sys/kernel/notes does not say which kernel is running, "
				       "so its index cannot be found; give one with -i, made by: "
				       "probedex-index -o INDEX VMLINUX",
				       session->kernel.root);
}

/* Every store that was found is the session's from here on, whatever fails. */
static bool add_found(struct session *session, struct index_search search)
{
	const struct options *options = session->options;
	struct query *query = &session->query;

	indexes_find(&session->kernel, &search, query->arena);
	vec_each (reason, &search.refused)
		query_warn(query, "%s", *reason);

	bool ok = !search.kernel || add_store(query, search.kernel);

	if (!search.kernel)
		explain_absence(session, &search);
	while (search.modules.count) {
		struct store *store = search.modules.at[--search.modules.count];
		struct error ignored;

		/* Modules alone would answer "no such function" for all of the kernel's. */
		if (!ok || (search.kernel ? options->vmlinux && !search.module_id.size &&
						    !is_one_build(search.kernel, store, &ignored)
					  : !options->query.module))
			store_close(store);
		else
			ok = add_store(query, store);
	}
	return ok;
}

static bool has_build(struct query *query, const char *path, struct bytes id)
{
	const struct module *module = query_module(query, module_name(query->arena, path));

	return module && bytes_equal(module->object.build_id, id);
}

/* Finds the indexes of the running kernel or of -k's, and has those of -k and -m PATH built. */
static bool find_indexes(struct session *session, struct bytes module_id)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	struct running running = system_running(session->kernel.root, query->arena);
	struct index_search search = { .kernel_id = running.build_id,
				       .release = running.release,
				       .module_id = module_id };

	if (options->vmlinux &&
	    !(search.kernel_id = image_build_id(options->vmlinux, query->arena, query->error)).size)
		return false;
	if (!add_found(session, search))
		return false;

	bool lacks_kernel = options->vmlinux && !query_vmlinux(query);
	bool lacks_module = module_id.size && !options->indexes.count &&
			    !has_build(query, options->query.module, module_id);

	if (!lacks_kernel && !lacks_module)
		return true;
	session_close(session);
	return (!lacks_kernel ||
		program_index(options->vmlinux, options->quiet, query->arena, query->error)) &&
	       (!lacks_module ||
		program_index(options->query.module, options->quiet, query->arena, query->error)) &&
	       add_found(session, search) &&
	       (!lacks_kernel || query_vmlinux(query) ||
		fail(query->error, ERROR_NO_INDEX,
		     "the new index of %s cannot be used; name it with -i", options->vmlinux));
}

static bool add_named(struct session *session)
{
	vec_each (path, &session->options->indexes)
		if (!add_store(&session->query, store_open(*path, session->query.error)))
			return false;
	return true;
}

/* With -k, those of -i are either that kernel's or go with it. */
static bool open_indexes(struct session *session, struct bytes module_id)
{
	const struct options *options = session->options;
	struct query *query = &session->query;

	if (!add_named(session))
		return false;
	if (options->indexes.count && !options->vmlinux)
		return true;
	if (query_vmlinux(query)) {
		struct bytes id = image_build_id(options->vmlinux, query->arena, query->error);

		return id.size && (bytes_equal(id, query_vmlinux(query)->object.build_id) ||
				   fail(query->error, ERROR_WRONG_KERNEL,
					"%s is of another build than %s; give one of them",
					store_path(query->stores.at[0]), options->vmlinux));
	}
	session_close(session);
	return find_indexes(session, module_id) && add_named(session);
}

bool session_open(struct session *session)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	const char *module = options->query.module;
	struct bytes module_id = module && ends_with(module, ".ko")
					 ? image_build_id(module, query->arena, query->error)
					 : (struct bytes){ 0 };

	query->capabilities = CAN_ALL;
	if (!open_indexes(session, module_id))
		return false;
	if (!query->stores.count)
		return true;
	query->arch = store_arch(query->stores.at[0]);
	query->capabilities = store_build(query->stores.at[0])->capabilities;
	if (module_id.size && query_module(query, module_name(query->arena, module)) &&
	    !has_build(query, module, module_id))
		return fail(query->error, ERROR_WRONG_KERNEL,
			    "%s is another build than the module that was indexed; index it, and "
			    "give that index with -i",
			    module);
	return true;
}

void session_close(struct session *session)
{
	vec_each (store, &session->query.stores)
		store_close(*store);
	session->query.stores.count = 0;
}

bool session_needs_index(struct session *session)
{
	return session->query.stores.count ||
	       fail(session->query.error, ERROR_NO_INDEX, "%s", session->why_no_index);
}

bool session_matches_modules(struct session *session)
{
	struct query *query = &session->query;

	vec_each (module, &query->involved) {
		enum module_state state =
			kernel_compare(&session->kernel, *module, query->arena, query->error);

		if (state == MODULE_DIFFERS)
			return false;
		if (state == MODULE_ABSENT)
			query_warn(query,
				   "%s; the probe takes effect when it is loaded, and is right "
				   "only for the build that was indexed",
				   query->error->message);
	}
	return true;
}

bool session_matches_kernel(struct session *session)
{
	struct query *query = &session->query;
	const struct module *vmlinux = query_vmlinux(query);

	return !vmlinux || kernel_compare(&session->kernel, vmlinux, query->arena, query->error) ==
				   MODULE_MATCHES;
}

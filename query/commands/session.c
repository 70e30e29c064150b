#include "query/commands/commands.h"
#include "schema/base/text.h"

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

static bool add_store(struct query *query, const char *path)
{
	struct store *store = store_open(path, query->error);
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
			    store_path(stores->at[0]), path);
	*vec_last(stores) = stores->at[0];
	stores->at[0] = store;
	return true;
}

bool session_open(struct session *session)
{
	struct query *query = &session->query;

	query->capabilities = CAN_ALL;
	vec_each (path, &session->options->indexes)
		if (!add_store(query, *path))
			return false;
	if (query->stores.count) {
		query->arch = store_arch(query->stores.at[0]);
		query->capabilities = store_build(query->stores.at[0])->capabilities;
	}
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
	return session->query.stores.count || fail(session->query.error, ERROR_NO_INDEX,
						   "this needs an index; give one with -i, made "
						   "by: probedex-index -o INDEX VMLINUX");
}

bool session_matches_kernel(struct session *session)
{
	struct query *query = &session->query;
	const struct module *vmlinux = query_vmlinux(query);

	return !vmlinux || kernel_compare(&session->kernel, vmlinux, query->arena, query->error) ==
				   MODULE_MATCHES;
}

void session_report(struct session *session, const char *context)
{
	struct query *query = &session->query;

	if (session->options->verbose)
		vec_each (note, &query->notes)
			print_line(stderr, "probedex: %s%s", context, *note);
	if (!session->options->quiet)
		vec_each (warning, &query->warnings)
			print_line(stderr, "probedex: %swarning: %s", context, *warning);
	query->notes = query->warnings = (string_vec){ 0 };
}

int report_error(const struct error *error, const char *context)
{
	print_line(stderr, "probedex: %s%s%s", context, error->message,
		   error->code == ERROR_USAGE ? "; see probedex --help" : "");
	switch (error->code) {
	case ERROR_USAGE:
	case ERROR_SYNTAX:
		return 2;
	case ERROR_NO_INDEX:
	case ERROR_BAD_INDEX:
	case ERROR_WRONG_KERNEL:
		return 3;
	case ERROR_KERNEL:
		return 4;
	default:
		return 1;
	}
}

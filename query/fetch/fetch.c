#include "query/fetch/fetch.h"

#include <sys/stat.h>

#include "query/discovery/index_search.h"
#include "query/fetch/misses.h"
#include "query/fetch/tree.h"
#include "schema/base/file.h"
#include "schema/base/partial.h"
#include "schema/base/text.h"
#include "schema/system.h"

enum { MOST_MODULES = 256, MAX_RECEIPT_SIZE = 256 };

struct job {
	struct arena *arena;
	struct kernel host;
	const char *directory;
	struct trees trees;
	string_vec *warnings;
	bool is_explicit; /* it is --fetch */
};

/* One line of a release's list: "vmlinux ID" or "MODULE ID". */
struct listed {
	const char *name, *build_id;
};

typedef VEC(struct listed) listing;

/* What an index must be. */
struct expectation {
	struct listed object;
	const char *release; /* or NULL for any */
	const char *path;    /* of the file to judge */
};

static bool has_object(struct store *store, struct listed object, struct arena *arena)
{
	struct name name = store_name(store, object.name, arena);

	vec_each (ref, &name.refs[NAMED_OBJECT])
		if (text_is(bytes_hex(arena,
				      store_module(store, ref_object(*ref))->object.build_id),
			    object.build_id))
			return true;
	return false;
}

static bool is_expected(const struct expectation *expected, struct error *error)
{
	struct store *store = store_open(expected->path, error);
	DEFER(store_release, &store);
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	if (!store)
		return fail(error, ERROR_BAD_INDEX, "%s", error->message);
	if (!is_vmlinux(store_module(store, 0)) && text_is(expected->object.name, "vmlinux"))
		return fail(error, ERROR_BAD_INDEX,
			    "it is the index of a module, and of no kernel");
	if (!has_object(store, expected->object, &arena) ||
	    is_vmlinux(store_module(store, 0)) != text_is(expected->object.name, "vmlinux"))
		return fail(error, ERROR_BAD_INDEX, "it is the index of another build");
	return !expected->release || text_is(store_build(store)->release, expected->release) ||
	       fail(error, ERROR_BAD_INDEX, "it is the index of another release");
}

static bool accepts_index(const struct entry *entry, struct error *error)
{
	return is_expected(entry->context, error);
}

static const char *receipt_of(const char *path, struct arena *arena)
{
	return arena_printf(arena, "%.*s.fetched", (int)(strlen(path) - strlen(".db")), path);
}

/* What tells a file from one that probedex-index has put in its place. */
static const char *stamp_of(const char *path, struct arena *arena)
{
	struct stat status = { 0 };

	stat(path, &status);
	return arena_printf(arena, "%jd %jd.%ld ", (intmax_t)status.st_size,
			    (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/* The name that a kept index has in its tree, or NULL if it was not fetched. */
static const char *origin_of(const char *path, struct arena *arena)
{
	const char *stamp = stamp_of(path, arena);
	const char *receipt =
		(const char *)file_read(receipt_of(path, arena), MAX_RECEIPT_SIZE, arena).at;

	return receipt && starts_with(receipt, stamp) ? receipt + strlen(stamp) : NULL;
}

/* Without a receipt, the index is only not brought up to date. */
static void note_origin(const char *path, const char *origin, struct arena *arena)
{
	FILE *receipt = fopen(receipt_of(path, arena), "we");

	if (receipt) {
		fputs(arena_join(arena, stamp_of(path, arena), origin), receipt);
		fclose(receipt);
	}
}

/* Whoever had the lock before may have fetched it. Only --fetch looks for a later index. */
static bool fetch_index(struct job *job, struct expectation expected, struct error *error)
{
	struct partial partial = PARTIAL_CLOSED;
	DEFER(partial_end, &partial);
	const char *path = expected.path;

	if (!partial_begin(&partial, path, PARTIAL_WAITS, error))
		return false;

	bool is_there = is_expected(&expected, error);
	const char *origin = is_there ? origin_of(path, job->arena) : NULL;

	if (is_there && !(origin && job->is_explicit))
		return true;
	expected.path = partial.partial_path;

	struct entry entry = { "build", expected.object.build_id, partial.fd,
			       origin,	.accepts = accepts_index, .context = &expected };

	if (trees_get(&job->trees, &entry, error)) {
		if (entry.file == origin)
			return true;
		if (!partial_commit(&partial, error))
			return false;
		note_origin(path, entry.file, job->arena);
		return true;
	}
	return error->code == ERROR_OUTPUT
		       ? fail(error, ERROR_OUTPUT, "cannot write %s: %s; make room there", path,
			      error->message)
		       : false;
}

static const char *path_of_kernel(const struct job *job, const char *build_id)
{
	return arena_printf(job->arena, "%s/%s.db", job->directory, build_id);
}

static bool fetch_kernel(struct job *job, const char *build_id, const char *release,
			 struct error *error)
{
	return fetch_index(job,
			   (struct expectation){ { "vmlinux", build_id },
						 release,
						 path_of_kernel(job, build_id) },
			   error);
}

static void add_listed(struct job *job, struct listed listed, listing *list)
{
	uint32_t kept = 0;

	vec_each (other, list)
		if (!text_is(other->build_id, listed.build_id))
			list->at[kept++] = *other;
	list->count = kept;
	vec_push(job->arena, list, listed);
}

/*
 * The last line of a module wins, so the first server's come last. A line that is not understood is
 * for a later probedex.
 */
static bool get_listing(struct job *job, const char *release, listing *list, struct error *error)
{
	struct entry entry = { "release", release, .fd = -1 };

	*list = (listing){ 0 };
	if (!is_entry_name(release))
		return fail(error, ERROR_NO_INDEX, "no server can have a release with that name");
	if (!trees_get(&job->trees, &entry, error))
		return false;
	while (entry.lists.count) {
		string_vec lines = text_split_lines(
			arena_strdup(job->arena, entry.lists.at[--entry.lists.count]), job->arena);

		vec_each (line, &lines) {
			string_vec words = setting_words(*line, job->arena);

			if (words.count == 2 && is_entry_name(words.at[0]) &&
			    is_build_id(words.at[1]))
				add_listed(job, (struct listed){ words.at[0], words.at[1] }, list);
		}
	}
	return true;
}

/* NULL unless the running kernel is of that release, and has the module loaded. */
static const char *loaded_build(const struct job *job, const char *release, const char *module)
{
	if (!text_is(system_running(job->host.root, job->arena).release, release))
		return NULL;

	struct bytes id = system_build_id(arena_printf(job->arena,
						       "%s/sys/module/%s/notes/.note.gnu.build-id",
						       job->host.root, module),
					  job->arena);

	return id.size ? bytes_hex(job->arena, id) : NULL;
}

/* A module's wanted build is the one that is loaded, or else the one published last. */
static bool is_wanted(const struct job *job, const char *release, const listing *list,
		      const struct listed *module)
{
	const char *loaded = loaded_build(job, release, module->name);

	if (loaded)
		return text_is(loaded, module->build_id);
	for (const struct listed *later = module + 1; later <= vec_last(list); later++)
		if (text_is(later->name, module->name))
			return false;
	return true;
}

static bool has_already(const struct index_search *local, struct listed module, struct arena *arena)
{
	vec_each (store, &local->modules)
		if (has_object(*store, module, arena))
			return true;
	return false;
}

/* One index may have several of the modules, so the directory is searched anew for each. */
static bool fetch_module(struct job *job, const char *release, struct listed module,
			 struct error *error)
{
	struct index_search local = { .release = release };
	DEFER(index_search_end, &local);

	indexes_find(&job->host, &local, job->arena);

	/* This name comes before the one that probedex-index would give, and so wins. */
	return has_already(&local, module, job->arena) ||
	       fetch_index(
		       job,
		       (struct expectation){ module, release,
					     arena_printf(job->arena, "%s/%s+fetched@%s.db",
							  job->directory, module.name, release) },
		       error);
}

/* A module that fails does not keep the others away. The error is that of a wrong file, if any. */
static bool fetch_modules(struct job *job, const char *release, const listing *list,
			  struct error *error)
{
	uint32_t count = 0;
	bool ok = true;

	vec_each (module, list) {
		struct error own;

		if (text_is(module->name, "vmlinux") || !is_wanted(job, release, list, module))
			continue;
		if (++count > MOST_MODULES)
			return fail(
				error, ERROR_NO_INDEX,
				"the servers list more than %d modules for %s; publish them in one index with the kernel",
				MOST_MODULES, release);
		if (fetch_module(job, release, *module, &own))
			continue;
		if (ok || error->code != ERROR_BAD_INDEX)
			error_set(error, own.code, "the module %s: %s", module->name, own.message);
		ok = false;
	}
	return ok;
}

/* The kernel's index is of use without them, so only --fetch fails for a wrong one. */
static bool add_modules(struct job *job, const char *release, const listing *list,
			struct error *error)
{
	if (fetch_modules(job, release, list, error))
		return true;
	if (job->is_explicit && error->code == ERROR_BAD_INDEX)
		return false;
	vec_push(job->arena, job->warnings, arena_strdup(job->arena, error->message));
	return true;
}

static bool update_kernels(struct job *job, const char *release, const listing *list,
			   struct error *error)
{
	vec_each (listed, list)
		if (text_is(listed->name, "vmlinux") &&
		    origin_of(path_of_kernel(job, listed->build_id), job->arena) &&
		    !fetch_kernel(job, listed->build_id, release, error))
			return false;
	return true;
}

static bool fetch_by_build(struct job *job, const char *build_id, struct error *error)
{
	if (!is_build_id(build_id))
		return fail(error, ERROR_NO_INDEX, "no server can have a build with that id");
	if (!fetch_kernel(job, build_id, NULL, error))
		return false;

	struct store *store = store_open(path_of_kernel(job, build_id), error);
	DEFER(store_release, &store);
	listing list;

	if (store && get_listing(job, store_build(store)->release, &list, error))
		return add_modules(job, store_build(store)->release, &list, error);
	return store;
}

static bool fetch_by_release(struct job *job, const char *release, struct error *error)
{
	string_vec builds = { 0 };
	listing list;

	if (!get_listing(job, release, &list, error))
		return false;
	vec_each (listed, &list)
		if (text_is(listed->name, "vmlinux"))
			vec_push(job->arena, &builds, listed->build_id);
	if (!builds.count)
		return fail(error, ERROR_NO_INDEX, "the servers have only modules of %s", release);
	if (builds.count > 1)
		return fail(error, ERROR_NO_INDEX,
			    "the servers have several builds of %s; choose one with --build-id: %s",
			    release, strings_join(job->arena, &builds, ", ", 8));
	return fetch_kernel(job, builds.at[0], release, error) &&
	       add_modules(job, release, &list, error);
}

static bool carry_out(struct job *job, struct fetch_request request, struct error *error)
{
	listing list;

	if (request.kind == FETCH_BUILD)
		return fetch_by_build(job, request.name, error);
	if (request.kind == FETCH_RELEASE)
		return fetch_by_release(job, request.name, error);
	return get_listing(job, request.name, &list, error) &&
	       (!job->is_explicit || update_kernels(job, request.name, &list, error)) &&
	       fetch_modules(job, request.name, &list, error);
}

static bool prepare(struct job *job, struct error *error)
{
	string_vec urls = servers_configured(job->host.root, job->arena, job->warnings);

	vec_each (url, &urls)
		vec_push(job->arena, &job->trees.servers, (struct server){ .url = *url });
	job->trees.keys = keys_trusted(job->host.root, job->arena, job->warnings);
	if (!job->trees.keys.count)
		return fail(
			error, ERROR_BAD_INDEX,
			"no key is trusted, so no server's index can be used; put the publisher's in " KEYS_DIRECTORY
			" or PROBEDEX_KEYS");
	job->directory = system_own_indexes(job->arena);
	if (!job->directory)
		return fail(error, ERROR_OUTPUT,
			    "HOME is not set, so there is no place to keep an index");
	return directory_make(job->directory, job->arena) ||
	       fail(error, ERROR_OUTPUT, "cannot create %s: %m", job->directory);
}

static struct bytes question_of(const struct job *job, struct fetch_request request)
{
	struct buffer question = { .arena = job->arena };

	put_uint(&question, request.kind);
	put_text(&question, request.name);
	vec_each (server, &job->trees.servers)
		put_text(&question, server->url);
	vec_each (key, &job->trees.keys)
		put_raw(&question, key, sizeof(*key));
	return buffer_bytes(&question);
}

bool fetch(const struct fetch_options *options, struct arena *arena, string_vec *warnings,
	   struct error *error)
{
	struct job job = { .arena = arena,
			   .host.root = system_root(),
			   .trees = { .arena = arena,
				      .curl = downloads_begin(error),
				      .meter = meter_begin(options->shows_progress) },
			   .warnings = warnings,
			   .is_explicit = options->is_explicit };
	DEFER(curl_easy_cleanup, job.trees.curl);

	if (!job.trees.curl || !prepare(&job, error))
		return false;

	struct bytes question = question_of(&job, options->request);

	if (!options->is_explicit && miss_recall(job.directory, question, arena, error))
		return false;
	if (!carry_out(&job, options->request, error)) {
		if (error->code != ERROR_OUTPUT)
			miss_remember(job.directory, question, arena, error);
		return false;
	}

	/* Whoever asked for modules may want one that is not published, and ask again. */
	if (options->request.kind == FETCH_MODULES) {
		error_set(error, ERROR_NO_INDEX, "the servers have no more modules of %s",
			  options->request.name);
		miss_remember(job.directory, question, arena, error);
	}
	return true;
}

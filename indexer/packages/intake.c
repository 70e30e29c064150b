#include "indexer/packages/intake.h"

#include <fnmatch.h>
#include <glib.h>

#include "indexer/packages/package.h"
#include "schema/base/text.h"

static bool matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}

/* A build tree may be given for its headers, and they are a small part of it. */
static bool is_for_headers(void *unused, const char *name)
{
	static const char *const patterns[] = { "*.h",	       "*Makefile", "*source", "*.config",
						"*/auto.conf", "*/build",   NULL };

	(void)unused;
	return matches_any(name, patterns);
}

static bool unpack_headers(struct indexing_options *options, struct scratch *scratch,
			   struct arena *arena, struct error *error)
{
	if (options->headers || !options->header_packages.count)
		return true;

	/* Debian's two halves must lie side by side. */
	options->headers = scratch_directory(scratch, "headers", arena, error);
	vec_each (package, &options->header_packages)
		if (!options->headers ||
		    !scratch_unpack(*package, options->headers, is_for_headers, NULL, error))
			return false;
	return true;
}

bool intake_sort(struct indexing_options *options, struct scratch *scratch, struct arena *arena,
		 struct error *error)
{
	static const char *const of_headers[] = { "linux-headers-*", "linux-*-headers-*",
						  "linux-kbuild-*", "kernel*-devel*", NULL };
	static const char *const of_source[] = { "linux-source*", "kernel-source*",
						 "kernel*-debuginfo-common*", NULL };
	string_vec given = options->paths;

	options->paths = (string_vec){ 0 };
	vec_each (path, &given) {
		const char *name = package_name(*path, arena);

		if (matches_any(name, of_headers)) {
			vec_push(arena, &options->header_packages, *path);
			continue;
		}
		if (matches_any(name, of_source)) {
			if (options->source_trees.count && !options->statements_only)
				return fail(
					error, ERROR_USAGE,
					"give either --embed-source or the source package, and not both");
			options->statements_only = true;
			vec_push(arena, &options->source_trees, *path);
		}

		/* Fedora's source comes with some debug files. */
		if (!matches_any(name, of_source) || strstr(name, "debuginfo"))
			vec_push(arena, &options->paths, *path);
	}
	if (given.count && !options->paths.count)
		return fail(error, ERROR_USAGE,
			    "give the kernel's debug package too, beside its headers or source");
	return unpack_headers(options, scratch, arena, error);
}

static bool is_for_debugging(void *unused, const char *name)
{
	static const char *const others[] = { "usr/src/debug/*", "usr/share/*", "*.o", "*.a", "*.c",
					      "*.cmd",		 NULL };

	(void)unused;
	return !matches_any(name, others);
}

bool intake_unpack_debug(string_vec *paths, struct scratch *scratch, struct arena *arena,
			 struct error *error)
{
	vec_each (path, paths) {
		if (!package_kind(*path))
			continue;

		const char *directory = scratch_directory(
			scratch, arena_printf(arena, "%td/%s", path - paths->at, path_base(*path)),
			arena, error);

		if (!directory || !scratch_unpack(*path, directory, is_for_debugging, NULL, error))
			return false;
		*path = directory;
	}
	return true;
}

/* The top of the tree is the directory below which most of the wanted files are found. */
struct tree_search {
	struct arena *arena;
	GHashTable *wanted, *counts;
	const char *top;
	uint32_t most;
};

static bool is_wanted_source(void *context, const char *name)
{
	struct tree_search *search = context;
	bool is_wanted = false;

	for (const char *rest = name; rest;
	     rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
		if (!g_hash_table_contains(search->wanted, rest))
			continue;

		char *top = arena_strndup(search->arena, name, (size_t)(rest - name));
		uint32_t count = GPOINTER_TO_UINT(g_hash_table_lookup(search->counts, top)) + 1;

		g_hash_table_insert(search->counts, top, GUINT_TO_POINTER(count));
		if (count > search->most) {
			search->most = count;
			search->top = top;
		}
		is_wanted = true;
	}
	return is_wanted;
}

bool intake_unpack_source(string_vec *trees, const string_vec *wanted, struct scratch *scratch,
			  struct arena *arena, struct error *error)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	vec_each (name, wanted)
		g_hash_table_add(names, (gpointer)*name);
	vec_each (tree, trees) {
		if (!package_kind(*tree))
			continue;

		g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
		struct tree_search search = { arena, names, counts, "", 0 };
		const char *directory = scratch_directory(
			scratch, arena_printf(arena, "source-%td", tree - trees->at), arena, error);

		if (!directory ||
		    !scratch_unpack(*tree, directory, is_wanted_source, &search, error))
			return false;
		*tree = arena_printf(arena, "%s/%s", directory, search.top);
	}
	return true;
}

#include "query/discovery/index_search.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"
#include "schema/system.h"

struct finder {
	struct index_search *search;
	struct arena *arena;
	const char *id; /* the kernel's, in hexadecimal */
};

/* Many systems give each user a group of their own, with the same number, and let it write. */
static bool others_can_change(const struct stat *status)
{
	uid_t self = geteuid();
	mode_t open_to =
		self && status->st_gid == self && getegid() == self ? S_IWOTH : S_IWGRP | S_IWOTH;

	if (status->st_uid != 0 && status->st_uid != self)
		return true;

	/* In a sticky directory, only its owner can replace an entry. */
	return status->st_mode & open_to &&
	       !(S_ISDIR(status->st_mode) && status->st_mode & S_ISVTX);
}

const char *path_weak_link(const char *real_path, struct arena *arena)
{
	char *path = arena_strdup(arena, real_path);
	struct stat status;

	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
		if (lstat(path, &status) != 0 || others_can_change(&status))
			return path;
	return NULL;
}

static bool has_module(struct store *store, struct bytes id)
{
	struct error ignored;

	for (uint32_t i = 0;
	     id.size && i < store_build(store)->objects && store_ok(store, &ignored); i++)
		if (bytes_equal(store_module(store, i)->object.build_id, id))
			return true;
	return false;
}

static bool is_wanted(const struct index_search *search, struct store *store)
{
	const struct module *first = store_module(store, 0);

	if (is_vmlinux(first) && search->by_release)
		return !*search->release || text_is(store_build(store)->release, search->release);
	if (is_vmlinux(first))
		return !search->kernel && search->kernel_id.size &&
		       bytes_equal(first->object.build_id, search->kernel_id);
	vec_each (taken, &search->modules)
		if (text_is(store_path(*taken), store_path(store)))
			return false;
	return (*search->release && text_is(store_build(store)->release, search->release)) ||
	       has_module(store, search->module_id);
}

/* The path is judged before it is opened, and without links, so it cannot change in between. */
static void try_file(struct finder *finder, const char *path)
{
	struct index_search *search = finder->search;
	struct arena *arena = finder->arena;
	char real_path[PATH_MAX];
	struct error error;

	if (!realpath(path, real_path)) {
		check_errno_for_shortage();
		return;
	}

	const char *weak =
		geteuid() == 0 || search->is_wary ? path_weak_link(real_path, arena) : NULL;

	if (weak) {
		vec_push(
			arena, &search->refused,
			arena_printf(
				arena,
				"%s does not use %s, since other users can write %s; name it with -i if you trust it",
				geteuid() ? "an export" : "root", path,
				text_is(weak, real_path) ? "it" : weak));
		return;
	}

	struct store *store = store_open(arena_strdup(arena, real_path), &error);
	DEFER(store_release, &store);

	if (!store) {
		vec_push(arena, &search->refused, arena_strdup(arena, error.message));
		return;
	}
	if (!is_wanted(search, store))
		return;

	const struct module *first = store_module(store, 0);

	if (is_vmlinux(first) && search->kernel) {
		if (!bytes_equal(first->object.build_id,
				 store_module(search->kernel, 0)->object.build_id))
			search->has_rivals = true;
		return;
	}
	if (is_vmlinux(first))
		search->kernel = store;
	else
		vec_push(arena, &search->modules, store);
	store = NULL;
}

/* BUILD-ID.db and NAME@RELEASE.db tell whose they are without being opened. */
static bool may_be_wanted(const struct finder *finder, const char *name)
{
	const struct index_search *search = finder->search;

	if (!ends_with(name, ".db"))
		return false;

	const char *stem = arena_strndup(finder->arena, name, strlen(name) - strlen(".db"));
	const char *at = strchr(stem, '@');

	if (strlen(stem) >= 16 && !stem[strspn(stem, HEX_DIGITS)])
		return search->by_release || (!search->kernel && text_is(stem, finder->id));
	return !at || search->module_id.size || text_is(at + 1, search->release);
}

struct listing {
	struct dirent **entries;
	int count;
};

static void listing_free(struct listing *listing)
{
	while (listing->count > 0)
		free(listing->entries[--listing->count]);
	free((void *)listing->entries);
}

static void try_place(struct finder *finder, const char *path)
{
	struct listing listing = { 0 };
	DEFER(listing_free, &listing);

	listing.count = scandir(path, &listing.entries, NULL, alphasort);
	if (listing.count < 0) {
		check_errno_for_shortage();
		try_file(finder, path);
	}
	vec_push(finder->arena, &finder->search->places, path);
	for (int i = 0; i < listing.count; i++)
		if (may_be_wanted(finder, listing.entries[i]->d_name))
			try_file(finder, arena_printf(finder->arena, "%s/%s", path,
						      listing.entries[i]->d_name));
}

static void try_all_places(const struct kernel *kernel, struct index_search *search,
			   struct arena *arena)
{
	struct finder finder = { search, arena, bytes_hex(arena, search->kernel_id) };
	const char *listed = secure_getenv("PROBEDEX_PATH"), *cache = system_user_cache(arena);

	for (char *rest = arena_strdup(arena, listed ? listed : ""), *path;
	     (path = strsep(&rest, ":"));)
		if (*path)
			try_place(&finder, path);
	if (*search->release) {
		const char *stem = arena_printf(arena, "%s/lib/modules/%s/probedex", kernel->root,
						search->release);

		try_place(&finder, arena_printf(arena, "%s.db", stem));
		try_place(&finder, arena_printf(arena, "%s.d", stem));
	}
	try_place(&finder, arena_printf(arena, "%s" SYSTEM_INDEXES, kernel->root));
	if (cache)
		try_place(&finder, cache);
}

/* A build whose release is not known may have its index beside the modules of any. */
static void try_all_releases(const struct kernel *kernel, struct index_search *search,
			     struct arena *arena)
{
	struct finder finder = { search, arena, bytes_hex(arena, search->kernel_id) };
	const char *pattern = arena_printf(arena, "%s/lib/modules/*/probedex.db", kernel->root);
	string_vec paths = paths_matching(pattern, arena);

	vec_push(arena, &search->places, pattern);
	for (uint32_t i = 0; i < paths.count && !search->kernel; i++)
		try_file(&finder, paths.at[i]);
}

void indexes_find(const struct kernel *kernel, struct index_search *search, struct arena *arena)
{
	try_all_places(kernel, search, arena);
	if (*search->release || search->by_release || !search->kernel_id.size)
		return;
	if (!search->kernel)
		try_all_releases(kernel, search, arena);
	if (!search->kernel || strchr(store_build(search->kernel)->release, '/'))
		return;

	/* Now its modules can be found. */
	search->release = arena_strdup(arena, store_build(search->kernel)->release);
	search->places.count = search->refused.count = 0;
	try_all_places(kernel, search, arena);
}

void index_search_end(struct index_search *search)
{
	store_release(&search->kernel);
	vec_each (store, &search->modules)
		store_close(*store);
}

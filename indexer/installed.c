#include "indexer/installed.h"

#include <elfutils/debuginfod.h>
#include <glib.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"
#include "schema/system.h"

struct hunt {
	struct arena *arena;
	const char *root;
	struct running kernel; /* without a build id, any of the release will do */
	string_vec *paths;
	string_vec tried;
};

static const char *path_for(const struct hunt *hunt, const char *before, const char *after)
{
	return arena_printf(hunt->arena, "%s%s%s%s", hunt->root, before, hunt->kernel.release,
			    after);
}

static bool try_vmlinux(struct hunt *hunt, const char *path)
{
	struct survey survey;
	struct error ignored;
	const char *flaw = NULL;

	if (!survey_file(path, hunt->arena, &survey, &ignored))
		flaw = access(path, F_OK) == 0 ? " (unreadable)" : "";
	else if (hunt->kernel.build_id.size && !bytes_equal(survey.build_id, hunt->kernel.build_id))
		flaw = " (of another build)";
	else if (!survey.dwarf_size)
		flaw = " (without DWARF)";

	if (flaw)
		vec_push(hunt->arena, &hunt->tried, arena_printf(hunt->arena, "%s%s", path, flaw));
	else
		vec_push(hunt->arena, hunt->paths, path);
	return !flaw;
}

/* Only the compressed files that exist are worth a mention. */
static bool try_packed_too(struct hunt *hunt, const char *plain)
{
	for (const char *const *ending = packed_endings; *ending; ending++) {
		const char *path = arena_join(hunt->arena, plain, *ending);

		if ((!**ending || access(path, F_OK) == 0) && try_vmlinux(hunt, path))
			return true;
	}
	return false;
}

static bool add_directory(struct hunt *hunt, const char *path)
{
	bool exists = g_file_test(path, G_FILE_TEST_IS_DIR);

	if (exists)
		vec_push(hunt->arena, hunt->paths, path);
	return exists;
}

static bool find_on_disk(struct hunt *hunt)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux.debug" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *id = bytes_hex(hunt->arena, hunt->kernel.build_id);
	bool found = false;

	for (size_t i = 0; !found && i < COUNT_OF(places); i++)
		found = try_packed_too(hunt, path_for(hunt, places[i][0], places[i][1]));
	if (!found &&
	    (!*id || !try_vmlinux(hunt, arena_printf(hunt->arena,
						     "%s/usr/lib/debug/.build-id/%.2s/%s.debug",
						     hunt->root, id, id + 2))))
		return false;

	/* Modules from elsewhere, which may share a name with the kernel's, are in other
	 * directories. */
	if (ends_with(*vec_last(hunt->paths), "/build/vmlinux"))
		add_directory(hunt, path_for(hunt, "/lib/modules/", "/build"));
	else if (!add_directory(hunt, path_for(hunt, "/usr/lib/debug/lib/modules/", "/kernel")))
		add_directory(hunt, path_for(hunt, "/usr/lib/debug/usr/lib/modules/", "/kernel"));
	return true;
}

/* A debug file may lack the code, and a module's may lack even its name. */
static bool download(struct hunt *hunt, debuginfod_client *client, struct bytes id)
{
	g_autofree char *debug = NULL;
	g_autofree char *image = NULL;
	struct survey survey;
	struct error ignored;
	int fd = id.size ? debuginfod_find_debuginfo(client, id.at, (int)id.size, &debug) : -1;

	if (fd < 0)
		return false;
	close(fd);
	vec_push(hunt->arena, hunt->paths, arena_strdup(hunt->arena, debug));

	bool readable = survey_file(debug, hunt->arena, &survey, &ignored);
	bool named = readable && *survey.name;

	if (named && survey.has_code)
		return true;
	fd = debuginfod_find_executable(client, id.at, (int)id.size, &image);
	if (fd >= 0) {
		close(fd);
		vec_push(hunt->arena, hunt->paths, arena_strdup(hunt->arena, image));
	} else if (!named && hunt->paths->count > 1) {
		hunt->paths->count--;
	}
	return true;
}

/* Only the loaded modules tell their build ids. */
static bool find_on_servers(struct hunt *hunt)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!urls || !*urls || !hunt->kernel.build_id.size)
		return false;

	debuginfod_client *client = debuginfod_begin();
	bool found = client && download(hunt, client, hunt->kernel.build_id);
	string_vec notes = { 0 };

	if (found)
		notes = paths_matching(arena_join(hunt->arena, hunt->root,
						  "/sys/module/*/notes/.note.gnu.build-id"),
				       hunt->arena);
	vec_each (note, &notes)
		download(hunt, client, system_build_id(*note, hunt->arena));
	if (client)
		debuginfod_end(client);
	vec_push(hunt->arena, &hunt->tried, urls);
	return found;
}

static const char *server_advice(void)
{
	if (getenv("SUDO_USER") && !getenv(DEBUGINFOD_URLS_ENV_VAR))
		return ", use debuginfod (sudo drops " DEBUGINFOD_URLS_ENV_VAR
		       " unless given --preserve-env=" DEBUGINFOD_URLS_ENV_VAR ")";
	return ", set " DEBUGINFOD_URLS_ENV_VAR;
}

bool installed_paths(const char *release, struct arena *arena, string_vec *paths,
		     struct error *error)
{
	struct hunt hunt = { .arena = arena, .root = system_root(), .paths = paths };

	hunt.kernel =
		release ? (struct running){ .release = release } : system_running(hunt.root, arena);
	if (!release && (!hunt.kernel.build_id.size || !*hunt.kernel.release))
		return fail(
			error, ERROR_INPUT,
			"%s/sys and %s/proc do not say which kernel is running; mount them, or give vmlinux or a directory that holds it",
			hunt.root, hunt.root);
	if (!find_on_disk(&hunt) && !find_on_servers(&hunt))
		return fail(
			error, ERROR_INPUT,
			"no debug files for %s; install its debug package (linux-image-%s-dbg on Debian, linux-image-%s-dbgsym on Ubuntu, or kernel-debuginfo)%s or give their path. Looked in: %s",
			hunt.kernel.release, hunt.kernel.release, hunt.kernel.release,
			release ? "" : server_advice(),
			strings_join(arena, &hunt.tried, ", ", hunt.tried.count));
	add_directory(&hunt, path_for(&hunt, "/lib/modules/", "/kernel"));
	return true;
}

const char *installed_output(const struct inputs *inputs, struct arena *arena, struct error *error)
{
	const struct survey *first = inputs->objects.at->image;
	const char *directory = system_own_indexes(arena);

	if (first->module ? !first->release : !first->build_id.size)
		error_set(error, ERROR_INPUT,
			  "%s has no %s, by which probedex would find its index; name one with -o",
			  first->path, first->module ? "vermagic" : "build id");
	else if (!directory)
		error_set(error, ERROR_OUTPUT, "HOME is not set; give the file to write with -o");
	else if (g_mkdir_with_parents(directory, 0755) != 0)
		error_set(error, ERROR_OUTPUT,
			  "cannot create %s: %m; give the file to write with -o", directory);
	else if (first->module)
		return arena_printf(arena, "%s/%s@%s.db", directory, first->name,
				    path_base(first->release));
	else
		return arena_printf(arena, "%s/%s.db", directory,
				    bytes_hex(arena, first->build_id));
	return NULL;
}

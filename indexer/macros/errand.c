#include "indexer/macros/errand.h"

#include "indexer/macros/compiler.h"
#include "schema/system.h"

static void find_installed(const char *release, struct arena *arena, headers_vec *found)
{
	static const char *const places[][2] = {
		{ "/usr/src/linux-headers-", "" },
		{ "/usr/src/kernels/", "" },
		{ "/lib/modules/", "/build" },
	};
	const char *root = system_root();

	release = release ? release : system_running(root, arena).release;
	for (size_t i = 0; !found->count && i < COUNT_OF(places); i++)
		headers_at(
			arena_printf(arena, "%s%s%s%s", root, places[i][0], release, places[i][1]),
			arena, found);
}

bool macro_errand_plan(struct macro_errand *errand, const struct indexing_options *options,
		       const struct inputs *inputs, struct arena *arena, struct error *error)
{
	const struct survey *first = inputs->objects.at->image;
	g_autofree char *tree = g_path_get_dirname(first->path);

	errand->arch = first->arch;
	if (options->headers && !headers_below(options->headers, arena, &errand->found, error))
		return false;
	if (!errand->found.count && !first->module)
		headers_at(arena_strdup(arena, tree), arena, &errand->found);
	if (!errand->found.count && !options->paths.count)
		find_installed(options->release, arena, &errand->found);
	return !errand->found.count ||
	       compiler_find(errand->found.at, errand->arch, arena, &(string_vec){ 0 }, error);
}

/* NULL on failure. */
static void *read_macros(void *context)
{
	struct macro_errand *errand = context;

	return macros_read(errand->chosen, errand->arch, &errand->arena, &errand->table,
			   &errand->error)
		       ? errand
		       : NULL;
}

/* Some distributions keep a release's name for several builds, whose macros may differ. */
static bool check_build(const struct headers *headers, const char *banner, struct error *error)
{
	CLEANUP(arena_free) struct arena scratch;

	arena_init(&scratch);

	const char *version = headers_version(headers, &scratch);

	if (!version || !*banner || strstr(banner, version))
		return true;
	return fail(error, ERROR_INPUT,
		    "the headers in %s are of another build of this release (%s), so a macro may "
		    "differ; give --headers the kernel's own",
		    headers->generated, version);
}

bool macro_errand_start(struct macro_errand *errand, const char *release, const char *banner,
			struct error *error)
{
	if (!errand->found.count)
		return true;

	const struct headers *chosen = headers_choose(&errand->found, release, error);

	if (!chosen || !check_build(chosen, banner, error))
		return false;
	errand->chosen = chosen;
	arena_init_large(&errand->arena);
	errand->thread = g_thread_new("macros", read_macros, errand);
	return true;
}

bool macro_errand_wait(struct macro_errand *errand, struct error *error)
{
	if (!errand->thread || g_thread_join(g_steal_pointer(&errand->thread)))
		return true;
	*error = errand->error;
	return false;
}

void macro_errand_end(struct macro_errand *errand)
{
	macro_errand_wait(errand, &(struct error){ 0 });
	if (errand->chosen)
		arena_free(&errand->arena);
}

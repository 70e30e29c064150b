#include "indexer/macros/job.h"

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

bool macro_job_plan(struct macro_job *job, const struct indexing_options *options,
		    const struct inputs *inputs, struct arena *arena, struct error *error)
{
	const struct survey *first = inputs->objects.at->image;
	g_autofree char *tree = g_path_get_dirname(first->path);

	job->arch = first->arch;
	if (options->headers && !headers_below(options->headers, arena, &job->found, error))
		return false;
	if (!job->found.count && !first->module)
		headers_at(arena_strdup(arena, tree), arena, &job->found);
	if (!job->found.count && !options->paths.count)
		find_installed(options->release, arena, &job->found);
	return !job->found.count ||
	       compiler_find(job->found.at, job->arch, arena, &(string_vec){ 0 }, error);
}

/* NULL on failure. */
static void *read_macros(void *context)
{
	struct macro_job *job = context;

	return macros_read(job->chosen, job->arch, &job->arena, &job->table, &job->error) ? job
											  : NULL;
}

/* Some distributions keep a release's name for several builds, whose macros may differ. */
static bool check_build(const struct headers *headers, const char *banner, struct error *error)
{
	struct arena scratch;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);

	const char *version = headers_version(headers, &scratch);

	if (!version || !*banner || strstr(banner, version))
		return true;
	return fail(
		error, ERROR_INPUT,
		"the headers in %s are of another build of this release (%s), so a macro may differ; give --headers the kernel's own",
		headers->generated, version);
}

bool macro_job_start(struct macro_job *job, const char *release, const char *banner,
		     struct error *error)
{
	if (!job->found.count)
		return true;

	const struct headers *chosen = headers_choose(&job->found, release, error);

	if (!chosen || !check_build(chosen, banner, error))
		return false;
	job->chosen = chosen;
	arena_init_large(&job->arena);
	job->thread = g_thread_new("macros", read_macros, job);
	return true;
}

bool macro_job_wait(struct macro_job *job, struct error *error)
{
	if (!job->thread || g_thread_join(g_steal_pointer(&job->thread)))
		return true;
	*error = job->error;
	return false;
}

void macro_job_end(struct macro_job *job)
{
	macro_job_wait(job, &(struct error){ 0 });
	if (job->chosen)
		arena_free(&job->arena);
}

/*
 * Each object's DWARF is cut into parts, and each part is a job of four stages:
 *
 *	read	any thread	DWARF to records
 *	merge	in order	records get their numbers in the index
 *	pack	any thread	bodies are encoded and compressed
 *	store	in order	their blocks go into the file
 *
 * The other streams are complete only then, and are compressed and stored last.
 */
#include "indexer/indexing.h"

#include <pthread.h>

#include "indexer/code/kernel.h"
#include "indexer/inputs.h"
#include "indexer/pipeline.h"
#include "indexer/read/binary.h"
#include "indexer/write/database.h"
#include "schema/base/text.h"

/* Enough for a part's units to share most of their types; little enough to spread over cores. */
enum { PART_SIZE = 3 << 20 };
enum { BLOCKS_PER_JOB = 32 };

struct opening {
	const struct input *input;
	pthread_mutex_t lock;
	bool tried;
	struct binary *binary; /* NULL until it is tried, if that failed, and once it is closed */
	char *problem;
};

struct job {
	struct opening *opening;
	uint32_t part, parts;
	const struct plain_block *blocks; /* or, for the last streams, these */
	uint32_t block_count;
	struct batch *batch;
	packed_vec packed;
};

struct run {
	const struct indexing_options *options;
	struct arena arena;
	struct catalog catalog;
	struct database *database;
	VEC(struct opening) openings;
	VEC(struct job) jobs;
	string_vec without_dwarf, without_code;
};

static void warn(const struct run *run, const char *message)
{
	run->options->warn(run->options->listener, message);
}

static bool report_problem(const struct run *run, const char *problem, struct error *error)
{
	if (run->options->strict)
		return fail(error, ERROR_INPUT, "%s (without --strict the rest would be indexed)",
			    problem);
	warn(run, problem);
	return true;
}

static void find_barriers(const struct run *run, struct binary *binary)
{
	struct arena *arena;
	struct image *image = binary_image(binary, &arena);

	kernel_find_barriers(image, run->catalog.build.capabilities, arena);
}

/* The first job to need an object opens it. */
static struct binary *open_once(const struct run *run, struct opening *opening)
{
	struct error error;

	pthread_mutex_lock(&opening->lock);
	if (!opening->tried) {
		opening->tried = true;
		opening->binary = binary_open(opening->input, &error);
		if (opening->binary)
			find_barriers(run, opening->binary);
		else
			opening->problem = g_strdup(error.message);
	}
	pthread_mutex_unlock(&opening->lock);
	return opening->binary;
}

static void job_begin(struct job *job)
{
	job->batch = g_new0(struct batch, 1);
	arena_init(&job->batch->arena);
}

static void job_end(struct job *job)
{
	if (job->batch)
		arena_free(&job->batch->arena);
	g_clear_pointer(&job->batch, g_free);
}

static bool read_part(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];
	struct binary *binary = open_once(run, job->opening);

	(void)error;
	job_begin(job);
	if (binary)
		binary_read(binary, job->part, job->parts, job->batch);
	return true;
}

static bool merge_part(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];

	run->options->progress(run->options->listener, number, run->jobs.count);
	if (job->opening->problem)
		return job->part || report_problem(run, job->opening->problem, error);
	vec_each (problem, &job->batch->problems)
		if (!report_problem(run, *problem, error))
			return false;
	catalog_merge(&run->catalog, job->batch);
	return true;
}

static bool pack_part(void *context, uint32_t number, struct error *error)
{
	struct job *job = &((struct run *)context)->jobs.at[number];

	if (job->batch->last)
		g_clear_pointer(&job->opening->binary, binary_close);
	return batch_pack(job->batch, &job->packed, error);
}

static bool pack_blocks(void *context, uint32_t number, struct error *error)
{
	struct job *job = &((struct run *)context)->jobs.at[number];

	job_begin(job);
	return blocks_pack(job->blocks, job->block_count, &job->batch->arena, &job->packed, error);
}

static bool store(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];
	bool stored = database_add_blocks(run->database, &job->packed, error);

	job_end(job);
	return stored;
}

static void plan_parts(struct run *run, const struct inputs *inputs)
{
	vec_make(&run->arena, &run->openings, inputs->objects.count);
	vec_each (opening, &run->openings) {
		const struct input *input = &inputs->objects.at[opening - run->openings.at];
		uint32_t parts = (uint32_t)MIN(input->debug->dwarf_size / PART_SIZE, 1 << 16) + 1;

		opening->input = input;
		pthread_mutex_init(&opening->lock, NULL);
		for (uint32_t part = 0; part < parts; part++)
			vec_push(&run->arena, &run->jobs,
				 (struct job){ .opening = opening, .part = part, .parts = parts });
		if (!input->debug->dwarf_size)
			vec_push(&run->arena, &run->without_dwarf, input->image->name);
		if (!input->image->has_code && !input->image->module)
			vec_push(&run->arena, &run->without_code, input->image->path);
	}
}

static void plan_blocks(struct run *run)
{
	run->jobs.count = 0;
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		const struct stream_writer *writer = &run->catalog.streams[stream];

		for (uint32_t first = 0; first < writer->blocks.count; first += BLOCKS_PER_JOB)
			vec_push(&run->arena, &run->jobs,
				 (struct job){ .blocks = &writer->blocks.at[first],
					       .block_count = MIN(writer->blocks.count - first,
								  BLOCKS_PER_JOB) });
	}
}

static bool check_releases(struct run *run, struct error *error)
{
	struct build *build = &run->catalog.build;
	const char *witness = run->openings.at->input->image->path;

	vec_each (opening, &run->openings) {
		const struct survey *module = opening->input->image;

		if (module->release && !*build->release) {
			build->release = module->release;
			witness = module->path;
		}
		if (module->release && !text_is(module->release, build->release))
			return fail(error, ERROR_INPUT,
				    "two different kernels: %s is of %s and %s is of %s; give the "
				    "paths of only one build",
				    witness, build->release, module->path, module->release);
	}
	return true;
}

/* What the kernel can do decides every object's barriers, so vmlinux is opened first. */
static bool describe_build(struct run *run, struct error *error)
{
	struct opening *first = run->openings.at;
	struct build *build = &run->catalog.build;
	const struct image *vmlinux = NULL;
	struct arena *unused;

	if (!first->input->image->module) {
		first->tried = true;
		first->binary = binary_open(first->input, error);
		if (!first->binary)
			return false;
		vmlinux = binary_image(first->binary, &unused);
	}
	build->arch = first->input->image->arch->name;
	build->release = vmlinux ? kernel_release(vmlinux, &run->arena) : "";
	build->capabilities = kernel_capabilities(vmlinux);
	if (run->options->config &&
	    !kernel_apply_config(run->options->config, &build->capabilities, error))
		return false;
	if (vmlinux)
		find_barriers(run, first->binary);
	return check_releases(run, error);
}

static void warn_of_gaps(struct run *run)
{
	struct arena *arena = &run->arena;

	if (run->without_dwarf.count)
		warn(run, arena_printf(arena,
				       "no DWARF for %s, so only symbols were indexed; add the "
				       "debug files for lines and variables",
				       strings_join(arena, &run->without_dwarf, ", ", 8)));
	if (run->without_code.count)
		warn(run, arena_printf(arena,
				       "%s has no code or tables, so sites that the kernel refuses "
				       "are not known; add the stripped vmlinux",
				       run->without_code.at[0]));
	if (run->catalog.reduced_units)
		warn(run, arena_printf(arena,
				       "%llu of %u units have reduced debug information: functions "
				       "and lines, but no types or variables",
				       (unsigned long long)run->catalog.reduced_units,
				       run->catalog.units.count));
}

static bool build(struct run *run, struct indexing_summary *summary, struct error *error)
{
	const struct indexing_options *options = run->options;
	struct pipeline parts = { { { read_part, false },
				    { merge_part, true },
				    { pack_part, false },
				    { store, true } },
				  run,
				  0,
				  options->threads };
	struct pipeline blocks = {
		{ { pack_blocks, false }, { store, true } }, run, 0, options->threads
	};
	struct inputs inputs;

	if (!inputs_find(&options->paths, options->threads, &run->arena, &inputs, error))
		return false;
	vec_each (problem, &inputs.problems)
		if (!report_problem(run, *problem, error))
			return false;
	plan_parts(run, &inputs);
	parts.jobs = run->jobs.count;
	if (!(run->database = database_create(options->output, error)) ||
	    !describe_build(run, error) || !pipeline_run(&parts, error))
		return false;
	if (!run->catalog.objects.count)
		return fail(error, ERROR_INPUT, "nothing could be read, so no index was written");
	warn_of_gaps(run);

	catalog_finish(&run->catalog, options->threads);
	plan_blocks(run);
	blocks.jobs = run->jobs.count;
	return pipeline_run(&blocks, error) &&
	       database_publish(run->database, &run->catalog, &summary->size, error);
}

static void summarise(const struct run *run, struct indexing_summary *summary)
{
	const struct catalog *catalog = &run->catalog;

	g_strlcpy(summary->release, catalog->build.release, sizeof(summary->release));
	summary->arch = catalog->build.arch;
	summary->modules = catalog->objects.count - !run->openings.at->input->image->module;
	summary->types = catalog->types.count;
	summary->units = catalog->units.count;
	summary->bodies = catalog->bodies;
	summary->inline_instances = catalog->inline_instances;
}

bool index_build(const struct indexing_options *options, struct indexing_summary *summary,
		 struct error *error)
{
	struct run run = { .options = options };

	reading_init();
	arena_init(&run.arena);
	catalog_init(&run.catalog);

	bool built = build(&run, summary, error);

	if (built)
		summarise(&run, summary);
	vec_each (job, &run.jobs)
		job_end(job);
	vec_each (opening, &run.openings) {
		binary_close(opening->binary);
		pthread_mutex_destroy(&opening->lock);
		g_free(opening->problem);
	}
	database_close(run.database);
	catalog_free(&run.catalog);
	arena_free(&run.arena);
	return built;
}

/*
 * Each object's DWARF is cut into parts, and each part is a job of five stages:
 *
 *	read	any thread	DWARF to records
 *	types	in order	types get their numbers in the index
 *	merge	in order	so do the other records
 *	pack	any thread	bodies are encoded and compressed
 *	store	in order	their blocks go into the file
 *
 * The other streams are complete only then, and are compressed and stored last.
 */
#include "indexer/indexing.h"

#include <pthread.h>

#include "indexer/code/kernel.h"
#include "indexer/installed.h"
#include "indexer/macros/job.h"
#include "indexer/packages/feed.h"
#include "indexer/packages/intake.h"
#include "indexer/packages/package.h"
#include "indexer/pipeline.h"
#include "indexer/read/binary.h"
#include "indexer/write/database.h"
#include "indexer/write/macros.h"
#include "indexer/write/texts.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

/* Enough for a part's units to share most of their types; little enough to spread over cores. */
enum { PART_SIZE = 3 << 20 };
enum { BLOCKS_PER_JOB = 16 };

struct opening {
	const struct input *input;
	pthread_mutex_t lock;
	bool tried;
	struct binary *binary; /* NULL until it is tried, if that failed, and once it is closed */
	char *problem;
	uint32_t due; /* the job during which to open it, so that none has to wait */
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
	struct indexing_summary *summary;
	struct arena *arena;
	struct catalog catalog;
	struct kernel_traits traits;
	struct database *database;
	VEC(struct opening) openings;
	VEC(struct opening *) early; /* the large ones, by when they are due */
	VEC(struct job) jobs;
	string_vec without_dwarf;
	const char *banner;  /* "" without vmlinux */
	const char *witness; /* the file that the release is known from */
	struct macro_job macros;
	struct scratch *scratch;
	struct feed *feed; /* NULL unless the objects come from a package, a few at a time */
	bool is_unfit;	   /* that package must be unpacked after all */
	struct inputs all; /* the objects so far */
};

static enum stream source_stream(const struct indexing_options *options)
{
	return options->statements_only ? STREAM_STATEMENTS : STREAM_TEXTS;
}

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

static void read_kernel_tables(const struct run *run, struct binary *binary)
{
	struct arena *arena;
	struct image *image = binary_image(binary, &arena);

	kernel_find_nokprobe_ranges(image, run->traits, arena);
	kernel_find_tracepoints(image, arena);
}

/* The first job to need an object opens it. */
static void open_once(const struct run *run, struct opening *opening)
{
	struct error error;

	pthread_mutex_lock(&opening->lock);
	if (!opening->tried) {
		opening->tried = true;
		opening->binary = binary_open(opening->input, &error);
		if (opening->binary)
			read_kernel_tables(run, opening->binary);
		else
			opening->problem = g_strdup(error.message);
	}
	pthread_mutex_unlock(&opening->lock);
}

static void open_early(void *context, uint32_t prefetch)
{
	struct run *run = context;

	open_once(run, run->early.at[prefetch]);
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

	(void)error;
	open_once(run, job->opening);
	job_begin(job);
	if (job->opening->binary)
		binary_read(job->opening->binary, job->part, job->parts, job->batch);
	return true;
}

static bool merge_types(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];

	if (run->feed)
		run->options->progress(run->options->listener, feed_progress(run->feed), 100);
	else
		run->options->progress(run->options->listener, number, run->jobs.count);
	if (job->opening->problem)
		return job->part || report_problem(run, job->opening->problem, error);
	vec_each (problem, &job->batch->problems)
		if (!report_problem(run, *problem, error))
			return false;
	types_merge(&run->catalog.types, job->batch);
	return true;
}

static bool merge_part(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];

	(void)error;
	if (job->opening->problem)
		return true;
	if (job->batch->problems.count)
		job->batch->object->object.flags |= OBJECT_INCOMPLETE;
	catalog_merge(&run->catalog, job->batch);
	return true;
}

static bool pack_part(void *context, uint32_t number, struct error *error)
{
	const struct run *run = context;
	struct job *job = &run->jobs.at[number];

	if (job->batch->last)
		g_clear_pointer(&job->opening->binary, binary_close);
	return batch_pack(job->batch, run->options->best, &job->packed, error);
}

static bool pack_blocks(void *context, uint32_t number, struct error *error)
{
	const struct run *run = context;
	struct job *job = &run->jobs.at[number];

	job_begin(job);
	return blocks_pack(job->blocks, job->block_count, run->options->best, &job->batch->arena,
			   &job->packed, error);
}

static bool store(void *context, uint32_t number, struct error *error)
{
	struct run *run = context;
	struct job *job = &run->jobs.at[number];
	bool stored = database_add_blocks(run->database, &job->packed, error);

	vec_each (block, &job->packed)
		if (key_stream(block->key) == source_stream(run->options))
			run->summary->source_size += block->stored.size;

	job_end(job);
	return stored;
}

static int compare_dues(const void *a, const void *b)
{
	return ORDER((*(struct opening *const *)a)->due, (*(struct opening *const *)b)->due);
}

static void end_parts(struct run *run)
{
	vec_each (job, &run->jobs)
		job_end(job);
	vec_each (opening, &run->openings) {
		binary_close(opening->binary);
		pthread_mutex_destroy(&opening->lock);
		g_free(opening->problem);
	}
	run->jobs.count = run->openings.count = run->early.count = 0;
}

static void plan_parts(struct run *run, const struct inputs *inputs)
{
	vec_make(run->arena, &run->openings, inputs->objects.count);
	vec_each (opening, &run->openings) {
		const struct input *input = &inputs->objects.at[opening - run->openings.at];
		uint32_t parts = (uint32_t)MIN(input->debug->dwarf_size / PART_SIZE, 1 << 16) + 1;

		opening->input = input;
		pthread_mutex_init(&opening->lock, NULL);

		/* One thread opens a module in a third of the time that reading it takes. */
		uint64_t lead = (uint64_t)parts * (run->options->threads - 1) / 2;

		opening->due = run->jobs.count - (uint32_t)MIN(lead, run->jobs.count);
		if (parts > 1 && lead > run->options->threads && input->image->module)
			vec_push(run->arena, &run->early, opening);
		for (uint32_t part = 0; part < parts; part++)
			vec_push(run->arena, &run->jobs,
				 (struct job){ .opening = opening, .part = part, .parts = parts });
		if (!input->debug->dwarf_size)
			vec_push(run->arena, &run->without_dwarf, input->image->name);
	}
	vec_sort(&run->early, compare_dues);
}

static void plan_blocks(struct run *run)
{
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		const struct stream_writer *writer = &run->catalog.streams[stream];

		for (uint32_t first = 0; first < writer->blocks.count; first += BLOCKS_PER_JOB)
			vec_push(run->arena, &run->jobs,
				 (struct job){ .blocks = &writer->blocks.at[first],
					       .block_count = MIN(writer->blocks.count - first,
								  BLOCKS_PER_JOB) });
	}
}

static bool check_releases(struct run *run, struct error *error)
{
	struct build *build = &run->catalog.build;

	vec_each (opening, &run->openings) {
		const struct survey *module = opening->input->image;

		if (module->release && !*build->release) {
			build->release = module->release;
			run->witness = module->path;
		}
		if (module->release && !text_is(module->release, build->release))
			return fail(
				error, ERROR_INPUT,
				"two different kernels: %s is of %s and %s is of %s; give the paths of only one build",
				run->witness, build->release, module->path, module->release);
	}
	return true;
}

/* What the kernel can do decides where each object takes no probe, so vmlinux is opened first. */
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
	build->release = vmlinux ? kernel_release(vmlinux, run->arena) : "";
	run->banner = vmlinux ? arena_strdup(run->arena, kernel_banner(vmlinux)) : "";
	run->traits = kernel_traits(vmlinux);
	if (run->options->config &&
	    !kernel_apply_config(run->options->config, &run->traits.capabilities, error))
		return false;
	build->capabilities = run->traits.capabilities;
	if (vmlinux)
		read_kernel_tables(run, first->binary);
	run->witness = first->input->image->path;
	return true;
}

static bool report_gaps(struct run *run, struct error *error)
{
	struct arena *arena = run->arena;

	if (run->without_dwarf.count)
		warn(run,
		     arena_printf(
			     arena,
			     "no DWARF for %s, so only symbols were indexed; add the debug files for lines and variables",
			     strings_join(arena, &run->without_dwarf, ", ", 8)));
	/* clang describes no types either in the odd unit that uses none. */
	if (run->catalog.reduced_units * 100 > run->catalog.units)
		warn(run,
		     arena_printf(
			     arena,
			     "%llu of %u units have reduced debug information: functions and lines, but no types or variables",
			     (unsigned long long)run->catalog.reduced_units, run->catalog.units));
	return !run->catalog.untracked_units ||
	       report_problem(
		       run,
		       arena_printf(
			       arena,
			       "%u of %u units were compiled without variable tracking, so they give only parameters at a function's entry, statics and constants; build without CONFIG_DEBUG_INFO_REDUCED for the rest",
			       run->catalog.untracked_units, run->catalog.units),
		       error);
}

static bool report_different(struct run *run, const struct embedding *embedding, const char *option,
			     struct error *error)
{
	const string_vec *different = &embedding->different;

	if (!different->count)
		return true;

	const char *problem = arena_printf(
		run->arena,
		"source of another version than the one that was built cannot be embedded: %s (%s: %s); give %s the source of this build",
		strings_join(run->arena, different, ", ", 3), different->at[0],
		embedding->contradiction, option);

	if (different->count > embedding->files)
		return fail(error, ERROR_INPUT, "%s", problem);
	return report_problem(run, problem, error);
}

static bool report_absent(struct run *run, const struct embedding *embedding, const char *option,
			  struct error *error)
{
	const string_vec *absent = &embedding->absent;

	if (!absent->count)
		return true;
	if (!embedding->files)
		return fail(
			error, ERROR_INPUT,
			"%s has none of the source files, such as %s; give %s the top of the kernel's tree",
			run->options->source_trees.at[0], absent->at[0], option);
	return report_problem(
		run,
		arena_printf(
			run->arena,
			"cannot embed %s; for generated files, give the build directory to another %s",
			strings_join(run->arena, absent, ", ", 3), option),
		error);
}

static bool embed_source(struct run *run, struct error *error)
{
	const struct indexing_options *options = run->options;
	const char *option = options->statements_only ? "--embed-statements" : "--embed-source";

	if (!options->source_trees.count)
		return true;

	string_vec trees = options->source_trees,
		   wanted = texts_wanted(&run->catalog, source_stream(options), run->arena);

	vec_detach(run->arena, &trees);
	if (!intake_unpack_source(&trees, &wanted, run->scratch, run->arena, error))
		return false;

	struct embedding embedding =
		texts_embed(&run->catalog, &trees, source_stream(options), options->threads);

	run->summary->source_files = embedding.files;
	return report_different(run, &embedding, option, error) &&
	       report_absent(run, &embedding, option, error);
}

/* Headers that nobody asked for must not cost the index. */
static bool do_without_macros(struct run *run, struct error *error)
{
	run->macros.found.count = 0;
	if (!run->options->headers)
		warn(run, arena_join(run->arena, "no macros: ", error->message));
	return !run->options->headers;
}

static bool find_headers(struct run *run, const struct inputs *inputs, struct error *error)
{
	return macro_job_plan(&run->macros, run->options, inputs, run->arena, error) ||
	       do_without_macros(run, error);
}

static bool start_macros(struct run *run, struct error *error)
{
	return macro_job_start(&run->macros, run->catalog.build.release, run->banner, error) ||
	       do_without_macros(run, error);
}

static bool write_macros(struct run *run, struct error *error)
{
	if (!macro_job_wait(&run->macros, error))
		return do_without_macros(run, error);
	run->summary->macros = run->macros.table.macros.count;
	if (run->summary->macros)
		macros_write(&run->macros.table, &run->catalog.streams[STREAM_MACROS]);
	return true;
}

/* A hash of all that, with the indexer's version, decides the index's bytes. */
static const char *recipe_of(const struct run *run)
{
	const struct indexing_options *options = run->options;
	struct buffer recipe = { .arena = run->arena };
	XXH128_canonical_t hash;

	put_byte(&recipe, STREAM_END); /* so that an index without the latest stream is stale */
	put_byte(&recipe, options->strict | options->best << 1);
	put_byte(&recipe, options->source_trees.count ? source_stream(options) : 0);
	put_bytes(&recipe, options->config ? file_read(options->config, 1 << 24, run->arena)
					   : (struct bytes){ 0 });
	vec_each (headers, &run->macros.found)
		headers_identify(headers, &recipe);
	vec_each (input, &run->all.objects) {
		put_text(&recipe, input->debug->identity);
		put_byte(&recipe, input->debug->dwarf_size > 0);
		put_byte(&recipe, input->image->has_code);
	}
	XXH128_canonicalFromHash(&hash, XXH3_128bits(recipe.at, recipe.size));
	return bytes_hex(run->arena, (struct bytes){ hash.digest, sizeof(hash.digest) });
}

/* Of a pipeline's time, only that of its busiest ordered stage counts as unshared. */
static bool run_jobs(struct run *run, struct pipeline pipeline, struct error *error)
{
	double seconds[MAX_STAGES] = { 0 }, most = 0;

	pipeline.context = run;
	pipeline.jobs = run->jobs.count;
	pipeline.threads = run->options->threads;
	pipeline.seconds = seconds;

	gint64 started = g_get_monotonic_time();
	bool ok = pipeline_run(&pipeline, error);

	for (unsigned i = 0; i < MAX_STAGES; i++)
		most = pipeline.stages[i].ordered ? MAX(most, seconds[i]) : most;
	run->summary->unshared += most - (double)(g_get_monotonic_time() - started) / 1e6;
	return ok;
}

static bool read_parts(struct run *run, struct error *error)
{
	uint32_t *due = arena_array(run->arena, uint32_t, run->early.count);

	for (uint32_t i = 0; i < run->early.count; i++)
		due[i] = run->early.at[i]->due;
	return run_jobs(run,
			(struct pipeline){ .stages = { { read_part, false },
						       { merge_types, true },
						       { merge_part, true },
						       { pack_part, false },
						       { store, true } },
					   .run_prefetch = open_early,
					   .due = due,
					   .prefetches = run->early.count },
			error);
}

/* Gives none at the end. Without a feed, all the objects came at first. */
static bool next_inputs(struct run *run, struct inputs *inputs, struct error *error)
{
	enum feed_result result = FEED_DONE;

	*inputs = (struct inputs){ 0 };
	if (run->feed)
		result = feed_next(run->feed, run->arena, inputs, error);
	vec_each (input, &inputs->objects)
		vec_push(run->arena, &run->all.objects, *input);
	run->is_unfit = result == FEED_UNFIT;
	return result == FEED_OBJECTS || result == FEED_DONE;
}

static bool read_objects(struct run *run, struct inputs inputs, struct error *error)
{
	plan_parts(run, &inputs);
	if (!describe_build(run, error) || !check_releases(run, error) || !start_macros(run, error))
		return false;
	while (inputs.objects.count) {
		if (!check_releases(run, error) || !read_parts(run, error))
			return false;
		end_parts(run);
		if (!next_inputs(run, &inputs, error))
			return false;
		plan_parts(run, &inputs);
	}
	return run->catalog.objects.count ||
	       fail(error, ERROR_INPUT, "nothing could be read, so no index was written");
}

static bool write_index(struct run *run, struct inputs inputs, struct error *error)
{
	if (!(run->database = database_create(run->summary->output, error)) ||
	    !read_objects(run, inputs, error) || !embed_source(run, error) ||
	    !write_macros(run, error) || !report_gaps(run, error))
		return false;
	catalog_finish(&run->catalog, run->options->threads);
	plan_blocks(run);
	return run_jobs(run,
			(struct pipeline){ .stages = { { pack_blocks, false }, { store, true } } },
			error) &&
	       database_publish(run->database, &run->catalog, recipe_of(run), &run->summary->size,
				error);
}

static void summarise(const struct run *run)
{
	const struct catalog *catalog = &run->catalog;
	struct indexing_summary *summary = run->summary;

	summary->release = catalog->build.release;
	summary->arch = catalog->build.arch;
	summary->modules = catalog->objects.count - !run->all.objects.at->image->module;
	summary->types = catalog->build.types;
	summary->bodies = catalog->bodies;
	summary->inline_instances = catalog->inline_instances;
}

static bool first_inputs(struct run *run, struct inputs *inputs, struct error *error)
{
	const struct indexing_options *options = run->options;
	string_vec paths = options->paths;

	if (run->feed)
		return next_inputs(run, inputs, error);
	vec_detach(run->arena, &paths);
	if ((!paths.count && !installed_paths(options->release, run->arena, &paths, error)) ||
	    !intake_unpack_debug(&paths, run->scratch, run->arena, error) ||
	    !inputs_find(&paths, options->threads, run->arena, inputs, error))
		return false;
	run->all = *inputs;
	vec_each (problem, &inputs->problems)
		if (!report_problem(run, *problem, error))
			return false;
	return true;
}

/* Only the end of a package tells whether its index is current. If not, it is read again. */
static bool check_currency(struct run *run, struct inputs *inputs, struct error *error)
{
	struct indexing_summary *summary = run->summary;

	if (!run->options->update || !g_file_test(summary->output, G_FILE_TEST_EXISTS))
		return true;
	while (run->feed && inputs->objects.count)
		if (!next_inputs(run, inputs, error))
			return false;
	summary->current = database_is_current(summary->output, recipe_of(run));
	if (summary->current || !run->feed)
		return true;
	feed_end(run->feed);
	run->feed = feed_begin(run->options->paths.at[0]);
	run->all.objects.count = 0;
	return next_inputs(run, inputs, error);
}

static bool build(struct run *run, struct error *error)
{
	const struct indexing_options *options = run->options;
	struct indexing_summary *summary = run->summary;
	struct inputs inputs;

	if (!first_inputs(run, &inputs, error))
		return false;
	summary->output =
		options->output ? options->output : installed_output(&inputs, run->arena, error);
	if (!summary->output || !find_headers(run, &inputs, error) ||
	    !check_currency(run, &inputs, error))
		return false;
	if (summary->current)
		return true;

	gint64 started = g_get_monotonic_time();

	if (!write_index(run, inputs, error))
		return false;
	summary->unshared += (double)(g_get_monotonic_time() - started) / 1e6;
	summarise(run);
	return true;
}

/* Takes the feed over. */
static bool try_building(struct run *run, struct error *error)
{
	*run->summary = (struct indexing_summary){ 0 };
	catalog_init(&run->catalog);
	run->catalog.keeps_landmarks = run->options->source_trees.count > 0;

	bool built = build(run, error);

	end_parts(run);
	if (run->feed)
		feed_end(run->feed);
	macro_job_end(&run->macros);
	database_close(run->database);
	catalog_free(&run->catalog);
	return built;
}

bool index_build(const struct indexing_options *given, struct arena *arena,
		 struct indexing_summary *summary, struct error *error)
{
	struct indexing_options options = *given;
	struct scratch scratch = { 0 };
	DEFER(scratch_remove, &scratch);
	const struct run fresh = {
		.options = &options, .summary = summary, .arena = arena, .scratch = &scratch
	};
	struct run run = fresh;

	reading_init();
	if (!intake_sort(&options, &scratch, arena, error))
		return false;

	/* A .rpm sorts its files in another way than the index does. */
	enum package_kind kind =
		options.paths.count == 1 ? package_kind(options.paths.at[0]) : NOT_A_PACKAGE;

	if (kind == PACKAGE_DEB || kind == PACKAGE_TAR)
		run.feed = feed_begin(options.paths.at[0]);
	if (try_building(&run, error))
		return true;
	if (!run.is_unfit)
		return false;
	run = fresh;
	return try_building(&run, error);
}

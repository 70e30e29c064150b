#include "indexer/write/texts.h"

#include "indexer/pipeline.h"
#include "indexer/source/excerpts.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

/* Leaves room in its block for the smaller files before it. */
enum { MAX_TEXT_SIZE = MAX_BLOCK_SIZE / 2 };

/* One file, between the two stages. */
struct job {
	const struct known_file *known;
	struct arena arena;
	struct bytes text; /* none unless a tree has the right version */
	struct excerpts excerpts;
	const char *contradiction; /* from the first tree that has another version */
};

struct embedder {
	struct catalog *catalog;
	const string_vec *trees;
	enum stream stream;
	VEC(struct job) jobs;
	struct embedding embedding;
};

static void try_tree(const struct embedder *embedder, struct job *job, const char *tree)
{
	const struct known_file *known = job->known;
	struct arena *arena = &job->arena;
	struct bytes text = file_read(arena_printf(arena, "%s/%s", tree, known->file.path),
				      MAX_TEXT_SIZE, arena);

	if (!text.at)
		return;

	string_vec lines = text_split_lines(arena_copy(arena, text.at, text.size + 1), arena);

	if (lines.count > MAX_SOURCE_LINES)
		return;

	struct version version = version_of(&known->file, &lines, arena);
	const char *contradiction = landmarks_test(&known->landmarks, &version);

	if (!job->contradiction)
		job->contradiction = contradiction;
	if (contradiction)
		return;
	job->text = text;
	if (embedder->stream == STREAM_STATEMENTS)
		job->excerpts = excerpts_choose(&version, &known->landmarks);
}

static bool read_file(void *context, uint32_t number, struct error *error)
{
	const struct embedder *embedder = context;
	struct job *job = &embedder->jobs.at[number];

	(void)error;
	arena_init(&job->arena);
	for (uint32_t i = 0; i < embedder->trees->count && !job->text.at; i++)
		try_tree(embedder, job, embedder->trees->at[i]);
	return true;
}

static bool write_file(void *context, uint32_t number, struct error *error)
{
	struct embedder *embedder = context;
	struct embedding *embedding = &embedder->embedding;
	struct stream_writer *writer = &embedder->catalog->streams[embedder->stream];
	struct arena *arena = &embedder->catalog->arena;
	struct job *job = &embedder->jobs.at[number];
	const struct file *file = &job->known->file;

	(void)error;
	if (job->text.at) {
		if (embedder->stream == STREAM_STATEMENTS)
			code_excerpts(&writer->codec, &job->excerpts);
		else
			code_source(&writer->codec, &job->text);
		stream_end_record(writer, job->known->identity.number);
		embedding->files++;
	} else if (job->contradiction) {
		if (!embedding->different.count)
			embedding->contradiction = arena_strdup(arena, job->contradiction);
		vec_push(arena, &embedding->different, file->path);
	} else if (file->uses.count) {
		vec_push(arena, &embedding->absent, file->path);
	}
	arena_free(&job->arena);
	return true;
}

/* An inlined function may leave code but no statement, and its text is still wanted. */
static bool is_wanted(const struct known_file *known, enum stream stream)
{
	return path_is_contained(known->file.path) &&
	       (known->file.uses.count ||
		(stream == STREAM_STATEMENTS && known->landmarks.lines.count));
}

struct embedding texts_embed(struct catalog *catalog, const string_vec *trees, enum stream stream,
			     uint32_t threads)
{
	struct embedder embedder = { .catalog = catalog, .trees = trees, .stream = stream };
	struct error unused;

	vec_each (known, &catalog->files)
		if (is_wanted(*known, stream))
			vec_push(&catalog->arena, &embedder.jobs, (struct job){ .known = *known });
	pipeline_run(&(struct pipeline){ .stages = { { read_file, false }, { write_file, true } },
					 .context = &embedder,
					 .jobs = embedder.jobs.count,
					 .threads = threads },
		     &unused);
	return embedder.embedding;
}

string_vec texts_wanted(const struct catalog *catalog, enum stream stream, struct arena *arena)
{
	string_vec paths = { 0 };

	vec_each (known, &catalog->files)
		if (is_wanted(*known, stream))
			vec_push(arena, &paths, (*known)->file.path);
	return paths;
}

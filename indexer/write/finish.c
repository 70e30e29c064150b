/* The streams that can be written only when the last batch has been merged. */
#include "indexer/pipeline.h"
#include "indexer/write/catalog.h"
#include "indexer/write/enumerators.h"

enum { LABELS_PER_PAGE = 64 };

static void write_types(struct catalog *catalog)
{
	types_write(&catalog->types, &catalog->streams[STREAM_TYPES]);
	types_write_details(&catalog->types, &catalog->streams[STREAM_TYPE_DETAILS]);
}

static void write_enumerators(struct catalog *catalog)
{
	enumerators_write(&catalog->types, &catalog->streams[STREAM_ENUMERATORS],
			  &catalog->streams[STREAM_ENUM_UNITS],
			  &catalog->streams[STREAM_LOCAL_ENUMS]);
}

static void write_calls(struct catalog *catalog)
{
	calls_write(&catalog->calls, &catalog->streams[STREAM_CALLS]);
}

static void write_files(struct catalog *catalog)
{
	struct stream_writer *writer = &catalog->streams[STREAM_FILES];

	vec_each (file, &catalog->files) {
		code_file(&writer->codec, &(*file)->file);
		stream_end_record(writer, (*file)->identity.number);
	}
}

static void write_names(struct catalog *catalog)
{
	names_write(&catalog->names, &catalog->streams[STREAM_NAMES]);
}

static void write_alias_groups(struct catalog *catalog)
{
	struct stream_writer *writer = &catalog->streams[STREAM_SYMBOLS];

	vec_each (object, &catalog->objects) {
		const aliases_vec *alias_groups = &object->alias_groups;

		vec_each (aliases, alias_groups)
			vec_each (symbol, &aliases->symbols)
				symbol->name_number =
					symbol->name ? name_entry_of(symbol->name)->position : 0;
		for (uint32_t first = 0; first < alias_groups->count; first += LABELS_PER_PAGE) {
			aliases_vec page = { &alias_groups->at[first],
					     MIN(alias_groups->count - first, LABELS_PER_PAGE), 0 };

			code_alias_groups(&writer->codec, &page);
			stream_end_record(writer, ref_make((uint32_t)(object - catalog->objects.at),
							   page.at->address));
		}
	}
}

static void write_declarations(struct catalog *catalog)
{
	struct stream_writer *writer = &catalog->streams[STREAM_FUNCTIONS];
	struct declaration declarations[DECLARATIONS_PER_PAGE];
	declaration_vec page = { .at = declarations };

	vec_each (known, &catalog->functions) {
		const struct known_function *function = *known;

		declarations[page.count++] =
			(struct declaration){ function->name ? function->name->position : 0,
					      function->file, function->line };
		if (page.count == DECLARATIONS_PER_PAGE || known == vec_last(&catalog->functions)) {
			code_declarations(&writer->codec, &page);
			stream_end_record(writer, function->identity.number + 1 - page.count);
			page.count = 0;
		}
	}
}

static void sort_names(struct catalog *catalog)
{
	types_post_names(&catalog->types, &catalog->names);
	names_sort(&catalog->names);
}

/* Tasks that touch nothing in common. Coding a record stores to it, even when writing. */
struct round {
	struct catalog *catalog;
	void (*tasks[5])(struct catalog *catalog); /* the last may be NULL */
};

static bool run_task(void *context, uint32_t task, struct error *error)
{
	const struct round *round = context;

	(void)error;
	if (round->tasks[task])
		round->tasks[task](round->catalog);
	return true;
}

void catalog_finish(struct catalog *catalog, uint32_t threads)
{
	struct round rounds[] = { { catalog, { sort_names, write_types, write_files } },
				  { catalog,
				    { write_names, write_calls, write_alias_groups,
				      write_declarations, write_enumerators } } };
	struct stream_writer *streams = catalog->streams;
	struct error unused;

	for (size_t i = 0; i < COUNT_OF(rounds); i++)
		pipeline_run(&(struct pipeline){ .stages = { { run_task, false } },
						 .context = &rounds[i],
						 .jobs = COUNT_OF(rounds[i].tasks),
						 .threads = threads },
			     &unused);

	uint32_t unpaged = catalog->functions.count % LOCALS_PER_PAGE;

	if (unpaged)
		stream_end_record(&streams[STREAM_LOCALS], catalog->functions.count + 1 - unpaged);
	labels_end_page(&catalog->labels, &streams[STREAM_LABELS]);
	details_end_functions(&catalog->details, &streams[STREAM_FUNCTION_DETAILS]);
	catalog->build.objects = catalog->objects.count;
	catalog->build.functions = catalog->functions.count;
	catalog->build.types = catalog->types.types.count;
	catalog->build.files = catalog->files.count;
	catalog->build.name_pages = catalog->names.pages;
	code_build(&streams[STREAM_BUILD].codec, &catalog->build);
	stream_end_record(&streams[STREAM_BUILD], 0);
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++)
		stream_finish(&streams[stream]);
}

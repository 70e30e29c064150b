#include "indexer/write/catalog.h"

#include "indexer/write/doubts.h"
#include "schema/base/text.h"
#include "schema/expression.h"

enum { RANGES_PER_PAGE = 128 };

void catalog_init(struct catalog *catalog)
{
	*catalog = (struct catalog){ .files_by_hash = identity_set_new(),
				     .functions_by_hash = identity_set_new(),
				     .details.arena = &catalog->arena };
	arena_init_large(&catalog->arena);
	types_init(&catalog->types);
	names_init(&catalog->names, &catalog->arena);
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		arena_init(&catalog->stream_arenas[stream]);
		stream_init(&catalog->streams[stream], stream, &catalog->stream_arenas[stream]);
	}
}

void catalog_free(struct catalog *catalog)
{
	g_hash_table_destroy(catalog->files_by_hash);
	types_free(&catalog->types);
	g_hash_table_destroy(catalog->functions_by_hash);
	names_free(&catalog->names);
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++)
		arena_free(&catalog->stream_arenas[stream]);
	arena_free(&catalog->arena);
}

static void post(struct catalog *catalog, const char *name, enum name_kind kind, uint64_t ref)
{
	names_post(&catalog->names, names_intern(&catalog->names, name), kind, ref);
}

static uint32_t file_number(const struct batch *batch, uint32_t local)
{
	return local ? batch->files.at[local - 1]->identity.number : 0;
}

static uint32_t function_number(const struct batch *batch, uint32_t local)
{
	return local ? batch->functions.at[local - 1]->identity.number : 0;
}

static void merge_file(struct catalog *catalog, struct file_record *record)
{
	struct known_file *known = identity_admit(&catalog->arena, catalog->files_by_hash,
						  &record->identity, sizeof(*known));

	if (!known)
		return;
	known->file.path = arena_strdup(&catalog->arena, record->path);
	vec_push(&catalog->arena, &catalog->files, known);
	post(catalog, path_base(record->path), NAMED_FILE, known->identity.number);
}

static void renumber_variables(const struct batch *batch, variable_vec *variables)
{
	vec_each (variable, variables)
		variable->type = type_number(batch, variable->type);
}

static void merge_function(struct catalog *catalog, const struct batch *batch,
			   struct function_record *record)
{
	struct known_function *known = identity_admit(&catalog->arena, catalog->functions_by_hash,
						      &record->identity, sizeof(*known));
	struct stream_writer *writer = &catalog->streams[STREAM_LOCALS];
	struct function *function = &record->function;

	if (!known)
		return;
	known->name = names_intern(&catalog->names, function->name);
	names_post(&catalog->names, known->name, NAMED_FUNCTION, known->identity.number);
	vec_push(&catalog->arena, &catalog->functions, known);
	known->file = file_number(batch, function->file);
	known->line = function->line;
	function->return_type = type_number(batch, function->return_type);
	renumber_variables(batch, &function->variables);
	details_add_function(&catalog->details, record->detail,
			     &catalog->streams[STREAM_FUNCTION_DETAILS]);
	labels_add(&catalog->labels, &record->named_labels, &catalog->arena,
		   &catalog->streams[STREAM_LABELS]);
	code_locals(&writer->codec, function);
	if (catalog->functions.count % LOCALS_PER_PAGE == 0)
		stream_end_record(writer, catalog->functions.count + 1 - LOCALS_PER_PAGE);
}

/* A variable that only the linker defines, such as jiffies, gets its type from a declaration. */
static void post_global(struct catalog *catalog, const struct variable *variable, uint64_t unit)
{
	bool defined = variable->location.size && variable->location.at[0] == OP_ADDR;

	if (!defined && !(variable->flags & VARIABLE_DECLARED) && !variable->block)
		return;

	struct name_entry *entry = names_intern(&catalog->names, variable->name);

	if (entry &&
	    (!(variable->flags & VARIABLE_DECLARED) || !(entry->kinds & 1U << NAMED_GLOBAL)))
		names_post(&catalog->names, entry, NAMED_GLOBAL, unit);
}

static void merge_unit(struct catalog *catalog, const struct batch *batch,
		       struct unit_record *record)
{
	struct stream_writer *writer = &catalog->streams[STREAM_UNITS];
	uint64_t ref = ref_make(catalog->objects.count, record->number);

	catalog->units++;
	catalog->untracked_units += record->untracked;
	if (record->unit.flags & UNIT_REDUCED)
		catalog->reduced_units++;
	vec_each (variable, &record->unit.globals)
		post_global(catalog, variable, ref);
	record->unit.file = file_number(batch, record->unit.file);
	renumber_variables(batch, &record->unit.globals);
	code_unit(&writer->codec, &record->unit);
	stream_end_record(writer, ref);
}

static struct landmarks *landmarks_of(struct catalog *catalog, const struct batch *batch,
				      uint32_t file)
{
	return &catalog->files.at[file_number(batch, file) - 1]->landmarks;
}

static void keep_lines(struct catalog *catalog, const struct batch *batch, const struct body *body)
{
	vec_each (row, &body->rows)
		if (row->file)
			landmarks_add(landmarks_of(catalog, batch, row->file), row->line,
				      row->flags & ROW_STATEMENT ? LANDMARK_STATEMENT
								 : LANDMARK_CODE,
				      &catalog->arena);
	vec_each (scope, &body->scopes)
		if (scope->kind == SCOPE_INLINE && scope->call_file)
			landmarks_add(landmarks_of(catalog, batch, scope->call_file),
				      scope->call_line, LANDMARK_CODE, &catalog->arena);
}

static void keep_function(struct catalog *catalog, const struct batch *batch, uint32_t local)
{
	const struct function *function = &batch->functions.at[local - 1]->function;

	if (function->file)
		landmarks_add_function(landmarks_of(catalog, batch, function->file), function,
				       &catalog->arena);
}

static void merge_body(struct catalog *catalog, const struct batch *batch,
		       const struct body_record *record)
{
	struct object *object = &batch->object->object;
	uint64_t ref = ref_make(catalog->objects.count, object->bodies++);

	vec_each (scope, &record->body.scopes) {
		if (scope->kind == SCOPE_BLOCK || !scope->function)
			continue;

		struct known_function *function =
			catalog->functions.at[function_number(batch, scope->function) - 1];

		if (scope->kind != SCOPE_FUNCTION)
			object->inline_instances++;
		if (catalog->keeps_landmarks && !function->last_body)
			keep_function(catalog, batch, scope->function);
		if (function->last_body != ref + 1)
			names_post(&catalog->names, function->name, NAMED_BODY, ref);
		function->last_body = ref + 1;
	}
	if (catalog->keeps_landmarks)
		keep_lines(catalog, batch, &record->body);
	vec_each (span, &record->spans) {
		struct file *file = &catalog->files.at[file_number(batch, span->file) - 1]->file;

		vec_push(&catalog->arena, &file->uses,
			 (struct file_use){ ref, span->first, span->last });
	}
	vec_each (position, &record->alias_groups) {
		struct aliases *aliases = &batch->object->alias_groups.at[*position];

		if (!aliases->body)
			aliases->body = object->bodies;
	}
}

/* Symbols give their names by number, so they are written when all names are known. */
static aliases_vec keep_alias_groups(struct catalog *catalog, aliases_vec alias_groups)
{
	vec_detach(&catalog->arena, &alias_groups);
	vec_each (aliases, &alias_groups) {
		vec_detach(&catalog->arena, &aliases->symbols);
		vec_each (symbol, &aliases->symbols) {
			uint32_t padding = symbol_is_padding(symbol->name);
			struct name_entry *entry = names_intern(
				&catalog->names, symbol->name + strlen(symbol_prefix(padding)));

			symbol->flags |= padding;
			symbol->name = entry ? entry->text : NULL;
			if (!padding)
				names_post(&catalog->names, entry,
					   symbol->flags & SYMBOL_CODE ? NAMED_CODE : NAMED_DATA,
					   ref_make(catalog->objects.count, aliases->address));
		}
	}
	return alias_groups;
}

static void write_nokprobe_ranges(struct catalog *catalog, const nokprobe_vec *nokprobe)
{
	struct stream_writer *writer = &catalog->streams[STREAM_NOKPROBE];

	for (uint32_t first = 0; first < nokprobe->count; first += RANGES_PER_PAGE) {
		nokprobe_vec page = { &nokprobe->at[first],
				      MIN(nokprobe->count - first, RANGES_PER_PAGE), 0 };

		code_nokprobe_ranges(&writer->codec, &page);
		stream_end_record(writer, ref_make(catalog->objects.count, page.at->start));
	}
}

static void finish_object(struct catalog *catalog, struct object_record *record)
{
	struct stream_writer *writer = &catalog->streams[STREAM_OBJECTS];
	uint64_t ref = ref_make(catalog->objects.count, 0);
	struct known_object known = { record->object.name, record->object.build_id,
				      keep_alias_groups(catalog, record->alias_groups) };

	write_nokprobe_ranges(catalog, &record->nokprobe);
	doubts_write(&catalog->doubts, catalog->objects.count, &catalog->streams[STREAM_DOUBTS]);
	hazards_write(&catalog->hazards, catalog->objects.count, &catalog->streams[STREAM_HAZARDS]);
	catalog->hazards.count = 0;
	details_end_object(&catalog->details, record, catalog->objects.count, catalog->streams);
	code_tracepoints(&catalog->streams[STREAM_TRACEPOINTS].codec, &record->tracepoints);
	stream_end_record(&catalog->streams[STREAM_TRACEPOINTS], ref);
	code_object(&writer->codec, &record->object);
	stream_end_record(writer, ref);
	post(catalog, record->object.name, NAMED_OBJECT, ref);
	catalog->bodies += record->object.bodies;
	catalog->inline_instances += record->object.inline_instances;
	vec_push(&catalog->arena, &catalog->objects, known);
}

void catalog_merge(struct catalog *catalog, struct batch *batch)
{
	batch->first_body = ref_make(catalog->objects.count, batch->object->object.bodies);
	vec_each (file, &batch->files)
		merge_file(catalog, *file);

	vec_each (function, &batch->functions)
		merge_function(catalog, batch, *function);
	vec_each (unit, &batch->units)
		merge_unit(catalog, batch, unit);
	vec_each (body, &batch->bodies)
		merge_body(catalog, batch, body);
	calls_keep(&catalog->calls, catalog->objects.count, batch, &catalog->names);
	vec_each (doubt, &batch->doubts)
		vec_push(&catalog->arena, &catalog->doubts, *doubt);
	vec_each (hazard, &batch->hazards)
		vec_push(&catalog->arena, &catalog->hazards, *hazard);
	details_add_batch(&catalog->details, batch);
	if (batch->last)
		finish_object(catalog, batch->object);
}

bool batch_pack(struct batch *batch, bool best, packed_vec *packed, struct error *error)
{
	struct arena scratch;
	struct stream_writer writer;
	uint64_t ref = batch->first_body;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	stream_init(&writer, STREAM_BODIES, &batch->arena);
	vec_each (record, &batch->bodies) {
		vec_each (row, &record->body.rows)
			row->file = file_number(batch, row->file);
		vec_each (scope, &record->body.scopes) {
			scope->function = function_number(batch, scope->function);
			scope->call_file = file_number(batch, scope->call_file);
		}
		body_encode(&record->body, &writer.draft, &scratch);
		stream_end_record(&writer, ref++);
	}
	stream_finish(&writer);
	return blocks_pack(writer.blocks.at, writer.blocks.count, best, &batch->arena, packed,
			   error);
}

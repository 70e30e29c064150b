/* A subprogram's code: its tree of scopes, and where their variables are. */
#include "indexer/code/padding.h"
#include "indexer/code/statements.h"
#include "indexer/read/reader.h"
#include "schema/hazard.h"

/* Locations are read when the tree is known, as an implicit pointer may name a later variable. */
struct pending_binding {
	Dwarf_Attribute location, views; /* `valp` is NULL if there is none */
};

struct builder {
	struct reader *reader;
	struct body body; /* its scopes and bindings are in the scratch arena */
	VEC(struct pending_binding) pending;
	bindings_by_die dies;
	Dwarf_Die declaration; /* of the body's function */
	unsigned flaws;
	u64_vec label_addresses;
};

static void read_ranges(struct reader *reader, Dwarf_Die *die, struct attributes *attributes,
			struct scope *scope)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	if (!attribute(attributes, AT_LOW_PC) && !attribute(attributes, AT_RANGES))
		return;
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		struct range range = { image_address(reader->image, start),
				       image_address(reader->image, end) };

		/* The linker leaves the ranges of discarded code at address 0 or 1. */
		if (range.end != NO_ADDRESS && range.start <= range.end &&
		    (range.start == range.end || image_is_code(reader->image, range.start)))
			vec_push(&reader->batch->arena, &scope->ranges, range);
	}
	if (next < 0)
		reader_fail(reader, NULL);
}

/* Without an entry address, the first range listed is the entry, though not always the lowest. */
static bool read_entry(struct reader *reader, struct attributes *attributes, struct scope *scope)
{
	Dwarf_Attribute *stated = attribute(attributes, AT_ENTRY_PC);
	uint64_t view = attribute_number(attributes, AT_ENTRY_VIEW), linked;
	struct view_address entry = { NO_ADDRESS, (uint32_t)MIN(view, MAX_VIEW) };

	if (stated && dwarf_formaddr(stated, &linked) == 0)
		entry.address = image_address(reader->image, linked);
	else if (scope->ranges.count)
		entry.address = scope->ranges.at->start + attribute_number(attributes, AT_ENTRY_PC);
	if (!image_is_code(reader->image, entry.address))
		return false;
	vec_push(&reader->batch->arena, &scope->entries, entry);
	return true;
}

/*
 * GCC gives a part that it split off and inlined again the function's own position
 * as its call. So it does for one of several functions that a macro defines, called
 * by another; but then the caller is at that position too.
 */
static bool is_resumed(struct builder *builder, Dwarf_Die *die, const struct scope *scope,
		       struct attributes *attributes)
{
	if (builder->reader->binary->is_export)
		return dwarf_hasattr(die, DW_AT_artificial);

	struct function_record *const *functions = builder->reader->batch->functions.at;
	const struct function_record *own = functions[scope->function - 1];
	const struct function_record *caller =
		functions[builder->body.scopes.at[scope->parent].function - 1];

	return scope->call_file == own->function.file && scope->call_line == own->function.line &&
	       attribute_number(attributes, AT_CALL_COLUMN) == own->column &&
	       (caller == own || (own->column && (caller->function.file != own->function.file ||
						  caller->function.line != own->function.line)));
}

static void add_binding(struct builder *builder, struct scope *scope, Dwarf_Die *die)
{
	struct reader *reader = builder->reader;
	struct pending_binding pending = { 0 };
	struct attributes attributes;

	attributes_read(reader, die, &attributes);

	const struct origin *origin = origin_of(reader, die, &attributes);
	const variable_vec *variables =
		&reader->batch->functions.at[scope->function - 1]->function.variables;

	if (!origin || origin->function != scope->function || origin->position >= variables->count)
		return;

	const struct variable *variable = &variables->at[origin->position];

	/* clang does not say which block of the source a block of code is. */
	if (scope->kind == SCOPE_BLOCK && !scope->block)
		scope->block = variable->block;
	if (!(variable->flags & VARIABLE_FIXED) || attribute(&attributes, AT_ORIGIN)) {
		if (attribute(&attributes, AT_LOCATION))
			pending.location = attributes.at[AT_LOCATION];
		else if (attribute(&attributes, AT_CONSTANT))
			pending.location = attributes.at[AT_CONSTANT];
	}
	if (attribute(&attributes, AT_VIEWS))
		pending.views = attributes.at[AT_VIEWS];

	/*
	 * The function already says that its block has this variable, but not why it has no place.
	 */
	bool untracked = builder->flaws & FLAW_UNTRACKED &&
			 !(variable->flags & (VARIABLE_FIXED | VARIABLE_DECLARED));

	if (!pending.location.valp && variable->block == scope->block && !untracked)
		return;
	vec_push(&reader->scratch, &builder->pending, pending);
	vec_push(&reader->scratch, &builder->dies, die->addr);
	vec_push(&reader->scratch, &builder->body.bindings,
		 (struct binding){ .variable = origin->position });
	scope->bindings++;
}

static void read_nested(struct builder *builder, Dwarf_Die *die, uint32_t parent);

static void read_children(struct builder *builder, Dwarf_Die *die, struct scope scope)
{
	struct reader *reader = builder->reader;
	uint32_t number = builder->body.scopes.count;
	VEC(Dwarf_Die) nested = { 0 };
	Dwarf_Addr linked;
	Dwarf_Die child;

	if (!scope.function || !reader_enter(reader))
		return;
	scope.first_binding = builder->body.bindings.count;
	die_each_child (reader, child, die) {
		int tag = die_tag(reader, &child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_binding(builder, &scope, &child);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			vec_push(&reader->scratch, &nested, child);
		else if (tag == DW_TAG_subprogram)
			vec_push(&reader->scratch, &reader->pending_bodies, child);
		else if (tag == DW_TAG_enumeration_type)
			type_read_enum(reader, &child);
		else if (tag == DW_TAG_label && reader->binary->is_export)
			exported_add_entry(reader, &child, &scope);
		else if (tag == DW_TAG_label && dwarf_lowpc(&child, &linked) == 0)
			vec_push(&reader->scratch, &builder->label_addresses,
				 image_address(reader->image, linked));
	}
	vec_push(&reader->scratch, &builder->body.scopes, scope);
	vec_each (inner, &nested)
		read_nested(builder, inner, number);
	reader_leave(reader);
}

static void read_nested(struct builder *builder, Dwarf_Die *die, uint32_t parent)
{
	struct reader *reader = builder->reader;
	const struct scope *outer = &builder->body.scopes.at[parent];
	struct scope scope = { .parent = parent,
			       .depth = outer->depth + 1,
			       .instance = outer->instance,
			       .function = outer->function,
			       .unit = outer->unit };
	struct attributes attributes;

	attributes_read(reader, die, &attributes);
	read_ranges(reader, die, &attributes, &scope);
	if (die_tag(reader, die) == DW_TAG_lexical_block) {
		const struct origin *origin = origin_of(reader, die, &attributes);

		scope.block = origin && origin->function == scope.function ? origin->position : 0;
	} else if (read_entry(reader, &attributes, &scope)) {
		struct instance instance = function_of(reader, die, &attributes);

		scope.instance = builder->body.scopes.count;
		scope.function = instance.function;
		scope.unit = instance.unit;
		scope.call_file = file_of_attribute(reader, &attributes, AT_CALL_FILE);
		scope.call_line = (uint32_t)attribute_number(&attributes, AT_CALL_LINE);
		scope.kind = scope.function && is_resumed(builder, die, &scope, &attributes)
				     ? SCOPE_RESUMED
				     : SCOPE_INLINE;
	} else {
		return;
	}
	read_children(builder, die, scope);
}

static unsigned binding_needs(const struct binding *binding, const struct arch *arch)
{
	unsigned needs = 0;

	vec_each (location, &binding->locations)
		needs |= expression_needs(location->expression, arch);
	return needs;
}

static void read_locations(struct builder *builder, struct attributes *subprogram)
{
	struct reader *reader = builder->reader;
	struct body *body = &builder->body;
	unsigned needs = 0;

	for (uint32_t i = 0; i < body->bindings.count; i++) {
		struct pending_binding *pending = &builder->pending.at[i];

		if (pending->location.valp)
			locations_read(reader, &pending->location,
				       pending->views.valp ? &pending->views : NULL, &builder->dies,
				       &body->bindings.at[i]);
		if (!(needs & NEEDS_FRAME))
			needs |= binding_needs(&body->bindings.at[i], reader->image->arch);
	}
	if (needs & NEEDS_FRAME && attribute(subprogram, AT_FRAME_BASE))
		locations_read(reader, &subprogram->at[AT_FRAME_BASE], NULL, NULL,
			       &body->frame_base);

	/* A trace tells by the frame's address which call an entry value is of. */
	if (needs & (NEEDS_FRAME | NEEDS_ENTRY))
		frame_rules_read(reader, body);
}

/* The symbols that cover an address. An overridden weak function's code has none. */
static const struct aliases *aliases_over(const struct image *image, uint64_t address)
{
	const struct aliases *aliases = image_aliases(image, address);

	if (!aliases || address >= image_aliases_end(image, aliases))
		return NULL;

	uint64_t size = aliases->symbols.at->size;

	return !size || address - aliases->address < size ? aliases : NULL;
}

static void note_span(struct arena *arena, struct body_record *record, const struct row *row)
{
	vec_each (span, &record->spans) {
		if (span->file == row->file) {
			span->first = MIN(span->first, row->line);
			span->last = MAX(span->last, row->line);
			return;
		}
	}
	vec_push(arena, &record->spans, (struct line_span){ row->file, row->line, row->line });
}

static void mend(struct builder *builder)
{
	struct reader *reader = builder->reader;
	struct body *body = &builder->body;
	uint64_t stated_entry = body_entry(body).address;

	if (builder->flaws & FLAW_PREMATURE)
		premature_mend(body);
	padding_skip(reader->image, reader->batch, body);
	if (builder->flaws & FLAW_UNTRACKED)
		untracked_mend(reader, body, &builder->declaration, stated_entry);
	if (builder->flaws & FLAW_UNOPTIMISED)
		unoptimised_mend(body);
}

static void add_body(struct builder *builder)
{
	struct reader *reader = builder->reader;
	struct body *body = &builder->body;
	const struct object_record *object = &reader->image->record;
	struct arena *arena = &reader->batch->arena;

	lines_take(reader, body);
	if (!reader->failure && !reader->binary->is_export)
		mend(builder);
	if (!body_fits(body))
		reader_fail(reader, "a function is too large for the format");
	if (reader->failure)
		return;
	vec_detach(arena, &body->scopes);
	vec_detach(arena, &body->bindings);
	u64s_sort_unique(&builder->label_addresses);
	if (reader->binary->is_export)
		exported_take_verdicts(reader, body);
	else
		statements_analyse(
			reader->image, reader->batch, body,
			(struct build_style){ .optimised = !(builder->flaws & FLAW_UNOPTIMISED),
					      .tracked = !(builder->flaws & FLAW_UNTRACKED) },
			&builder->label_addresses, &reader->scratch);

	struct body_record record = { .body = *body };

	vec_each (row, &body->rows)
		if (row->flags & ROW_STATEMENT && row->file && row->line)
			note_span(arena, &record, row);
	vec_each (range, &body->scopes.at->ranges) {
		const struct aliases *first = range->start < range->end
						      ? aliases_over(reader->image, range->start)
						      : NULL;

		for (uint64_t i = first ? (uint64_t)(first - object->alias_groups.at)
					: object->alias_groups.count;
		     i < object->alias_groups.count &&
		     object->alias_groups.at[i].address < range->end;
		     i++)
			vec_push(arena, &record.alias_groups, i);
	}
	vec_push(arena, &reader->batch->bodies, record);
}

/* Under LTO the options that count may be those of the link, or of the unit that declared it. */
static void find_declaration(struct builder *builder, Dwarf_Die *die)
{
	struct reader *reader = builder->reader;
	Dwarf_Attribute found;

	builder->declaration = *die;
	for (unsigned steps = 0; steps < MAX_SCOPE_DEPTH &&
				 dwarf_attr(&builder->declaration, DW_AT_abstract_origin, &found);
	     steps++)
		dwarf_formref_die(&found, &builder->declaration);
	builder->flaws = reader->context->flaws |
			 (context_of(reader, builder->declaration.cu)->flaws & FLAW_UNTRACKED);
}

/* clang keeps the name of a static function whose unused parameters or result it has dropped. */
static void note_convention(struct reader *reader, Dwarf_Die *die, uint64_t entry)
{
	Dwarf_Attribute found;
	Dwarf_Word convention;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_calling_convention, &found),
			    &convention) == 0 &&
	    convention == DW_CC_nocall)
		vec_push(&reader->batch->arena, &reader->batch->hazards,
			 hazard_make(entry, HAZARD_OWN_CONVENTION));
	if (reader->context->flaws & FLAW_UNTOLD_CONVENTIONS &&
	    !(image_aliases(reader->image, entry)->symbols.at->flags & SYMBOL_GLOBAL))
		vec_push(&reader->batch->arena, &reader->batch->hazards,
			 hazard_make(entry, HAZARD_UNTOLD_CONVENTION));
}

void body_read(struct reader *reader, Dwarf_Die *die)
{
	struct builder builder = { .reader = reader };
	struct scope root = { .kind = SCOPE_FUNCTION };
	struct attributes attributes;

	attributes_read(reader, die, &attributes);
	read_ranges(reader, die, &attributes, &root);
	if (!root.ranges.count || !read_entry(reader, &attributes, &root) ||
	    !aliases_over(reader->image, root.entries.at->address)) {
		if (!attribute(&attributes, AT_DECLARATION))
			vec_push(&reader->scratch, &reader->codeless, *die);
		return;
	}

	struct instance instance = function_of(reader, die, &attributes);

	root.function = instance.function;
	root.unit = instance.unit;
	if (reader->failure)
		return;
	find_declaration(&builder, die);
	read_children(&builder, die, root);
	if (reader->failure)
		return;
	read_locations(&builder, &attributes);
	add_body(&builder);
	if (!reader->failure)
		note_convention(reader, die, body_entry(&builder.body).address);
}

void bodies_from_alias_groups(struct reader *reader)
{
	struct arena *arena = &reader->batch->arena;

	for (uint32_t i = 0; i < reader->rows.count && !reader->failure; i++) {
		uint64_t address = reader->rows.at[i].address;
		const struct aliases *aliases =
			reader->row_taken[i] ? NULL : aliases_over(reader->image, address);

		if (!aliases || symbol_is_padding(aliases->symbols.at->name))
			continue;

		struct range range = { address, image_aliases_end(reader->image, aliases) };
		struct scope root = { .kind = SCOPE_FUNCTION, .unit = reader->unit.number };
		struct builder builder = { .reader = reader, .body.scopes = { &root, 1, 1 } };

		for (uint32_t j = i;
		     j < reader->rows.count && reader->rows.at[j].address < range.end; j++)
			if (reader->row_taken[j])
				range.end = reader->rows.at[j].address;
		vec_push(arena, &root.ranges, range);
		vec_push(arena, &root.entries, (struct view_address){ address, 0 });
		add_body(&builder);
	}
}

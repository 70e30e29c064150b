/*
 * Functions as the source declares them. A function is read from the DIE that
 * its code's chain of abstract origins ends at, and the DIEs of its variables
 * and blocks are remembered, for the code to find its way back to them.
 */
#include "indexer/read/reader.h"
#include "schema/base/text.h"

/* In the memo, so that a damaged reference to a type is not taken for one of these. */
enum { ORIGIN_MARK = 1 << 30 };

struct declaring {
	struct reader *reader;
	variable_vec variables;
	struct function_detail detail;
	uint32_t depth; /* of the blocks that are being read */
	u64_vec labels;
	label_vec named_labels;
};

/* A location that holds wherever the code is: a constant, or a static's address. */
static struct bytes fixed_location(struct reader *reader, struct attributes *attributes)
{
	Dwarf_Attribute *location = attribute(attributes, AT_LOCATION);
	Dwarf_Block block;

	if (attribute(attributes, AT_CONSTANT))
		return expression_of_constant(reader, &attributes->at[AT_CONSTANT]);
	if (!location || location->form == DW_FORM_sec_offset ||
	    dwarf_formblock(location, &block) != 0)
		return (struct bytes){ 0 };

	struct bytes expression = expression_read(reader, context_of(reader, location->cu),
						  (struct bytes){ block.data, block.length }, NULL);

	return expression_needs(expression, reader->image->arch) ? (struct bytes){ 0 } : expression;
}

bool variable_read(struct reader *reader, Dwarf_Die *die, struct attributes *attributes,
		   struct variable *variable)
{
	attributes_complete(reader, attributes);
	*variable = (struct variable){ .name = attribute_name(reader, attributes),
				       .line = (uint32_t)attribute_number(attributes, AT_LINE) };
	if (!*variable->name)
		return false;
	variable->type = type_of(reader, attributes);
	variable->location = fixed_location(reader, attributes);
	variable->flags =
		(die_tag(reader, die) == DW_TAG_formal_parameter ? VARIABLE_PARAMETER : 0) |
		(attribute(attributes, AT_EXTERNAL) ? VARIABLE_EXTERNAL : 0) |
		(attribute(attributes, AT_DECLARATION) ? VARIABLE_DECLARED : 0) |
		(variable->location.size ? VARIABLE_FIXED : 0);
	return true;
}

/* The function is filled in when it has a number. */
static void remember(struct reader *reader, Dwarf_Die *die, struct origin origin)
{
	memo_set(reader, die, ORIGIN_MARK + reader->origins.count);
	vec_push(&reader->scratch, &reader->origins, origin);
}

static const struct origin *recall(const struct reader *reader, const Dwarf_Die *die)
{
	uint32_t index = memo_get(reader, die) - ORIGIN_MARK;

	return index < reader->origins.count ? &reader->origins.at[index] : NULL;
}

/* Macros give their labels such names, and put them on the line that uses the macro. */
static void declare_label(struct declaring *declaring, struct attributes *attributes)
{
	struct reader *reader = declaring->reader;
	struct source_label label = { .line = (uint32_t)attribute_number(attributes, AT_LINE),
				      .name = attribute_name(reader, attributes) };

	vec_push(&reader->scratch, &declaring->labels, label.line);
	if (label.line && *label.name && !starts_with(label.name, "__"))
		vec_push(&reader->scratch, &declaring->named_labels, label);
}

static int compare_labels(const void *first, const void *second)
{
	const struct source_label *a = first, *b = second;

	return a->line != b->line ? ORDER(a->line, b->line) : strcmp(a->name, b->name);
}

static void declare_block(struct declaring *declaring, Dwarf_Die *die, uint32_t block)
{
	struct reader *reader = declaring->reader;
	struct attributes attributes;
	struct variable variable;
	Dwarf_Die child;

	if (!reader_enter(reader))
		return;
	die_each_child (reader, child, die) {
		int tag = die_tag(reader, &child);

		if (tag == DW_TAG_lexical_block) {
			vec_push(&reader->scratch, &declaring->detail.depths, declaring->depth++);
			remember(reader, &child,
				 (struct origin){ .position = declaring->detail.depths.count });
			declare_block(declaring, &child, declaring->detail.depths.count);
			declaring->depth--;
		} else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
			attributes_read(reader, &child, &attributes);
			if (attribute(&attributes, AT_ORIGIN) ||
			    !variable_read(reader, &child, &attributes, &variable))
				continue;
			variable.block = block;
			remember(reader, &child,
				 (struct origin){ .position = declaring->variables.count });
			vec_push(&reader->scratch, &declaring->variables, variable);
		} else if (tag == DW_TAG_label) {
			attributes_read(reader, &child, &attributes);
			declare_label(declaring, &attributes);
		} else if (tag == DW_TAG_enumeration_type) {
			type_read_enum(reader, &child);
		} else if (tag == DW_TAG_unspecified_parameters) {
			declaring->detail.flags |= FUNCTION_VARIADIC;
		}
	}
	reader_leave(reader);
}

static uint32_t intern(struct reader *reader, const struct function *function, uint32_t column,
		       const struct declaring *declaring)
{
	struct buffer *content = &reader->content;
	struct batch *batch = reader->batch;
	size_t start = content->size;
	XXH128_hash_t hash;

	put_text(content, function->name);
	put_text(content, function->file ? batch->files.at[function->file - 1]->path : "");
	put_uint(content, function->line);
	put_uint(content, column);
	content_add_type(reader, function->return_type);
	vec_each (variable, &function->variables) {
		put_text(content, variable->name);
		put_uint(content, variable->flags);
		put_uint(content, variable->line);
		put_uint(content, variable->block);
		put_bytes(content, variable->location);
		content_add_type(reader, variable->type);
	}

	struct identity *known = content_find(reader, start, reader->functions, &hash);

	if (known)
		return known->number;

	struct function_record *record = arena_new(&batch->arena, struct function_record);

	record->column = column;
	record->detail = declaring->detail;
	vec_detach(&batch->arena, &record->detail.depths);
	record->labels = declaring->labels;
	vec_detach(&batch->arena, &record->labels);
	record->named_labels = declaring->named_labels;
	vec_detach(&batch->arena, &record->named_labels);
	vec_sort(&record->named_labels, compare_labels);
	vec_each (label, &record->named_labels)
		label->name = arena_strdup(&batch->arena, label->name);
	record->function = *function;
	record->function.name = arena_strdup(&batch->arena, function->name);
	vec_detach(&batch->arena, &record->function.variables);
	vec_each (variable, &record->function.variables)
		variable->name = arena_strdup(&batch->arena, variable->name);
	vec_push(&batch->arena, &batch->functions, record);
	record->identity = (struct identity){ hash, batch->functions.count };
	g_hash_table_add(reader->functions, record);
	return record->identity.number;
}

static uint32_t function_flags(struct attributes *attributes)
{
	uint64_t inlining = attribute_number(attributes, AT_INLINE);
	uint32_t flags = 0;

	if (attribute(attributes, AT_EXTERNAL))
		flags |= FUNCTION_EXTERNAL;
	if (!attribute(attributes, AT_PROTOTYPED))
		flags |= FUNCTION_UNPROTOTYPED;
	if (inlining == DW_INL_declared_inlined || inlining == DW_INL_declared_not_inlined)
		flags |= FUNCTION_DECLARED_INLINE;
	if (attribute(attributes, AT_NORETURN))
		flags |= FUNCTION_NORETURN;
	return flags;
}

static struct instance declare_function(struct reader *reader, Dwarf_Die *die,
					struct attributes *attributes)
{
	struct declaring declaring = { .reader = reader };
	uint32_t first_origin = reader->origins.count;

	attributes_complete(reader, attributes);
	declaring.detail.flags = function_flags(attributes);
	declare_block(&declaring, die, 0);
	u64s_sort_unique(&declaring.labels);

	struct function function = { .name = attribute_name(reader, attributes),
				     .file = file_of_attribute(reader, attributes, AT_FILE),
				     .line = (uint32_t)attribute_number(attributes, AT_LINE),
				     .return_type = type_of(reader, attributes),
				     .variables = declaring.variables };

	if (context_of(reader, die->cu)->is_rust)
		function.name = rust_function_name(reader, die, function.name);

	struct instance instance = { intern(reader, &function,
					    (uint32_t)attribute_number(attributes, AT_COLUMN),
					    &declaring),
				     context_of(reader, die->cu)->number };

	for (uint32_t i = first_origin; i < reader->origins.count; i++)
		reader->origins.at[i].function = instance.function;
	remember(reader, die, (struct origin){ instance.function, instance.unit });
	return instance;
}

struct instance function_of(struct reader *reader, Dwarf_Die *die, struct attributes *attributes)
{
	struct instance instance = { 0 };
	Dwarf_Die abstract;
	bool concrete = attribute_die(reader, attributes, AT_ORIGIN, &abstract);
	const struct origin *known = recall(reader, concrete ? &abstract : die);

	if (known)
		return (struct instance){ known->function, known->position };
	if (!concrete)
		return declare_function(reader, die, attributes);
	if (reader_enter(reader)) {
		struct attributes earlier;

		attributes_read(reader, &abstract, &earlier);
		instance = function_of(reader, &abstract, &earlier);
		reader_leave(reader);
	}
	return instance;
}

const struct origin *origin_of(struct reader *reader, Dwarf_Die *die, struct attributes *attributes)
{
	Dwarf_Die abstract;

	if (!attribute_die(reader, attributes, AT_ORIGIN, &abstract))
		return recall(reader, die);

	const struct origin *origin = recall(reader, &abstract);

	if (!origin && reader_enter(reader)) {
		struct attributes earlier;

		attributes_read(reader, &abstract, &earlier);
		origin = origin_of(reader, &abstract, &earlier);
		reader_leave(reader);
	}
	return origin;
}

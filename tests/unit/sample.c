#include "tests/unit/sample.h"

/* SplitMix64. */
static uint64_t next(struct dice *dice)
{
	uint64_t z = dice->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

uint32_t roll(struct dice *dice, uint32_t limit)
{
	return limit ? (uint32_t)(next(dice) % limit) : 0;
}

uint64_t roll_bits(struct dice *dice, unsigned bits)
{
	uint64_t most = UINT64_MAX >> (64 - bits);

	if (!roll(dice, 8))
		return roll(dice, 2) ? most : 0;
	most >>= roll(dice, bits);
	return next(dice) & most;
}

static uint32_t roll_u32(struct dice *dice)
{
	return (uint32_t)roll_bits(dice, 32);
}

static int64_t roll_int(struct dice *dice)
{
	return unzigzag(roll_bits(dice, 64));
}

struct bytes roll_bytes(struct dice *dice, uint32_t size_limit)
{
	size_t size = roll(dice, size_limit);
	uint8_t *at = arena_alloc(dice->arena, size);

	for (size_t i = 0; i < size; i++)
		at[i] = (uint8_t)next(dice);
	return (struct bytes){ at, size };
}

/* Few letters, so that names share prefixes. */
static const char *roll_text(struct dice *dice)
{
	uint32_t length = roll(dice, 10);
	char *text = arena_zalloc(dice->arena, length + 1);

	while (length--)
		text[length] = "aab_\xff"[roll(dice, 5)];
	return text;
}

struct op roll_op(struct dice *dice)
{
	struct op op = { 0 };

	while (!op_operands(op.code) || (op.code >= OP_LIT0 && op.code < OP_REGX))
		op.code = (uint8_t)next(dice);
	if (op_operands(op.code) & OPERAND_NUMBER)
		op.number = roll(dice, 2) ? roll(dice, 34) : roll_bits(dice, 64);
	if (op_operands(op.code) & OPERAND_OFFSET)
		op.offset = roll_int(dice);
	if (op_operands(op.code) & OPERAND_DATA)
		op.data = roll_bytes(dice, 18);
	return op;
}

static u64_vec roll_refs(struct dice *dice)
{
	u64_vec refs;

	vec_make(dice->arena, &refs, roll(dice, 5));
	vec_each (ref, &refs) {
		uint32_t object = roll(dice, 2) ? 1 : (uint32_t)roll_bits(dice, 16);

		*ref = ref_make(object, roll_bits(dice, 40));
	}
	u64s_sort_unique(&refs);
	return refs;
}

static struct view_address roll_point(struct dice *dice, uint64_t base)
{
	uint64_t address = base + roll(dice, 48);

	return (struct view_address){ address, roll(dice, 200) ? roll(dice, 6) : MAX_VIEW };
}

/* Mostly one operation, as those have forms of their own. */
static struct bytes roll_expression(struct dice *dice)
{
	struct buffer out = { .arena = dice->arena };
	struct op op = roll_op(dice);

	if (!roll(dice, 3))
		return roll_bytes(dice, roll(dice, 2) ? 6 : 80);
	op_encode(&out, &op);
	if (roll(dice, 2))
		put_byte(&out, OP_STACK_VALUE);
	return buffer_bytes(&out);
}

static void roll_locations(struct dice *dice, uint64_t base, struct binding *binding)
{
	binding->everywhere = !roll(dice, 3);
	vec_make(dice->arena, &binding->locations, binding->everywhere ? 1 : roll(dice, 4));
	vec_each (location, &binding->locations) {
		location->expression = roll_expression(dice);
		if (binding->everywhere)
			break;

		struct view_address a = roll_point(dice, base), b = roll_point(dice, base);

		location->start = view_order(a, b) < 0 ? a : b;
		location->end = view_order(a, b) < 0 ? b : a;
	}
}

static void roll_scope_head(struct dice *dice, struct scope *root, struct scope *scope)
{
	static const uint32_t kinds[] = { SCOPE_BLOCK, SCOPE_INLINE, SCOPE_INLINE, SCOPE_RESUMED };
	uint32_t number = (uint32_t)(scope - root);

	scope->kind = number ? kinds[roll(dice, COUNT_OF(kinds))] : SCOPE_FUNCTION;
	if (number) {
		for (scope->parent = number - 1; roll(dice, 2);)
			scope->parent = root[scope->parent].parent;
		scope->depth = root[scope->parent].depth + 1;
	}

	const struct scope *parent = &root[scope->parent];

	if (scope->kind == SCOPE_BLOCK) {
		scope->instance = parent->instance;
		scope->function = parent->function;
		scope->unit = parent->unit;
		scope->block = roll_u32(dice);
		return;
	}
	scope->instance = number;
	scope->function = roll_u32(dice);
	scope->unit = roll(dice, 2) ? parent->unit : roll_u32(dice);
	scope->call_file = number ? roll_u32(dice) : 0;
	scope->call_line = number ? roll_u32(dice) : 0;
}

static void roll_scopes(struct dice *dice, uint64_t base, struct body *body)
{
	vec_make(dice->arena, &body->scopes, 1 + roll(dice, 8));
	vec_each (scope, &body->scopes) {
		bool root = scope == body->scopes.at;

		roll_scope_head(dice, body->scopes.at, scope);
		vec_make(dice->arena, &scope->ranges, root + roll(dice, 3));
		vec_each (range, &scope->ranges) {
			range->start =
				base + (root && range == scope->ranges.at ? 0 : roll(dice, 48));
			range->end = range->start + roll(dice, 16);
		}
		vec_make(dice->arena, &scope->entries,
			 scope->kind == SCOPE_BLOCK ? 0 : 1 + roll(dice, 3));
		vec_each (entry, &scope->entries)
			*entry = roll_point(dice, base);
		scope->first_binding = body->bindings.count;
		scope->bindings = roll(dice, 3);
		for (uint32_t i = 0; i < scope->bindings; i++) {
			struct binding binding = { .variable = roll_u32(dice) };

			roll_locations(dice, base, &binding);
			vec_push(dice->arena, &body->bindings, binding);
		}
	}
}

static void roll_body(struct dice *dice, struct body *body)
{
	uint64_t base = roll_bits(dice, 39), address = base;
	struct row row = { .address = base };

	roll_scopes(dice, base, body);
	for (uint32_t rows = roll(dice, 24); rows; rows--) {
		uint32_t step = roll(dice, 3);

		row.address += step;
		row.view = step || !body->rows.count ? 0 : (uint16_t)(row.view + 1);
		row.file = roll(dice, 4) ? roll(dice, 3) : roll_u32(dice);
		row.line = roll(dice, 4) ? row.line + roll(dice, 9) - 3 : roll_u32(dice);
		row.flags = (uint8_t)roll(dice, 2 * ROW_PROLOGUE_END);
		vec_push(dice->arena, &body->rows, row);
	}
	roll_locations(dice, base, &body->frame_base);
	vec_make(dice->arena, &body->frame_rules, roll(dice, 4));
	vec_each (rule, &body->frame_rules) {
		rule->address = address;
		rule->reg = roll(dice, 4) ? roll(dice, 32) : NO_REGISTER;
		rule->offset = roll_int(dice);
		address += 1 + roll(dice, 16);
	}
}

static void roll_variables(struct dice *dice, variable_vec *variables)
{
	vec_make(dice->arena, variables, roll(dice, 5));
	vec_each (variable, variables) {
		variable->name = roll_text(dice);
		variable->flags = roll(dice, 2 * VARIABLE_FIXED);
		variable->type = roll_u32(dice);
		variable->line = roll_u32(dice);
		variable->block = roll_u32(dice);
		if (variable->flags & VARIABLE_FIXED)
			variable->location = roll_bytes(dice, 12);
	}
}

static void roll_unit(struct dice *dice, struct unit *unit)
{
	unit->flags = roll(dice, 2 * UNIT_REDUCED);
	unit->file = roll_u32(dice);
	roll_variables(dice, &unit->globals);
}

static void roll_declarations(struct dice *dice, declaration_vec *page)
{
	vec_make(dice->arena, page, 1 + roll(dice, 8));
	vec_each (declaration, page) {
		declaration->name = roll_u32(dice);
		declaration->file = roll_u32(dice);
		declaration->line = roll_u32(dice);
	}
}

static void roll_locals(struct dice *dice, struct function *function)
{
	function->return_type = roll_u32(dice);
	roll_variables(dice, &function->variables);
}

static void roll_source(struct dice *dice, struct bytes *source)
{
	*source = roll_bytes(dice, 200);
}

static void roll_excerpts(struct dice *dice, struct excerpts *excerpts)
{
	uint32_t count = roll(dice, 8);

	excerpts->lines = roll(dice, 2000);
	vec_make(dice->arena, &excerpts->list, count);
	vec_each (excerpt, &excerpts->list) {
		excerpt->gap = roll(dice, 200);
		excerpt->text = roll_text(dice);
	}
}

static void roll_alias_groups(struct dice *dice, aliases_vec *page)
{
	uint64_t address = 0;

	vec_make(dice->arena, page, 1 + roll(dice, 6));
	vec_each (aliases, page) {
		aliases->address = address += roll(dice, 2) ? 16 : 1 + roll_bits(dice, 36);
		aliases->body = roll_u32(dice);
		vec_make(dice->arena, &aliases->symbols, 1 + roll(dice, 3));
		vec_each (symbol, &aliases->symbols) {
			symbol->name_number = roll_u32(dice);
			symbol->size = roll(dice, 2) ? roll(dice, 20) : roll_bits(dice, 64);
			symbol->flags = roll(dice, 1 << SYMBOL_FLAG_BITS);
			symbol->local_entry = roll(dice, 65);
		}
	}
}

static void roll_nokprobe_ranges(struct dice *dice, nokprobe_vec *nokprobe)
{
	uint64_t address = 0;

	vec_make(dice->arena, nokprobe, 1 + roll(dice, 8));
	vec_each (barred, nokprobe) {
		barred->start = address += roll_bits(dice, 35);
		barred->end = address += 1 + roll_bits(dice, 35);
		barred->reason = 1 + roll(dice, NOKPROBE_END - 1);
	}
}

static void roll_members(struct dice *dice, struct type *type)
{
	vec_make(dice->arena, &type->members, roll(dice, 6));
	vec_each (member, &type->members) {
		bool enumerator = type->kind == TYPE_ENUM, parameter = type->kind == TYPE_FUNCTION;

		member->name = parameter ? "" : roll_text(dice);
		member->type = enumerator ? 0 : roll_u32(dice);
		member->bit_size = enumerator || parameter ? 0 : roll(dice, 65);
		member->value = parameter ? 0 : roll_int(dice);
	}
}

static void roll_type(struct dice *dice, struct type *type)
{
	uint32_t kind = type->kind = roll(dice, TYPE_OTHER + 1);
	bool scalar = kind == TYPE_BASE || kind == TYPE_OTHER;

	type->name = scalar || kind == TYPE_TYPEDEF || kind == TYPE_TAG ? roll_text(dice) : "";
	if (scalar || (kind >= TYPE_ARRAY && kind <= TYPE_ENUM))
		type->size = roll_bits(dice, 64);
	if (kind == TYPE_BASE || kind == TYPE_ENUM)
		type->encoding = roll(dice, ENCODING_FLOAT + 1);
	if ((kind >= TYPE_POINTER && kind <= TYPE_ARRAY) || kind == TYPE_FUNCTION)
		type->target = roll_u32(dice);
	if (kind >= TYPE_STRUCT && kind <= TYPE_FUNCTION)
		roll_members(dice, type);
	if (kind != TYPE_TAG)
		return;
	type->encoding = TYPE_STRUCT + roll(dice, 3);
	vec_make(dice->arena, &type->definitions, roll(dice, 4));
	vec_each (definition, &type->definitions) {
		definition->type = roll_u32(dice);
		definition->units = roll_refs(dice);
	}
}

static void roll_file(struct dice *dice, struct file *file)
{
	u64_vec bodies = roll_refs(dice);

	file->path = roll_text(dice);
	vec_each (body, &bodies) {
		uint32_t a = roll_u32(dice), b = roll_u32(dice);

		vec_push(dice->arena, &file->uses,
			 (struct file_use){ *body, a < b ? a : b, a < b ? b : a });
	}
}

static void roll_names(struct dice *dice, union sample *page)
{
	string_vec texts;

	vec_make(dice->arena, &texts, 1 + roll(dice, 8));
	vec_each (text, &texts)
		*text = roll_text(dice);
	strings_sort_unique(&texts);
	vec_each (text, &texts) {
		struct name name = { .text = *text };

		for (unsigned kind = 0; kind < NAME_KINDS; kind++)
			if (!roll(dice, 3))
				name.refs[kind] = roll_refs(dice);
		vec_push(dice->arena, &page->names, name);
	}
}

static void roll_object(struct dice *dice, struct object *object)
{
	uint64_t address = 0;

	object->name = roll_text(dice);
	object->build_id = roll_bytes(dice, 21);
	object->flags = roll(dice, 2 * OBJECT_NO_DWARF);
	object->base = roll_bits(dice, 64);
	object->units = roll_u32(dice);
	object->bodies = roll_u32(dice);
	object->inline_instances = roll_u32(dice);
	object->symbols = roll_u32(dice);
	vec_make(dice->arena, &object->sections, roll(dice, 5));
	vec_each (section, &object->sections) {
		section->name = roll_text(dice);
		section->address = address += roll_bits(dice, 36);
		section->size = roll_bits(dice, 36);
		section->flags = roll(dice, 2 * SECTION_UNLOADED);
	}
}

static void roll_build(struct dice *dice, struct build *build)
{
	build->release = roll_text(dice);
	build->arch = roll_text(dice);
	build->capabilities = roll(dice, CAN_ALL + 1);
	build->objects = roll_u32(dice);
	build->functions = roll_u32(dice);
	build->types = roll_u32(dice);
	build->files = roll_u32(dice);
	build->name_pages = roll_u32(dice);
}

static void roll_enum_bucket(struct dice *dice, struct enum_bucket *bucket)
{
	uint32_t number = 0;

	bucket->hashes = 1 + roll_bits(dice, 32);
	vec_make(dice->arena, &bucket->types, roll(dice, 16));
	vec_each (type, &bucket->types)
		*type = number += 1 + (uint32_t)roll_bits(dice, 27);
}

static void roll_enum_units(struct dice *dice, u64_vec *units)
{
	*units = roll_refs(dice);
}

static void roll_call_page(struct dice *dice, struct call_page *page)
{
	uint32_t callees = roll(dice, 16), calls = roll(dice, 40);
	uint64_t callee = 0, address = 0;

	vec_make(dice->arena, &page->callees, callees);
	vec_each (one, &page->callees)
		*one = callee += (1 + roll_bits(dice, 33)) * (roll(dice, 2) ? 16 : 1);
	vec_make(dice->arena, &page->calls, calls);
	vec_each (call, &page->calls) {
		call->address = address += 1 + roll_bits(dice, 34);
		call->callee = roll(dice, callees + 1);
		call->tail = roll(dice, 2);
	}
}

static void roll_local_enums(struct dice *dice, u64_vec *types)
{
	uint32_t count = roll(dice, 20);
	uint64_t type = 0;

	vec_make(dice->arena, types, count);
	vec_each (one, types)
		*one = type += 1 + roll_bits(dice, 20);
}

static void roll_doubts(struct dice *dice, doubt_vec *page)
{
	uint32_t count = roll(dice, 40);
	uint64_t address = 0;

	vec_make(dice->arena, page, count);
	vec_each (doubt, page) {
		address += roll_bits(dice, 34);
		doubt->address = address;
		doubt->view = roll_u32(dice);
		doubt->lead_in = roll(dice, 16);
	}
}

static void roll_macro_page(struct dice *dice, macro_vec *page)
{
	uint32_t count = roll(dice, 20);

	vec_make(dice->arena, page, count);
	vec_each (macro, page) {
		macro->name = roll_text(dice);
		macro->kind = roll(dice, MACRO_CONTESTED + 2);
		macro->text = macro->kind == MACRO_MEMBER || macro->kind == MACRO_ACCESSOR
				      ? roll_text(dice)
				      : NULL;
		macro->takes = macro->kind == MACRO_ACCESSOR ? roll_text(dice) : NULL;
		if (macro->kind != MACRO_CONSTANT)
			continue;
		macro->size = 1U << roll(dice, 4);
		macro->flags = roll(dice, 4);
		macro->value = roll_bits(dice, 64);
		macro->header = (uint32_t)roll_bits(dice, 32);
		macro->order = (uint32_t)roll_bits(dice, 32);
	}
}

static void roll_type_details(struct dice *dice, type_detail_vec *page)
{
	uint32_t count = roll(dice, 20);

	vec_make(dice->arena, page, count);
	vec_each (detail, page) {
		detail->flags = roll(dice, 16);
		detail->alignment = roll_u32(dice);
		detail->underlying = roll_u32(dice);
		for (uint32_t i = roll(dice, 4); i > 0; i--) {
			struct member_alignment member = { roll_u32(dice), roll_u32(dice) };

			vec_push(dice->arena, &detail->members, member);
		}
		for (uint32_t i = roll(dice, 4); i > 0; i--) {
			struct type_place place = { roll_u32(dice), roll_u32(dice) };

			vec_push(dice->arena, &detail->places, place);
		}
	}
}

static void roll_function_details(struct dice *dice, function_detail_vec *page)
{
	uint32_t count = roll(dice, 20);

	vec_make(dice->arena, page, count);
	vec_each (detail, page) {
		detail->flags = roll(dice, 32);
		for (uint32_t i = roll(dice, 6); i > 0; i--)
			vec_push(dice->arena, &detail->depths, roll_u32(dice));
	}
}

static void roll_object_detail(struct dice *dice, struct object_detail *detail)
{
	detail->compiler = roll_text(dice);
	detail->flags = roll(dice, 2);
	detail->elf_type = roll_u32(dice);
	detail->elf_flags = roll_u32(dice);
	detail->entry = roll_bits(dice, 64);
	for (uint32_t i = roll(dice, 8); i > 0; i--) {
		struct section_detail section = { roll_u32(dice), roll_u32(dice),
						  roll_bits(dice, 64), roll_bits(dice, 64) };

		vec_push(dice->arena, &detail->sections, section);
	}
	for (uint32_t i = roll(dice, 8); i > 0; i--) {
		struct loose_symbol symbol = { roll_text(dice), roll_bits(dice, 64),
					       roll_bits(dice, 64), roll(dice, 256) };

		vec_push(dice->arena, &detail->loose_symbols, symbol);
	}
	detail->weak_symbols = roll_refs(dice);
	detail->types = roll_refs(dice);
	detail->header_globals = roll_refs(dice);
}

static void roll_unwind_page(struct dice *dice, struct unwind_page *page)
{
	for (uint32_t i = 1 + roll(dice, 3); i > 0; i--) {
		struct unwind_start start = { roll_text(dice), roll_bits(dice, 64), roll_int(dice),
					      roll_bits(dice, 64), roll_bytes(dice, 10) };

		vec_push(dice->arena, &page->starts, start);
	}
	for (uint32_t i = roll(dice, 20); i > 0; i--) {
		struct unwind_entry entry = { roll_bits(dice, 64), roll_bits(dice, 64),
					      roll(dice, page->starts.count),
					      roll_bytes(dice, 30) };

		vec_push(dice->arena, &page->entries, entry);
	}
}

static void roll_labels(struct dice *dice, label_vec *page)
{
	u64_vec functions = roll_refs(dice);

	vec_each (function, &functions) {
		struct source_label label = { *function, roll_u32(dice), roll_text(dice) };

		vec_push(dice->arena, page, label);
	}
}

static void roll_hazards(struct dice *dice, u64_vec *page)
{
	*page = roll_refs(dice);
}

static void roll_tracepoints(struct dice *dice, struct tracepoints *tracepoints)
{
	for (uint32_t i = roll(dice, 6); i > 0; i--) {
		struct stored_event event = {
			roll_text(dice), roll_text(dice), roll_text(dice), { 0 }
		};
		struct stored_system_call call = { roll_text(dice), roll_u32(dice) };

		for (uint32_t j = roll(dice, 3); j > 0; j--) {
			struct dynamic_field field = { roll_text(dice), roll_text(dice) };

			vec_push(dice->arena, &event.dynamic, field);
		}
		vec_push(dice->arena, &tracepoints->events, event);
		vec_push(dice->arena, &tracepoints->system_calls, call);
	}
}

/* The streams that go through a struct codec, each with the X of its roll_X() and code_X(). */
#define CODED_STREAMS(X)                             \
	X(STREAM_UNITS, unit)                        \
	X(STREAM_SYMBOLS, alias_groups)              \
	X(STREAM_NOKPROBE, nokprobe_ranges)          \
	X(STREAM_FUNCTIONS, declarations)            \
	X(STREAM_TYPES, type)                        \
	X(STREAM_FILES, file)                        \
	X(STREAM_OBJECTS, object)                    \
	X(STREAM_BUILD, build)                       \
	X(STREAM_LOCALS, locals)                     \
	X(STREAM_TEXTS, source)                      \
	X(STREAM_ENUMERATORS, enum_bucket)           \
	X(STREAM_ENUM_UNITS, enum_units)             \
	X(STREAM_MACROS, macro_page)                 \
	X(STREAM_CALLS, call_page)                   \
	X(STREAM_LOCAL_ENUMS, local_enums)           \
	X(STREAM_DOUBTS, doubts)                     \
	X(STREAM_STATEMENTS, excerpts)               \
	X(STREAM_TYPE_DETAILS, type_details)         \
	X(STREAM_FUNCTION_DETAILS, function_details) \
	X(STREAM_OBJECT_DETAILS, object_detail)      \
	X(STREAM_LABELS, labels)                     \
	X(STREAM_HAZARDS, hazards)                   \
	X(STREAM_TRACEPOINTS, tracepoints)           \
	X(STREAM_UNWIND, unwind_page)

union sample sample_make(enum stream stream, uint64_t seed, struct arena *arena)
{
	struct dice dice = { seed, arena };
	union sample sample;

	memset(&sample, 0, sizeof(sample));
	if (stream == STREAM_BODIES)
		roll_body(&dice, &sample.body);
	if (stream == STREAM_NAMES)
		roll_names(&dice, &sample);
#define ROLL(its_stream, member)  \
	if (stream == its_stream) \
		roll_##member(&dice, &sample.member);
	CODED_STREAMS(ROLL)
	return sample;
}

static void code_sample(enum stream stream, struct codec *codec, union sample *sample)
{
#define CODE(its_stream, member)  \
	if (stream == its_stream) \
		code_##member(codec, &sample->member);
	CODED_STREAMS(CODE)
}

struct plain_block sample_block(enum stream stream, uint64_t first_seed, uint32_t count,
				struct arena *arena)
{
	struct arena scratch;
	struct draft draft;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	draft_init(&draft, arena, stream == STREAM_BODIES ? BODY_COLUMNS : CODEC_COLUMNS);
	for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
		union sample sample = sample_make(stream, seed, arena);

		struct name_writer page = { .draft = &draft };

		if (stream == STREAM_BODIES)
			body_encode(&sample.body, &draft, &scratch);
		else if (stream == STREAM_NAMES)
			vec_each (name, &sample.names)
				name_encode(&page, name);
		else
			code_sample(stream, &(struct codec){ .out = &draft }, &sample);
		draft_end_record(&draft, key_make(stream, seed));
	}
	return draft_finish(&draft, arena);
}

static bool decode_names(struct record record, struct arena *arena, union sample *page)
{
	struct name_reader reader = { .record = record };
	while (name_next(&reader))
		vec_push(arena, &page->names, name_decode(&reader, arena));
	return record_ok(&reader.record);
}

bool sample_decode(enum stream stream, struct record record, struct arena *arena,
		   union sample *sample)
{
	memset(sample, 0, sizeof(*sample));
	if (stream == STREAM_BODIES)
		return body_decode(&record, (struct body_room[]){ body_room_for(&record) }, arena,
				   arena, &sample->body);
	if (stream == STREAM_NAMES)
		return decode_names(record, arena, sample);
	code_sample(stream, &(struct codec){ .in = &record, .arena = arena }, sample);
	return record_ok(&record);
}

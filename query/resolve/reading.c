#include "query/resolve/reading.h"

#include "query/resolve/raw.h"
#include "query/resolve/recording.h"
#include "schema/base/text.h"

/* Text is read to a fixed length, as a hit with a long string would be dropped without a word. */
enum { CHARS = 256, MEMBER_CHARS = 64 };

enum { MAX_ITEMS = 64 };

static bool plan_operand(struct planner *planner, const struct operand *operand, unsigned depth,
			 struct reading *reading);

/* A failure takes its slots back. */
static bool plan_or_undo(struct planner *planner, const struct operand *operand, unsigned depth,
			 struct reading *reading)
{
	struct capture before = *planner->capture;

	if (plan_operand(planner, operand, depth, reading))
		return true;
	*planner->capture = before;
	*reading = (struct reading){ .name = reading->name };
	return false;
}

/* What is spelled with `char`, and not u8 or the like. */
static bool is_char(struct query *query, struct typed typed)
{
	return type_shape(query, typed).size == 1 && ends_with(type_spelling(query, typed), "char");
}

/* `size` is that of the array, or 0 if it is not known. */
static bool plan_chars(struct planner *planner, const struct operand *operand, uint64_t size,
		       unsigned depth, struct reading *reading)
{
	struct query *query = planner->query;
	struct place place = operand_place(query, operand, size ? 8 * size : 8);
	uint32_t length = depth ? MEMBER_CHARS : CHARS;

	if (place.kind != PLACE_MEMORY)
		return operand_unavailable(query, operand,
					   place.why ? place.why
						     : "is not in memory here; name an element");
	if (size && size <= length)
		length = size <= MAX_ELEMENTS ? (uint32_t)size : (uint32_t)size / 4 * 4;

	const char *text =
		fetch_of_memory(query, planner->site, operand, place.value, planner->user);

	reading->kind = READING_CHARS;
	reading->whole = length == size;
	return text && capture_bytes(query, planner->capture, text, length, &reading->slot) &&
	       capture_guards(query, planner->capture, text, 0, 1, &reading->guards) &&
	       capture_guards(query, planner->capture, text, length - 1, length,
			      &reading->end_guards);
}

/* A pointer whose text cannot be recorded is still a pointer. */
static void add_pointed_chars(struct planner *planner, struct operand operand, unsigned depth,
			      struct reading *pointer)
{
	struct capture before = *planner->capture;
	struct reading chars = { 0 };

	if (operand_deref(planner->query, planner->site, &operand) &&
	    plan_chars(planner, &operand, 0, depth, &chars))
		vec_push(planner->query->arena, &pointer->items, chars);
	else
		*planner->capture = before;
}

static enum style style_of(struct query *query, const struct shape *shape)
{
	if (shape->kind == TYPE_POINTER)
		return type_shape(query, shape->target).kind == TYPE_FUNCTION ? STYLE_SYMBOL
									      : STYLE_POINTER;
	if (shape->kind == TYPE_ENUM)
		return STYLE_ENUM;
	if (shape->kind != TYPE_BASE || shape->type->encoding == ENCODING_FLOAT)
		return STYLE_HEX;
	return shape->type->encoding == ENCODING_BOOL ? STYLE_BOOL
	       : shape_is_signed(shape)		      ? STYLE_SIGNED
						      : STYLE_NATURAL;
}

static bool plan_number(struct planner *planner, const struct operand *operand,
			const struct shape *shape, struct reading *reading)
{
	reading->kind = READING_NUMBER;
	reading->bits = (uint32_t)(8 * shape->size);
	reading->enumeration = shape->kind == TYPE_ENUM ? shape->type : NULL;
	reading->is_signed = shape_is_signed(shape) ||
			     (reading->enumeration && shape->type->encoding == ENCODING_SIGNED);
	planner->capture->needs_layout |= reading->style == STYLE_SYMBOL;
	return record_number(planner, operand,
			     operand->bit_size && operand->bit_size <= 64 ? operand->bit_size
									  : reading->bits,
			     reading);
}

/* A member that a site lacks stays as an absent item. False once there is no more room. */
static bool add_item(struct planner *planner, const struct operand *operand, const char *name,
		     unsigned depth, struct reading *owner)
{
	struct reading item = { .name = name };

	if (owner->items.count == MAX_ITEMS || (!plan_or_undo(planner, operand, depth, &item) &&
						planner->query->error->code == ERROR_LIMIT))
		return owner->whole = false;
	vec_push(planner->query->arena, &owner->items, item);
	return true;
}

/* The members of an anonymous member count as its owner's. */
static void add_members(struct planner *planner, const struct operand *operand,
			const struct shape *shape, unsigned nesting, struct reading *record)
{
	vec_each (member, &shape->type->members) {
		struct operand own = operand_field(*operand, type_field(shape, member));
		struct shape inner = type_shape(planner->query, own.typed);

		if (!record->whole || ++planner->nodes > UINT16_MAX)
			return;
		if (*member->name)
			add_item(planner, &own, member->name, 1, record);
		else if ((inner.kind == TYPE_STRUCT || inner.kind == TYPE_UNION) &&
			 nesting < MAX_NESTING)
			add_members(planner, &own, &inner, nesting + 1, record);
	}
}

static void add_elements(struct planner *planner, const struct operand *operand,
			 const struct shape *shape, struct reading *list)
{
	for (uint64_t i = 0, size = shape->size / shape->type->size; i < shape->type->size; i++) {
		struct operand element =
			operand_field(*operand, (struct field){ shape->target, 8 * size * i, 0 });

		if (!add_item(planner, &element, NULL, 0, list))
			return;
	}
}

/* One in memory is guarded at its ends, and then its items need no guards. */
static bool plan_aggregate(struct planner *planner, const struct operand *operand,
			   const struct shape *shape, struct reading *reading)
{
	struct query *query = planner->query;
	struct capture *capture = planner->capture;
	const char *vouched = capture->vouched;
	struct place place = operand_place(query, operand, 8 * shape->size);

	if (operand->place.kind == PLACE_NONE)
		return operand_unavailable(query, operand, operand->place.why);
	if (place.kind == PLACE_MEMORY && shape->size) {
		const char *text =
			fetch_of_memory(query, planner->site, operand, place.value, planner->user);

		if (!text || !capture_guards(query, capture, text, 0, (uint32_t)shape->size,
					     &reading->guards))
			return false;
		capture->vouched = fetch_pointer(query->arena, text);
	}
	reading->kind = shape->kind == TYPE_ARRAY ? READING_LIST : READING_RECORD;
	reading->whole = true;
	if (shape->kind == TYPE_ARRAY)
		add_elements(planner, operand, shape, reading);
	else
		add_members(planner, operand, shape, 0, reading);
	capture->vouched = vouched;

	/* Otherwise the last item has left its reason. */
	vec_each (item, &reading->items)
		if (item->kind != READING_ABSENT)
			return true;
	return !reading->items.count && reading->whole;
}

/* `depth` is 1 within a struct. */
static bool plan_operand(struct planner *planner, const struct operand *operand, unsigned depth,
			 struct reading *reading)
{
	struct query *query = planner->query;
	struct shape shape = type_shape(query, operand->typed);

	if (shape.kind == TYPE_ARRAY && type_is_called(shape.target, "char") &&
	    is_char(query, shape.target) && (operand->place.kind == PLACE_MEMORY || !shape.size))
		return plan_chars(planner, operand, shape.size, depth, reading);
	if (depth && (shape_is_aggregate(&shape) || !is_width(shape.size))) {
		reading->kind = READING_SKIPPED;
		return true;
	}
	if (shape.kind == TYPE_ARRAY && !shape.size)
		return operand_unavailable(
			query, operand,
			"is an array of unknown length; give an index, or a type such as x8[16]");
	if (shape_is_aggregate(&shape))
		return plan_aggregate(planner, operand, &shape, reading);
	if (!is_width(shape.size))
		return operand_unavailable(query, operand,
					   arena_printf(query->arena,
							"is %s, which has no value to show",
							type_spelling(query, operand->typed)));
	reading->style = style_of(query, &shape);
	reading->swapped =
		!operand->bit_size &&
		type_is_called(operand->typed,
			       query->arch->big_endian ? "__le[136][624]" : "__be[136][624]");
	if (!plan_number(planner, operand, &shape, reading))
		return false;
	if (shape.kind == TYPE_POINTER && is_char(query, shape.target))
		add_pointed_chars(planner, *operand, depth, reading);
	return true;
}

static enum style style_named(const char *type)
{
	if (starts_with(type, "sym"))
		return STYLE_SYMBOL;
	return *type == 's'		      ? STYLE_SIGNED
	       : *type == 'u' || *type == 'b' ? STYLE_UNSIGNED
	       : *type == 'c'		      ? STYLE_CHAR
					      : STYLE_HEX;
}

/* A value that the kernel fetches as it would for an added probe. */
static bool plan_fetched(struct planner *planner, const struct argument *argument,
			 struct reading *reading)
{
	struct query *query = planner->query;
	uint32_t word = query_word(query), slot;
	struct fetch fetch;

	if (!fetch_argument(query, planner->site, argument, &fetch))
		return false;

	const char *type = fetch.type		     ? fetch.type
			   : raw_is_text(fetch.text) ? "string"
			   : word == 8		     ? "x64"
						     : "x32";
	const char *bracket = strchr(type, '[');
	uint32_t count = bracket ? (uint32_t)strtoul(bracket + 1, NULL, 10) : 1;
	bool string = strstr(type, "string");
	struct reading item = { .kind = string ? READING_STRING : READING_NUMBER,
				.name = reading->name,
				.style = style_named(type) };
	uint32_t size = string			     ? 4
			: item.style == STYLE_CHAR   ? 1
			: item.style == STYLE_SYMBOL ? word
						     : fetch.size / count;

	/* Symbols are named here, from the index. */
	if (item.style == STYLE_SYMBOL)
		type = arena_printf(query->arena, "x%u%s", 8 * word, bracket ? bracket : "");
	planner->capture->needs_layout |= item.style == STYLE_SYMBOL;
	if (!capture_slot(query, planner->capture, fetch.text, type, size * count, &slot))
		return false;
	*reading = (struct reading){ .kind = READING_LIST, .name = reading->name, .whole = true };
	item.slot = slot;
	item.bits = 8 * size;
	for (; item.element < count; item.element++) {
		vec_make(query->arena, &item.parts, 1);
		*item.parts.at = (struct part){
			value_recorded(query->arena, slot, item.element * size, size), 0, item.bits
		};
		vec_push(query->arena, &reading->items, item);
	}
	if (!bracket)
		*reading = reading->items.at[0];

	/* A string tells of its own faults. */
	return (string && !bracket) ||
	       capture_guards(query, planner->capture, fetch.text, 0,
			      count * (string ? word : size), &reading->guards);
}

static bool plan_argument(struct planner *planner, const struct argument *argument,
			  struct reading *reading, const char **c_type)
{
	struct query *query = planner->query;
	const struct format *format = &argument->format;
	struct operand operand = { 0 };

	if (argument->atom && !raw_check(query, planner->site, argument))
		return false;
	if (planner->site->module && !operand_of_argument(query, planner->site, argument, &operand))
		return false;
	if (!operand.typed.store)
		return plan_fetched(planner, argument, reading);

	struct shape shape = type_shape(query, operand.typed);

	*c_type = type_spelling(query, operand.typed);
	if (!format->name && (shape_is_aggregate(&shape) || shape.size <= sizeof(uint64_t)))
		return plan_operand(planner, &operand, 0, reading);
	if (!format->name || format->count || *format->name == 'b' ||
	    strstr(format->name, "string") || shape.kind == TYPE_ARRAY || !is_width(shape.size))
		return plan_fetched(planner, argument, reading);
	reading->style = style_named(format->name);
	if (!plan_number(planner, &operand, &shape, reading))
		return false;
	if (reading->style == STYLE_CHAR)
		reading->bits = 8;
	else if (format->bits && format->bits < reading->bits)
		reading->bits = format->bits;
	return true;
}

bool reading_plan(struct query *query, const struct site *site, const struct argument *argument,
		  struct capture *capture, struct reading *reading)
{
	struct planner planner = { query, site, capture, argument->user, 0 };
	struct capture before = *capture;
	const char *c_type;

	*reading = (struct reading){ 0 };
	if (plan_argument(&planner, argument, reading, &c_type))
		return true;
	*capture = before;
	*reading = (struct reading){ 0 };
	return false;
}

bool reading_try(struct query *query, const struct site *site, const struct argument *argument,
		 struct fetch *fetch)
{
	struct capture capture = { .bytes = 0 };
	struct planner planner = { query, site, &capture, argument->user, 0 };
	struct reading reading = { 0 };

	*fetch = (struct fetch){ .text = "", .c_type = "" };
	if (!plan_argument(&planner, argument, &reading, &fetch->c_type))
		return false;
	vec_each (item, &reading.items)
		fetch->partial |= item->kind == READING_ABSENT;
	fetch->bulky = reading.kind == READING_LIST || reading.kind == READING_RECORD;
	return true;
}

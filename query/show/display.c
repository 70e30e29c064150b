#include "query/show/display.h"

#include "schema/base/text.h"

/* Text is read to a fixed length, as a hit with a long string would be dropped without a word. */
enum { CHARS = 256, MEMBER_CHARS = 64 };

enum { MAX_ITEMS = 64, MAX_MEMBERS_SEEN = UINT16_MAX };

struct builder {
	struct question *question;
	const struct site *site;
	bool user;	  /* @user */
	unsigned members; /* seen so far */
};

static bool build(struct builder *builder, const struct value *value, bool in_struct,
		  struct display *display);

/* Whether a type is spelled with `char`, and not as u8 or the like. */
static bool is_char(struct question *question, struct typed typed)
{
	return type_shape(question, typed).size == 1 &&
	       ends_with(type_spelling(question, typed), "char");
}

/* `size` is that of the array, or 0 if it is not known. */
static bool build_chars(struct builder *builder, const struct value *value, uint64_t size,
			bool in_struct, struct display *chars)
{
	chars->kind = DISPLAY_CHARS;
	chars->variable = value->name;
	chars->size = in_struct ? MEMBER_CHARS : CHARS;
	if (size && size <= chars->size)
		chars->size = size <= MAX_ELEMENTS ? (uint32_t)size : (uint32_t)size / 4 * 4;
	chars->whole = chars->size == size;
	chars->user = builder->user;
	chars->address = value_address(builder->question, value, size,
				       "is not in memory here; name an element");
	return chars->address;
}

static enum style style_of_shape(struct question *question, const struct shape *shape)
{
	if (shape->kind == TYPE_POINTER)
		return type_shape(question, shape->target).kind == TYPE_FUNCTION ? STYLE_SYMBOL
										 : STYLE_POINTER;
	if (shape->type == type_duration().builtin)
		return STYLE_DURATION;
	if (shape->kind == TYPE_ENUM)
		return STYLE_ENUM;
	if (shape->kind != TYPE_BASE || shape->type->encoding == ENCODING_FLOAT)
		return STYLE_HEX;
	if (shape->type->encoding == ENCODING_BOOL)
		return STYLE_BOOL;
	return shape_is_signed(shape) ? STYLE_SIGNED : STYLE_NATURAL;
}

/* Strings and paths have no style. */
static enum style style_of_format(struct format format)
{
	static const enum style styles[] = {
		[FORMAT_NONE] = STYLE_HEX,	    [FORMAT_HEX] = STYLE_HEX,
		[FORMAT_SIGNED] = STYLE_SIGNED,	    [FORMAT_UNSIGNED] = STYLE_UNSIGNED,
		[FORMAT_BITFIELD] = STYLE_UNSIGNED, [FORMAT_SYMBOL] = STYLE_SYMBOL,
		[FORMAT_SYMSTR] = STYLE_SYMBOL,	    [FORMAT_CHAR] = STYLE_CHAR,
		[FORMAT_ERRNO] = STYLE_ERRNO,	    [FORMAT_OCTAL] = STYLE_OCTAL,
		[FORMAT_NAME] = STYLE_NAME,	    [FORMAT_FLAGS] = STYLE_FLAGS,
		[FORMAT_IP4] = STYLE_IP4,	    [FORMAT_IP6] = STYLE_IP6,
		[FORMAT_MAC] = STYLE_MAC,	    [FORMAT_TEXT] = STYLE_TEXT,
		[FORMAT_BYTES] = STYLE_BYTES,
	};

	return styles[format.kind];
}

static bool build_number(struct builder *builder, const struct value *value,
			 const struct shape *shape, struct display *number)
{
	number->kind = DISPLAY_NUMBER;
	number->bits = (uint32_t)(8 * shape->size);
	number->enumeration = shape->kind == TYPE_ENUM ? shape->type : NULL;
	number->is_signed = shape_has_sign(shape);
	return value_parts(builder->question, value,
			   value->bit_size && value->bit_size <= 64 ? value->bit_size
								    : number->bits,
			   builder->user, &number->parts);
}

/* A member that the site lacks stays as an absent item. False once there is no more room. */
static bool add_item(struct builder *builder, const struct value *value, const char *name,
		     struct display *owner)
{
	struct question *question = builder->question;
	struct display item = { .name = name };

	if (owner->items.count == MAX_ITEMS) {
		owner->whole = false;
		return false;
	}
	if (!build(builder, value, owner->kind == DISPLAY_RECORD, &item))
		item = (struct display){
			.name = name, .why = arena_strdup(question->arena, question->error->message)
		};
	vec_push(question->arena, &owner->items, item);
	return true;
}

/* The members of an anonymous member count as its owner's. */
static void add_members(struct builder *builder, const struct value *value,
			const struct shape *shape, unsigned nesting, struct display *record)
{
	vec_each (member, &shape->type->members) {
		struct value own = value_subobject(*value, type_subobject(shape, member));
		struct shape inner = type_shape(builder->question, own.typed);

		if (!record->whole || ++builder->members > MAX_MEMBERS_SEEN)
			return;
		if (*member->name)
			add_item(builder, &own, member->name, record);
		else if ((inner.kind == TYPE_STRUCT || inner.kind == TYPE_UNION) &&
			 nesting < MAX_NESTING)
			add_members(builder, &own, &inner, nesting + 1, record);
	}
}

static void add_elements(struct builder *builder, const struct value *value,
			 const struct shape *shape, struct display *list)
{
	for (uint64_t i = 0, size = shape->size / shape->type->size; i < shape->type->size; i++) {
		struct value element = value_subobject(
			*value, (struct subobject){ shape->target, 8 * size * i, 0 });

		if (++builder->members > MAX_MEMBERS_SEEN ||
		    !add_item(builder, &element, NULL, list)) {
			list->whole = false;
			return;
		}
	}
}

/* Fails, for the last item's reason, if there are items and all are absent. */
static bool display_has_items(const struct display *display, struct error *error)
{
	vec_each (item, &display->items)
		if (item->kind != DISPLAY_ABSENT)
			return true;
	return !display->items.count ||
	       fail(error, ERROR_UNAVAILABLE, "%s", vec_last(&display->items)->why);
}

bool display_record_items(struct question *question, struct display *copy,
			  bool (*record)(void *engine, struct display *item), void *engine)
{
	vec_each (item, &copy->items) {
		if (record(engine, item))
			continue;
		if (display_is_joint(copy))
			return false;
		if (question->error->code == ERROR_LIMIT) {
			copy->items.count = (uint32_t)(item - copy->items.at);
			copy->whole = false;
			return copy->items.count && display_has_items(copy, &(struct error){ 0 });
		}
		*item = (struct display){ .name = item->name,
					  .why = arena_strdup(question->arena,
							      question->error->message) };
	}
	return display_has_items(copy, question->error);
}

static bool build_aggregate(struct builder *builder, const struct value *value,
			    const struct shape *shape, struct display *display)
{
	struct question *question = builder->question;
	struct storage storage = value_storage(question, value, 8 * shape->size);

	if (value->storage.kind == STORAGE_NONE)
		return value_unavailable(question, value, value->storage.why);
	display->kind = shape->kind == TYPE_ARRAY ? DISPLAY_LIST : DISPLAY_RECORD;
	display->whole = true;
	display->address = storage.kind == STORAGE_MEMORY && shape->size ? storage.term : NULL;
	display->size = (uint32_t)shape->size;
	display->user = builder->user;
	if (shape->kind == TYPE_ARRAY)
		add_elements(builder, value, shape, display);
	else
		add_members(builder, value, shape, 0, display);
	return display_has_items(display, question->error);
}

static bool build(struct builder *builder, const struct value *value, bool in_struct,
		  struct display *display)
{
	struct question *question = builder->question;
	struct shape shape = type_shape(question, value->typed);

	display->variable = value->name;
	if (shape.kind == TYPE_ARRAY && type_is_called(shape.target, "char") &&
	    is_char(question, shape.target) &&
	    (value->storage.kind == STORAGE_MEMORY || !shape.size))
		return build_chars(builder, value, shape.size, in_struct, display);
	if (in_struct && (shape_is_aggregate(&shape) || !is_width(shape.size))) {
		display->kind = DISPLAY_SKIPPED;
		return true;
	}
	if (shape.kind == TYPE_ARRAY && !shape.size)
		return value_unavailable(
			question, value,
			"is an array of unknown length; give an index, or a type such as x8[16]");
	if (shape_is_aggregate(&shape))
		return build_aggregate(builder, value, &shape, display);
	if (!is_width(shape.size))
		return value_unavailable(question, value,
					 arena_printf(question->arena,
						      "is %s, which has no value to show",
						      type_spelling(question, value->typed)));
	display->style = style_of_shape(question, &shape);
	display->swapped = !value->bit_size && type_is_swapped(question, value->typed);
	if (!build_number(builder, value, &shape, display))
		return false;

	/* A pointer whose text cannot be read is still a pointer. */
	struct value target = *value;
	struct display chars = { 0 };

	if (shape.kind == TYPE_POINTER && is_char(question, shape.target) &&
	    !value->saved_address && value_deref(question, builder->site, &target) &&
	    build_chars(builder, &target, 0, in_struct, &chars))
		vec_push(question->arena, &display->items, chars);
	return true;
}

/* One number or string of a format, in a term that holds all of its bits or points to it. */
static struct display fetched_item(struct arena *arena, const struct formatted *formatted,
				   const struct term *term)
{
	struct format format = formatted->format;
	struct display item = { .variable = formatted->value.name };

	if (format_is_string(format) || term_is_text(term)) {
		item.kind = DISPLAY_STRING;
		item.address = term;
		item.user = format.kind == FORMAT_USTRING || formatted->user;
		return item;
	}
	item.kind = DISPLAY_NUMBER;
	item.style = style_of_format(format);
	item.bits = format.bits ? format.bits : (uint32_t)formatted->value.whole_bits;
	vec_push(arena, &item.parts,
		 (struct part){ term, format.shift,
				format.kind == FORMAT_BITFIELD ? format.width : item.bits });
	return item;
}

/* A string, a row of numbers or strings, or a kernel form. */
static struct display build_fetched(struct question *question, const struct formatted *formatted)
{
	struct format format = formatted->format;
	uint32_t size = format.bits ? format.bits / 8U : question->indexes->word;
	const struct term *term =
		formatted->address ? formatted->address : formatted->value.storage.term;
	struct display list = { .kind = DISPLAY_LIST,
				.variable = formatted->value.name,
				.address = formatted->address,
				.size = size * format.count,
				.user = formatted->user,
				.whole = true };

	/* The kernel reads as many bytes as the format has. */
	if (!formatted->address && term->kind == TERM_LOAD)
		term = term_load(question->arena, term->left, size, term->user);
	for (uint32_t i = 0; i < format.count; i++)
		vec_push(question->arena, &list.items,
			 fetched_item(question->arena, formatted,
				      term_load(question->arena,
						term_plus(question->arena, term, (int64_t)i * size),
						size, formatted->user)));
	return format.count ? list : fetched_item(question->arena, formatted, term);
}

/* A number in a format. With a size, the start of anything in memory can be read as one. */
static bool build_in_format(struct builder *builder, const struct formatted *formatted,
			    struct display *display)
{
	struct format format = formatted->format;
	struct shape shape = type_shape(builder->question, formatted->value.typed);

	if (shape.kind == TYPE_ARRAY || !is_width(shape.size))
		shape = (struct shape){ .kind = TYPE_OTHER, .size = format.bits / 8 };
	display->style = style_of_format(format);
	if (!build_number(builder, &formatted->value, &shape, display))
		return false;
	if (format.bits < display->bits)
		display->bits = format.bits;
	if (format.kind != FORMAT_BITFIELD)
		return true;
	display->is_signed = false;
	display->parts.at->shift += format.shift;
	display->parts.at->bits = format.width;
	return display->parts.count == 1 ||
	       value_unavailable(builder->question, &formatted->value, "is in several pieces here");
}

static bool build_named_number(struct builder *builder, const struct formatted *formatted,
			       struct display *number)
{
	struct question *question = builder->question;
	const struct value *value = &formatted->value;
	struct shape shape = type_shape(question, value->typed);

	number->vocabulary = formatted->vocabulary;
	number->swapped = number->style == STYLE_IP4
				  ? !question->indexes->arch->big_endian
				  : !value->bit_size && type_is_swapped(question, value->typed);
	if (number->style == STYLE_ERRNO && shape.kind == TYPE_POINTER)
		number->style = STYLE_POINTER;
	return build_number(builder, value, &shape, number);
}

static struct display display_of_bits(struct arena *arena, const struct term *term, uint32_t bits,
				      enum style style, const char *variable)
{
	struct display display = {
		.kind = DISPLAY_NUMBER, .style = style, .bits = bits, .variable = variable
	};

	vec_push(arena, &display.parts, (struct part){ term, 0, bits });
	return display;
}

/* A kprobe reads a fixed number of bytes, so the length is applied after the hit. */
static void add_buffer(struct question *question, const struct formatted *formatted,
		       struct display *list)
{
	struct shape shape = type_shape(question, formatted->value.typed);
	uint64_t size = CHARS, length;

	if (integer_is_constant(*formatted->numbers.at, &length) && length && length < size)
		size = length <= MAX_ELEMENTS ? length : (length + 3) / 4 * 4;
	if (shape_is_aggregate(&shape) && shape.size && shape.size < size)
		size = shape.size <= MAX_ELEMENTS ? shape.size : shape.size / 4 * 4;
	vec_push(question->arena, &list->items,
		 (struct display){ .kind = DISPLAY_CHARS,
				   .variable = list->variable,
				   .address = formatted->address,
				   .size = (uint32_t)size,
				   .counted = true,
				   .user = formatted->user });
}

static bool build_in_trace_format(struct builder *builder, const struct formatted *formatted,
				  struct display *display)
{
	if (formatted->format.kind == FORMAT_PATH) {
		display->kind = DISPLAY_STRING;
		display->address = formatted->address;
		return true;
	}
	display->style = style_of_format(formatted->format);
	if (!display_is_joint(display))
		return build_named_number(builder, formatted, display);
	display->kind = DISPLAY_LIST;
	display->whole = true;
	vec_each (number, &formatted->numbers)
		vec_push(builder->question->arena, &display->items,
			 display_of_bits(builder->question->arena, number->term, 8 * number->size,
					 STYLE_UNSIGNED, display->variable));
	if (formatted->address)
		add_buffer(builder->question, formatted, display);
	return true;
}

bool display_of(struct question *question, const struct site *site,
		const struct formatted *formatted, struct display *display)
{
	struct builder builder = { question, site, formatted->user, 0 };
	const struct value *value = &formatted->value;

	*display = (struct display){ .variable = value->name };
	if (format_needs_trace(formatted->format))
		return build_in_trace_format(&builder, formatted, display);
	if (formatted->address || !value_has_type(value)) {
		*display = build_fetched(question, formatted);
		return true;
	}
	if (formatted->format.kind)
		return build_in_format(&builder, formatted, display);

	struct shape shape = type_shape(question, value->typed);

	if (shape_is_aggregate(&shape) || shape.size <= sizeof(uint64_t))
		return build(&builder, value, false, display);

	/* A value that is too large for one number becomes a row of numbers. */
	struct formatted *row = arena_copy(question->arena, formatted, sizeof(*row));

	return format_as_row(question, row) && display_of(question, site, row, display);
}

struct display display_of_address(struct arena *arena, const struct term *address,
				  const char *variable)
{
	return display_of_bits(arena, address, 64, STYLE_HEX, variable);
}

bool display_is_signed(const struct display *display)
{
	enum style style = display->style;

	if (style == STYLE_ENUM || style == STYLE_NAME || style == STYLE_CHAR)
		return display->is_signed;
	return style == STYLE_SIGNED || style == STYLE_ERRNO;
}

static unsigned bits_in(const part_vec *parts)
{
	unsigned bits = 0;

	vec_each (part, parts)
		bits += part->bits;
	return bits;
}

unsigned display_width(const struct display *display)
{
	unsigned stored = bits_in(&display->parts);

	return stored < display->bits ? stored : display->bits;
}

struct integer display_number(struct arena *arena, const struct display *display)
{
	unsigned size = display->bits / 8;

	while (8 * size < bits_in(&display->parts))
		size *= 2;

	struct integer number = integer_of_parts(arena, &display->parts, size, display->is_signed);

	return integer_convert(arena, display->swapped ? integer_swap(arena, number) : number,
			       display->bits / 8, display_is_signed(display));
}

bool display_has_term(const struct display *display,
		      bool (*test)(const struct term *term, const void *context),
		      const void *context)
{
	vec_each (part, &display->parts)
		if (test(part->term, context))
			return true;
	vec_each (item, &display->items)
		if (display_has_term(item, test, context))
			return true;
	return display->address && test(display->address, context);
}

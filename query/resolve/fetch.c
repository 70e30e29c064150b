#include "query/resolve/fetch.h"

#include <inttypes.h>

#include "query/resolve/address.h"
#include "query/resolve/raw.h"
#include "schema/base/text.h"

enum { NULL_PAGE = 4096, STRING_SLOT = 4 };

struct lowering {
	struct query *query;
	const struct site *site;
	const struct argument *argument;
	struct operand operand;
	struct fetch *fetch;
	unsigned depth;
};

static const char *memory_text(struct lowering *lowering, const struct value *address, bool user);

static const char *refuse(struct lowering *lowering, const char *why)
{
	operand_unavailable(lowering->query, &lowering->operand, why);
	return NULL;
}

/* A return probe has the registers of the return, but the kernel may keep the arguments for it. */
static const char *register_text(struct lowering *lowering, uint64_t number)
{
	struct query *query = lowering->query;
	const char *name = arch_register(query->arch, number);

	if (!name)
		return refuse(lowering, "is in a register that a kprobe cannot read");
	if (!lowering->site->on_return)
		return arena_join(query->arena, "%", name);
	if (!(query->capabilities & CAN_ARG_N_ON_RETURN))
		return refuse(lowering, "is gone when the function has returned, and this kernel "
					"keeps no arguments for a return probe");
	for (unsigned i = 0; i < query->arch->argument_count; i++)
		if (query->arch->arguments[i] == number)
			return arena_printf(query->arena, "$arg%u", i + 1);
	return refuse(lowering, "is not passed in a register, so a return probe cannot have it");
}

/* The value without its offset, which only a dereference can add. */
static const char *base_text(struct lowering *lowering, const struct value *value)
{
	if (value->kind == VALUE_REGISTER)
		return register_text(lowering, value->number);
	if (value->kind == VALUE_RAW)
		return value->text;
	if (value->kind == VALUE_LOAD && value->size == lowering->query->arch->word)
		return memory_text(lowering, value->left, false);
	if (value->kind == VALUE_ADDRESS)
		return refuse(lowering, "is a symbol's address here, which KASLR moves and no "
					"fetch argument gives; what it points to can be fetched");
	return refuse(lowering, "is computed here, and a fetch argument cannot do arithmetic");
}

static const char *memory_text(struct lowering *lowering, const struct value *address, bool user)
{
	struct query *query = lowering->query;
	uint64_t word_mask = UINT64_MAX >> (64 - 8 * query->arch->word);
	const char *text, *why = NULL;

	if (++lowering->depth > MAX_FETCH_STEPS)
		return refuse(lowering, "takes more dereferences than the kernel allows");
	if (address->kind == VALUE_ADDRESS) {
		text = address_fetch(query, address->module, address->number, address->offset,
				     &why);
		return text ? text : refuse(lowering, why);
	}
	if (address->kind == VALUE_CONSTANT) {
		if (((uint64_t)address->offset & word_mask) < NULL_PAGE)
			return refuse(lowering, "is a null pointer here");
		return arena_printf(query->arena, "+%s0(\\%#" PRIx64 ")", user ? "u" : "",
				    (uint64_t)address->offset & word_mask);
	}
	if (address->offset < -INT32_MAX || address->offset > INT32_MAX)
		return refuse(lowering, "is at an offset too large for the kernel");
	text = base_text(lowering, address);
	return text ? arena_printf(query->arena, "%c%s%" PRId64 "(%s)",
				   address->offset < 0 ? '-' : '+', user ? "u" : "",
				   address->offset < 0 ? -address->offset : address->offset, text)
		    : NULL;
}

const char *fetch_of_register(struct query *query, const struct site *site,
			      const struct operand *operand, uint64_t number)
{
	return register_text(
		&(struct lowering){ .query = query, .site = site, .operand = *operand }, number);
}

const char *fetch_of_memory(struct query *query, const struct site *site,
			    const struct operand *operand, const struct value *address, bool user)
{
	return memory_text(&(struct lowering){ .query = query, .site = site, .operand = *operand },
			   address, user);
}

/* How to show some bits. */
struct showing {
	char letter; /* s, u or x */
	uint32_t bits;
	bool is_signed; /* the C type */
};

static bool finish(struct lowering *lowering, const char *text, const char *type, uint32_t size)
{
	lowering->fetch->text = text;
	lowering->fetch->type = type;
	lowering->fetch->size = size;
	return text;
}

static bool finish_number(struct lowering *lowering, const char *text, struct showing showing)
{
	const char *bits = showing.bits == 64	? "64"
			   : showing.bits == 32 ? "32"
			   : showing.bits == 16 ? "16"
						: "8";

	return finish(lowering, text,
		      arena_join(lowering->query->arena, (char[]){ showing.letter, '\0' }, bits),
		      showing.bits / 8);
}

/* The kernel has no signed bitfields. */
static bool finish_bitfield(struct lowering *lowering, const char *text, uint64_t bits,
			    uint64_t shift, uint32_t container, bool is_signed)
{
	struct query *query = lowering->query;

	if (is_signed && !lowering->operand.bit_size)
		return refuse(lowering, "is in the upper part of a register, which the kernel "
					"cannot read with its sign");
	if (is_signed && text)
		query_warn(query,
			   "%s is a signed bitfield, which the kernel shows unsigned: subtract "
			   "%" PRIu64 " from values of %" PRIu64 " and more",
			   lowering->argument->text, UINT64_C(2) << (bits - 1),
			   UINT64_C(1) << (bits - 1));
	return finish(
		lowering, text,
		arena_printf(query->arena, "b%" PRIu64 "@%" PRIu64 "/%u", bits, shift, container),
		container / 8);
}

/* Reads the aligned unit of the declared type that holds the field, or else the smallest that does.
 */
static bool lower_memory_bitfield(struct lowering *lowering, struct place place,
				  struct showing showing)
{
	const struct operand *operand = &lowering->operand;
	uint64_t bits = operand->bit_size, first = operand->bit_offset % showing.bits;
	uint32_t container = showing.bits;

	if (first + bits > container || operand->place.kind != PLACE_MEMORY) {
		first = place.shift;
		for (container = 8; container < first + bits; container *= 2)
			continue;
	}
	if (container > 64)
		return refuse(lowering, "is a bitfield that spans more than eight bytes");

	const struct value *address =
		value_plus(lowering->query->arena, place.value, -(int64_t)(first / 8));

	return finish_bitfield(lowering, memory_text(lowering, address, lowering->argument->user),
			       bits,
			       lowering->query->arch->big_endian ? container - first - bits : first,
			       container, showing.is_signed);
}

/* `address` has a number of `size` bytes, of which the low `showing.bits` are wanted. */
static bool lower_memory(struct lowering *lowering, const struct value *address, uint64_t size,
			 struct showing showing)
{
	if (lowering->query->arch->big_endian)
		address = value_plus(lowering->query->arena, address,
				     (int64_t)size - showing.bits / 8);
	return finish_number(lowering, memory_text(lowering, address, lowering->argument->user),
			     showing);
}

static bool lower_constant(struct lowering *lowering, uint64_t value, uint64_t bits,
			   struct showing showing)
{
	struct query *query = lowering->query;
	int64_t extended = showing.is_signed ? sign_extend(value, (unsigned)bits)
					     : (int64_t)(value & UINT64_MAX >> (64 - bits));
	int64_t shown = sign_extend((uint64_t)extended, showing.bits);

	if (showing.bits > 8U * query->arch->word)
		return refuse(lowering, "is a constant wider than this kernel's fetch arguments");
	if (showing.letter == 's')
		return finish_number(lowering, arena_printf(query->arena, "\\%" PRId64, shown),
				     showing);
	return finish_number(lowering,
			     arena_printf(query->arena, "\\%" PRIu64,
					  (uint64_t)shown & UINT64_MAX >> (64 - showing.bits)),
			     showing);
}

static bool lower_value(struct lowering *lowering, struct place place, uint64_t bits,
			struct showing showing)
{
	uint32_t word_bits = 8U * lowering->query->arch->word;
	uint64_t used = place.shift +
			(lowering->operand.bit_size || bits < showing.bits ? bits : showing.bits);
	const struct value *value = value_low_bits(place.value, used);

	if (value->kind == VALUE_CONSTANT && used <= 64)
		return lower_constant(lowering, (uint64_t)value->offset >> place.shift, bits,
				      showing);
	if (used > word_bits)
		return refuse(lowering, "is wider than the register that has it");
	if (value->offset && value->kind != VALUE_ADDRESS && value->kind != VALUE_OPERATION)
		return refuse(
			lowering,
			bits == word_bits
				? "is computed here by adding an offset, which no fetch argument "
				  "can do; what it points to can be fetched"
				: "is computed here, and a fetch argument cannot do arithmetic");
	if (value->kind == VALUE_LOAD && !place.shift && !lowering->operand.bit_size &&
	    showing.bits <= 8 * value->size)
		return lower_memory(lowering, value->left, value->size, showing);
	if (place.shift || lowering->operand.bit_size)
		return finish_bitfield(lowering, base_text(lowering, value), used - place.shift,
				       place.shift, word_bits, showing.is_signed);
	return finish_number(lowering, base_text(lowering, value), showing);
}

/* `size` is the C type's, which the bits to show may differ from. */
static bool lower_number(struct lowering *lowering, uint64_t size, struct showing showing)
{
	struct query *query = lowering->query;
	const struct operand *operand = &lowering->operand;
	uint64_t bits = operand->bit_size ? operand->bit_size : 8 * size;
	struct place place = operand_place(query, operand, bits);

	if (place.kind == PLACE_NONE || place.kind == PLACE_POINTER)
		return refuse(lowering, place_why_no_number(&place));
	if (bits > 64 || (place.kind == PLACE_MEMORY && place.shift && !operand->bit_size))
		return refuse(lowering, "does not start at a byte");

	/* A wider type would take in bytes that are not the variable's. */
	if (operand->bit_size || showing.bits > 8 * size) {
		if (showing.bits != 8 * size && !operand->bit_size)
			query_warn(query,
				   "%s has only %" PRIu64 " bits, so it is fetched as %c%" PRIu64,
				   lowering->argument->text, bits, showing.letter, bits);
		showing.bits = (uint32_t)(8 * size);
	}
	if (place.kind == PLACE_VALUE)
		return lower_value(lowering, place, bits, showing);
	return operand->bit_size ? lower_memory_bitfield(lowering, place, showing)
				 : lower_memory(lowering, place.value, size, showing);
}

/* A string or array is read from where the operand is, or from where it points. */
static bool lower_in_place(struct lowering *lowering, const struct shape *shape, const char *type,
			   uint32_t size)
{
	if (shape->kind == TYPE_POINTER &&
	    !operand_deref(lowering->query, lowering->site, &lowering->operand))
		return false;

	struct place place =
		operand_place(lowering->query, &lowering->operand,
			      shape->kind == TYPE_POINTER || !shape->size ? 8 : 8 * shape->size);

	if (place.kind != PLACE_MEMORY)
		return refuse(lowering,
			      place.why ? place.why
					: "is not in memory here; name a member or element");
	return finish(lowering,
		      memory_text(lowering, place.value,
				  lowering->argument->user && !starts_with(type, "ustring")),
		      type, size);
}

static bool wrong_type(struct lowering *lowering, const char *complaint)
{
	return fail(lowering->query->error, ERROR_NOT_FOUND, "%s: %s %s", lowering->argument->text,
		    lowering->fetch->c_type, complaint);
}

static bool lower_string(struct lowering *lowering, const struct shape *shape,
			 const struct format *format)
{
	struct query *query = lowering->query;
	bool points = shape->kind == TYPE_POINTER || shape->kind == TYPE_ARRAY;
	struct shape element = points ? type_shape(query, shape->target) : *shape;
	const char *name = lowering->argument->user ? "ustring" : format->name;

	if (format->count && (!points || element.kind != TYPE_POINTER))
		return wrong_type(lowering, "is no array of pointers to text");
	if (format->count)
		return lower_in_place(lowering, shape,
				      arena_printf(query->arena, "%s[%u]", name, format->count),
				      STRING_SLOT * format->count);
	if (!points ||
	    (element.kind != TYPE_VOID && (element.kind != TYPE_BASE || element.size != 1)))
		return wrong_type(
			lowering,
			"is no char pointer or array; cast it with (char *) if it is text");
	return lower_in_place(lowering, shape, name, STRING_SLOT);
}

static bool lower_array(struct lowering *lowering, const struct shape *shape, const char *name,
			uint64_t size, uint64_t count)
{
	if (shape->kind != TYPE_POINTER && !shape_is_aggregate(shape))
		return wrong_type(lowering, "is no array or pointer");
	if (shape->kind != TYPE_POINTER && shape->size && size * count > shape->size)
		return wrong_type(lowering,
				  arena_printf(lowering->query->arena, "has only %" PRIu64 " bytes",
					       shape->size));
	return lower_in_place(lowering, shape,
			      arena_printf(lowering->query->arena, "%s[%" PRIu64 "]", name, count),
			      (uint32_t)(size * count));
}

/* What is too large for one number is shown as a row of them. */
static bool lower_bulk(struct lowering *lowering, struct shape shape)
{
	struct query *query = lowering->query;
	struct shape element = shape.kind == TYPE_ARRAY ? type_shape(query, shape.target) : shape;
	uint64_t size = is_width(element.size) ? element.size : query->arch->word;

	if (!shape.size)
		return refuse(lowering, shape.kind == TYPE_ARRAY
						? "is an array of unknown length; give an index, "
						  "or a type such as x8[16] or string"
						: arena_printf(query->arena,
							       "is %s, which has no value to fetch",
							       lowering->fetch->c_type));
	while (shape.size % size)
		size /= 2;

	uint64_t count = shape.size / size;

	lowering->fetch->bulky = true;
	shape.kind = TYPE_ARRAY;
	if (!lower_array(lowering, &shape,
			 arena_printf(query->arena, "%c%" PRIu64,
				      shape_is_signed(&element) && size == element.size ? 's' : 'x',
				      8 * size),
			 size, count < MAX_ELEMENTS ? count : MAX_ELEMENTS))
		return false;
	if (count > MAX_ELEMENTS)
		query_warn(query,
			   "%s has %" PRIu64 " bytes, and only the first %" PRIu64
			   " are fetched; name a member or element",
			   lowering->argument->text, shape.size, size * MAX_ELEMENTS);
	return true;
}

/* For symbol, symstr, char and a bitfield type: the kernel's own way to show a number. */
static bool lower_shown_as(struct lowering *lowering, const struct shape *shape,
			   const struct format *format, uint32_t bits)
{
	if (8 * shape->size < bits || !is_width(shape->size) || lowering->operand.bit_size)
		return wrong_type(lowering, arena_printf(lowering->query->arena,
							 "does not have the %u bits of %s", bits,
							 format->name));
	if (!lower_number(lowering, shape->size, (struct showing){ 'x', bits, false }))
		return false;
	if (*lowering->fetch->type != 'x')
		return refuse(lowering, "is in the upper part of a register");
	lowering->fetch->type = format->name;
	return raw_check_format(lowering->query, lowering->fetch->text, format);
}

static bool lower_typed(struct lowering *lowering)
{
	struct query *query = lowering->query;
	const struct format *format = &lowering->argument->format;
	struct shape shape = type_shape(query, lowering->operand.typed);
	struct showing showing = { shape_is_signed(&shape) ? 's' : 'x', (uint32_t)(8 * shape.size),
				   shape_is_signed(&shape) };
	const char *name = format->name;

	lowering->fetch->c_type = type_spelling(query, lowering->operand.typed);
	if (!name)
		return is_width(shape.size) && shape.kind != TYPE_ARRAY
			       ? lower_number(lowering, shape.size, showing)
			       : lower_bulk(lowering, shape);
	if (text_is(name, "string") || text_is(name, "ustring"))
		return lower_string(lowering, &shape, format);

	bool sized_by_c = !name[1], plain = sized_by_c || (format->bits && *name != 'b');
	uint64_t c_size = format->count && shape.target.store && shape.kind != TYPE_STRUCT
				  ? type_shape(query, shape.target).size
				  : shape.size;
	uint32_t bits = format->bits		? format->bits
			: sized_by_c		? (uint32_t)(8 * c_size)
			: text_is(name, "char") ? 8
						: 8U * query->arch->word;

	if (!is_width(bits / 8))
		return wrong_type(lowering,
				  "is no number; give a size, as in x64, or name a member");
	if (format->count)
		return raw_check_format(query, "+0", format) &&
		       lower_array(lowering, &shape,
				   plain ? arena_printf(query->arena, "%c%u", *name, bits) : name,
				   bits / 8, format->count);
	if (!plain)
		return lower_shown_as(lowering, &shape, format, bits);

	/* With a size, the start of anything in memory can be read as a number. */
	return lower_number(
		lowering, is_width(shape.size) && shape.kind != TYPE_ARRAY ? shape.size : bits / 8,
		(struct showing){ *name, bits, showing.is_signed });
}

/* The user's own fetch goes through as it is, if the kernel will take it. */
static bool lower_raw(struct lowering *lowering)
{
	struct query *query = lowering->query;
	const struct argument *argument = lowering->argument;
	struct format format = argument->format;
	unsigned word = query_word(query);

	if (argument->user)
		return fail(query->error, ERROR_SYNTAX,
			    "@user needs a variable; in a raw fetch, write +u0(...)");
	if ((!format.name && argument->kind == ARGUMENT_RETVAL) || (format.name && !format.name[1]))
		format.name = arena_printf(query->arena, "%s%u", format.name ? format.name : "x",
					   8 * word);
	if (format.name && !raw_check_format(query, argument->base, &format))
		return false;
	return finish(lowering, argument->base,
		      format.count ? arena_printf(query->arena, "%s[%u]", format.name, format.count)
				   : format.name,
		      (format.bits ? format.bits / 8 : word) * (format.count ? format.count : 1));
}

/* Each dereference takes one of the kernel's steps, and some fetches and types take more. */
bool fetch_fits(const char *text, const char *type)
{
	unsigned steps = (strchr(text, '@') ? 2 : 0) + (type && *type == 'b') +
			 (type && strchr(type, '[') ? 2 : 0);

	for (const char *c = text; *c; c++)
		steps += *c == '(';
	return strlen(text) + (type ? 1 + strlen(type) : 0) <= MAX_ARGUMENT_TEXT &&
	       steps <= MAX_FETCH_STEPS;
}

bool fetch_argument(struct query *query, const struct site *site, const struct argument *argument,
		    struct fetch *fetch)
{
	struct lowering lowering = {
		.query = query, .site = site, .argument = argument, .fetch = fetch
	};

	*fetch = (struct fetch){ .c_type = "" };
	if (argument->atom && !raw_check(query, site, argument))
		return false;
	if (site->module && !operand_of_argument(query, site, argument, &lowering.operand))
		return false;
	if (!(lowering.operand.typed.store ? lower_typed : lower_raw)(&lowering))
		return false;
	if (!fetch_fits(fetch->text, fetch->type))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s becomes %s, and the kernel takes %d characters and %d "
			    "dereferences; probe where a nearer pointer is at hand",
			    argument->text, fetch->text, MAX_ARGUMENT_TEXT, MAX_FETCH_STEPS);
	return true;
}

const char *fetch_filler(const char *type)
{
	if (type && text_is(type, "string"))
		return "\\\"?\"";

	/* These need memory. A read of address 0 faults, and shows as (fault) or zeros. */
	if (type && (strchr(type, '[') || text_is(type, "ustring") || text_is(type, "symstr")))
		return "+0(\\0)";
	return "\\0xdeade12d";
}

/*
 * A fetch argument reads a register, or memory at an offset from another fetch, and keeps 8, 16,
 * 32 or 64 bits or a bitfield of it. So the work is to find the form that has just the value's
 * bits:
 *
 *	an int in memory at %di + 8			+8(%di):s32
 *	3 bits, 1 bit into that int			+8(%di):b3@1/32
 *	its low byte, on a big-endian machine		+11(%di):u8
 *	the upper half of a register			%di:b32@32/64
 *	a register plus 1				none
 */
#include "query/kprobe/lower.h"

#include <inttypes.h>

#include "query/kprobe/sources.h"

struct lowering {
	struct question *question;
	struct sourcing sourcing;
	const struct formatted *formatted;
	bool is_signed, is_pointer; /* the C type */
	bool shows_sign;	    /* by that type or by the format */
	struct fetch *fetch;
};

static bool refuse(const struct lowering *lowering, const char *why)
{
	return sourcing_refuse(&lowering->sourcing, why);
}

static bool finish(struct lowering *lowering, const struct fetch_source *source,
		   struct format format)
{
	*lowering->fetch = (struct fetch){ source, format };
	return source;
}

static const struct fetch_source *memory(const struct lowering *lowering,
					 const struct term *address)
{
	return source_of_memory(&lowering->sourcing, address, lowering->formatted->user);
}

/* The kernel has no signed bitfields. */
static bool finish_bitfield(struct lowering *lowering, const struct fetch_source *source,
			    uint64_t width, uint64_t shift, uint32_t container)
{
	if (lowering->is_signed && !lowering->formatted->value.bit_size)
		return refuse(
			lowering,
			"is in the upper part of a register, which the kernel cannot read with its sign");
	if (lowering->shows_sign)
		return refuse(
			lowering,
			"is a signed bitfield, which the kernel cannot read with its sign; the format :u or :x gives its bare bits");
	return finish(lowering, source,
		      (struct format){ FORMAT_BITFIELD, (uint8_t)container, (uint8_t)width,
				       (uint8_t)shift, 0 });
}

/* Reads the aligned unit of the declared type that holds the bits, or else the smallest one. */
static bool lower_memory_bitfield(struct lowering *lowering, struct storage storage,
				  uint32_t container)
{
	const struct value *value = &lowering->formatted->value;
	uint64_t width = value->bit_size, first = value->bit_offset % container;

	if (first + width > container || value->storage.kind != STORAGE_MEMORY) {
		first = storage.shift;
		for (container = 8; container < first + width; container *= 2)
			continue;
	}
	if (container > 64)
		return refuse(lowering, "is a bitfield that spans more than eight bytes");

	const struct term *address =
		term_plus(lowering->question->arena, storage.term, -(int64_t)(first / 8));

	return finish_bitfield(
		lowering, memory(lowering, address), width,
		lowering->question->indexes->arch->big_endian ? container - first - width : first,
		container);
}

/* The low bits of a load. */
static bool lower_load(struct lowering *lowering, const struct term *load, struct format format)
{
	int64_t skipped = lowering->question->indexes->arch->big_endian
				  ? (int64_t)load->size - format.bits / 8
				  : 0;

	if (load->spelling && !skipped)
		return finish(lowering, source_of_term(&lowering->sourcing, load), format);
	return finish(lowering,
		      source_of_memory(&lowering->sourcing,
				       term_plus(lowering->question->arena, load->left, skipped),
				       load->user || lowering->formatted->user),
		      format);
}

static bool lower_constant(struct lowering *lowering, uint64_t number, unsigned bits,
			   struct format format)
{
	struct question *question = lowering->question;
	uint64_t extended =
		lowering->is_signed ? (uint64_t)sign_extend(number, bits) : low_bits(number, bits);
	struct fetch_source constant = { .kind = SOURCE_NUMBER,
					 .number = (int64_t)low_bits(extended, format.bits) };

	if (format.bits > 8 * question->indexes->word)
		return refuse(lowering, "is a constant wider than this kernel's fetch arguments");
	if (format.kind == FORMAT_SIGNED) {
		constant.notation = FORMAT_SIGNED;
		constant.number = sign_extend(extended, format.bits);
	}
	return finish(lowering, source_new(question->arena, constant), format);
}

static bool lower_term(struct lowering *lowering, struct storage storage, uint64_t bits,
		       struct format format)
{
	bool bitfield = lowering->formatted->value.bit_size;
	uint32_t word_bits = 8 * lowering->question->indexes->word;
	uint64_t used = storage.shift + (bitfield || bits < format.bits ? bits : format.bits);
	const struct term *term = term_low_bits(storage.term, used);

	if (!sourcing_has_entry(&lowering->sourcing, term))
		return false;
	if (term_is_constant(term) && used <= 64)
		return lower_constant(lowering, (uint64_t)term->offset >> storage.shift,
				      (unsigned)bits, format);
	if (used > word_bits)
		return refuse(lowering, "is wider than the register that has it");
	if (term->offset && term->kind != TERM_ADDRESS && term->kind != TERM_OPERATION)
		return refuse(
			lowering,
			lowering->is_pointer
				? "is computed here by adding an offset, which no fetch argument can do; what it points to can be fetched"
				: "is computed here, and a fetch argument cannot do arithmetic");
	if (term->kind == TERM_LOAD && !storage.shift && !bitfield && format.bits <= 8 * term->size)
		return lower_load(lowering, term, format);
	if (storage.shift || bitfield)
		return finish_bitfield(lowering, source_of_term(&lowering->sourcing, term),
				       used - storage.shift, storage.shift, word_bits);
	return finish(lowering, source_of_term(&lowering->sourcing, term), format);
}

/* `size` is the C type's, which the bits of the plain format may differ from. */
static bool lower_number(struct lowering *lowering, uint64_t size, struct format format)
{
	struct question *question = lowering->question;
	const struct value *value = &lowering->formatted->value;
	uint64_t bits = value->bit_size ? value->bit_size : 8 * size;
	struct storage storage = value_storage(question, value, bits);

	if (storage.kind == STORAGE_NONE || storage.kind == STORAGE_POINTER)
		return refuse(lowering, storage_why_no_number(&storage));
	if (bits > 64 || (storage.kind == STORAGE_MEMORY && storage.shift && !value->bit_size))
		return refuse(lowering, "does not start at a byte");

	/* A wider type would take in bytes that are not the variable's. */
	if (value->bit_size || format.bits > 8 * size) {
		format.bits = (uint8_t)(8 * size);
		if (!value->bit_size)
			question_warn(question,
				      "%s has only %" PRIu64 " bits, so it is fetched as %s",
				      lowering->formatted->text, bits,
				      format_text(question->arena, format));
	}
	if (storage.kind == STORAGE_TERM)
		return lower_term(lowering, storage, bits, format);

	/* A signed bitfield of whole bytes can be read as a number of that size. */
	if (value->bit_size && lowering->shows_sign && !storage.shift && bits % 8 == 0 &&
	    is_width(bits / 8)) {
		size = bits / 8;
		format = (struct format){ .kind = FORMAT_SIGNED, .bits = (uint8_t)bits };
	} else if (value->bit_size) {
		return lower_memory_bitfield(lowering, storage, format.bits);
	}
	return lower_load(
		lowering,
		&(struct term){ .kind = TERM_LOAD, .size = (uint32_t)size, .left = storage.term },
		format);
}

static bool lower_typed(struct lowering *lowering)
{
	const struct formatted *formatted = lowering->formatted;
	struct format format = formatted->format;
	struct shape shape = type_shape(lowering->question, formatted->value.typed);
	bool is_number = is_width(shape.size) && shape.kind != TYPE_ARRAY;

	lowering->is_signed = shape_is_signed(&shape);
	lowering->shows_sign =
		lowering->is_signed && (!format.kind || format.kind == FORMAT_SIGNED);
	lowering->is_pointer = shape.kind == TYPE_POINTER;
	if (formatted->address)
		return finish(lowering, memory(lowering, formatted->address), format);
	if (!format.kind && is_number)
		return lower_number(
			lowering, shape.size,
			(struct format){ .kind = lowering->is_signed ? FORMAT_SIGNED : FORMAT_HEX,
					 .bits = (uint8_t)(8 * shape.size) });
	if (!format.kind) {
		struct formatted row = *formatted;

		return format_as_row(lowering->question, &row) &&
		       finish(lowering, memory(lowering, row.address), row.format);
	}

	/* With a size, the start of anything in memory can be read as a number. */
	if (format_is_plain(format))
		return lower_number(lowering, is_number ? shape.size : format.bits / 8U, format);

	/* The rest are the kernel's own ways to show a number. */
	lowering->is_signed = false;
	if (!lower_number(lowering, shape.size,
			  (struct format){ .kind = FORMAT_HEX, .bits = format.bits }))
		return false;
	return lowering->fetch->format.kind == FORMAT_HEX
		       ? finish(lowering, lowering->fetch->source, format)
		       : refuse(lowering, "is in the upper part of a register");
}

static bool kernel_takes_format(struct question *question, struct fetch fetch)
{
	enum format_kind kind = fetch.format.kind;
	uint32_t capabilities = question->indexes->capabilities;

	if (kind == FORMAT_CHAR && !(capabilities & CAN_TYPE_CHAR))
		return fail(question->error, ERROR_UNAVAILABLE,
			    "this kernel has no type char; use u8");
	if (kind == FORMAT_SYMSTR && !(capabilities & CAN_TYPE_SYMSTR))
		return fail(question->error, ERROR_UNAVAILABLE,
			    "this kernel has no type symstr; use symbol");
	return kind != FORMAT_SYMSTR ||
	       (fetch.source->kind != SOURCE_NUMBER && !fetch.format.count) ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "the kernel takes no symstr on a constant or an array; use symbol");
}

bool fetch_lower(struct question *question, const struct site *site,
		 const struct formatted *formatted, struct fetch *fetch)
{
	const struct value *value = &formatted->value;
	struct lowering lowering = {
		question, { question, site, value->name }, formatted, .fetch = fetch
	};

	if (format_needs_trace(formatted->format))
		return fail(question->error, ERROR_UNAVAILABLE,
			    "the kernel's own fetch arguments have no format %s",
			    format_text(question->arena, formatted->format));

	bool lowered =
		value_has_type(value)
			? lower_typed(&lowering)
			: finish(&lowering, source_of_term(&lowering.sourcing, value->storage.term),
				 formatted->format);

	if (!lowered || !kernel_takes_format(question, *fetch))
		return false;
	return fetch_fits(*fetch) ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "%s becomes %s, and the kernel takes %d characters and %d dereferences; probe where a nearer pointer is at hand",
		    formatted->text, source_text(question->arena, fetch->source), MAX_ARGUMENT_TEXT,
		    MAX_FETCH_STEPS);
}

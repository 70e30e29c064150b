#include "query/trace/decode.h"

#include <inttypes.h>

#include "query/resolve/compute.h"
#include "query/trace/errnos.h"

/* No architecture has smaller pages, or maps the first. */
enum { PAGE_SIZE = 4096 };

/* No count or size reaches this, and nearly all addresses and hashes do. */
#define LARGE (UINT64_C(1) << 40)

uint64_t record_number_at(struct bytes record, size_t offset, unsigned size)
{
	struct cursor in = cursor_over(record);

	get_raw(&in, offset);
	return get_fixed(&in, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static uint64_t slot_number(const struct decoder *decoder, uint32_t slot, uint32_t byte,
			    unsigned size)
{
	return record_number_at(decoder->record, decoder->watch->offsets[slot] + byte, size);
}

/*
 * One of the kernel's strings, with its NUL; nothing if reading it faulted. A fault
 * can leave any length, but the next string then starts at the same place.
 */
static struct bytes slot_string(const struct decoder *decoder, uint32_t slot, uint32_t element)
{
	const struct capture *capture = &decoder->watch->capture;
	uint64_t place = slot_number(decoder, slot, 4 * element, 4), start = place & 0xffff,
		 end = start + (place >> 16);

	if (slot < capture->slots.count) {
		if (4 * ++element == capture->slots.at[slot].size)
			for (element = 0, slot++;
			     slot < capture->slots.count && !capture->slots.at[slot].dynamic;)
				slot++;
		end = slot_number(decoder, slot, 4 * element, 4) & 0xffff;
	}
	return start < end && end <= decoder->record.size
		       ? (struct bytes){ decoder->record.at + start, end - start }
		       : (struct bytes){ 0 };
}

static struct bytes up_to_nul(struct bytes text)
{
	return (struct bytes){ text.at, text.size ? strnlen((const char *)text.at, text.size) : 0 };
}

struct bytes decode_task(const struct decoder *decoder)
{
	return up_to_nul(slot_string(decoder, decoder->watch->capture.slots.count, 0));
}

/* The error that a pointer stands for, or 0. */
static uint64_t error_in(uint64_t pointer, unsigned bits)
{
	return low_bits(-pointer, bits) <= MAX_ERRNO ? low_bits(-pointer, bits) : 0;
}

static bool has_fault(const struct decoder *decoder, const u64_vec *guards)
{
	vec_each (guard, guards) {
		const struct slot *slot = &decoder->watch->capture.slots.at[*guard];
		uint64_t pointer = slot_number(decoder, (uint32_t)*guard, 0, slot->size);

		if (slot->dynamic ? !slot_string(decoder, (uint32_t)*guard, 0).size
				  : pointer < PAGE_SIZE || error_in(pointer, 8 * slot->size))
			return true;
	}
	return false;
}

static bool leaf_number(const void *context, const struct value *value, uint64_t *number)
{
	const struct decoder *decoder = context;

	if (value->kind == VALUE_ADDRESS)
		return symbols_address(decoder->symbols, value->module, value->number,
				       decoder->time, number);
	*number = slot_number(decoder, (uint32_t)low_bits(value->number, RECORDED_BYTE_SHIFT),
			      (uint32_t)value->number >> RECORDED_BYTE_SHIFT, value->size);
	return true;
}

static bool assemble(const struct decoder *decoder, const struct reading *reading, uint64_t *number)
{
	struct computer computer = { leaf_number, decoder, query_word(decoder->symbols->query) };
	unsigned bits = 0;
	uint64_t value;

	*number = 0;
	vec_each (part, &reading->parts) {
		if (!value_compute(&computer, part->value, part->shift + part->bits, &value))
			return false;
		*number |= value >> part->shift << bits;
		bits += part->bits;
	}
	if (reading->swapped && bits)
		*number = __builtin_bswap64(*number) >> (64 - bits);
	if (reading->is_signed)
		*number = (uint64_t)sign_extend(*number, bits);
	*number = low_bits(*number, reading->bits);
	return true;
}

static struct datum word_datum(const char *text)
{
	return (struct datum){ .kind = DATUM_WORD, .text = bytes_of(text) };
}

static struct datum number_datum(enum datum_kind kind, uint64_t number)
{
	return (struct datum){ .kind = kind, .number = number };
}

/* `address` is where they were read, or 0 if that was not recorded. */
static struct datum chars_datum(const struct decoder *decoder, const struct reading *reading,
				uint64_t address)
{
	struct bytes known = { decoder->record.at + decoder->watch->offsets[reading->slot],
			       decoder->watch->capture.slots.at[reading->slot].size };
	bool shortened = has_fault(decoder, &reading->end_guards);

	if (has_fault(decoder, &reading->guards) || (shortened && !address))
		return (struct datum){ .kind = DATUM_FAULT };

	/* They are read by words, so one that reaches into the next page is lost whole. */
	if (shortened && PAGE_SIZE - address % PAGE_SIZE < known.size)
		known.size = (PAGE_SIZE - address % PAGE_SIZE) / 8 * 8;

	struct bytes text = up_to_nul(known);

	return (struct datum){ .kind = DATUM_STRING,
			       .text = text,
			       .cut = text.size == known.size && !reading->whole };
}

static struct datum pointer_datum(const struct decoder *decoder, const struct reading *reading,
				  uint64_t pointer)
{
	uint64_t error = error_in(pointer, reading->bits);

	if (!pointer)
		return word_datum("NULL");
	if (error)
		return errno_name(error)
			       ? word_datum(arena_printf(decoder->arena, "-%s", errno_name(error)))
			       : number_datum(DATUM_SIGNED, -error);
	if (reading->items.count)
		return chars_datum(decoder, reading->items.at, pointer);

	const struct spot *spot = reading->style == STYLE_SYMBOL
					  ? symbols_spot(decoder->symbols, pointer, decoder->time)
					  : NULL;

	if (!spot)
		return number_datum(DATUM_HEX, pointer);
	return word_datum(spot->offset ? arena_printf(decoder->arena, "%s+%#" PRIx64, spot->symbol,
						      spot->offset)
				       : spot->symbol);
}

static struct datum styled(const struct decoder *decoder, const struct reading *reading,
			   uint64_t number)
{
	struct datum as_signed =
		number_datum(DATUM_SIGNED, (uint64_t)sign_extend(number, reading->bits));

	switch (reading->style) {
	case STYLE_SIGNED:
		return as_signed;
	case STYLE_NATURAL:
		return number_datum(number < LARGE ? DATUM_UNSIGNED : DATUM_LARGE, number);
	case STYLE_HEX:
		return number_datum(DATUM_HEX, number);
	case STYLE_BOOL:
		return number_datum(number > 1 ? DATUM_UNSIGNED : DATUM_BOOL, number);
	case STYLE_CHAR:
		return (struct datum){
			.kind = DATUM_CHAR,
			.text = { arena_copy(decoder->arena, &(uint8_t){ (uint8_t)number }, 1), 1 }
		};
	case STYLE_ENUM:
		vec_each (member, &reading->enumeration->members)
			if (low_bits((uint64_t)member->value, reading->bits) == number)
				return word_datum(member->name);
		return reading->is_signed ? as_signed : number_datum(DATUM_UNSIGNED, number);
	case STYLE_POINTER:
	case STYLE_SYMBOL:
		return pointer_datum(decoder, reading, number);
	default:
		return number_datum(DATUM_UNSIGNED, number);
	}
}

static struct datum decode(const struct decoder *decoder, const struct reading *reading)
{
	struct datum datum = { .kind = reading->kind == READING_LIST ? DATUM_LIST : DATUM_RECORD,
			       .cut = !reading->whole };
	uint64_t number;

	if (has_fault(decoder, &reading->guards))
		return (struct datum){ .kind = DATUM_FAULT };
	switch (reading->kind) {
	case READING_ABSENT:
		return (struct datum){ .kind = DATUM_ABSENT };
	case READING_SKIPPED:
		return (struct datum){ .kind = DATUM_SKIPPED };
	case READING_NUMBER:
		return assemble(decoder, reading, &number) ? styled(decoder, reading, number)
							   : (struct datum){ .kind = DATUM_ABSENT };
	case READING_CHARS:
		return chars_datum(decoder, reading, 0);
	case READING_STRING:
		datum.text = slot_string(decoder, reading->slot, reading->element);
		return (struct datum){ .kind = datum.text.size ? DATUM_STRING : DATUM_FAULT,
				       .text = up_to_nul(datum.text) };
	default:
		vec_make(decoder->arena, &datum.items, reading->items.count);
		for (uint32_t i = 0; i < datum.items.count; i++) {
			datum.items.at[i] = decode(decoder, &reading->items.at[i]);
			datum.items.at[i].name = reading->items.at[i].name;
		}
		return datum;
	}
}

struct datum decode_values(const struct decoder *decoder)
{
	return decode(decoder, &(struct reading){ .kind = READING_RECORD,
						  .whole = true,
						  .items = { decoder->watch->readings.at,
							     decoder->watch->readings.count, 0 } });
}

static bool reading_has_fault(const struct decoder *decoder, const struct reading *reading)
{
	vec_each (item, &reading->items)
		if (reading_has_fault(decoder, item))
			return true;
	return has_fault(decoder, &reading->guards) || has_fault(decoder, &reading->end_guards) ||
	       (reading->kind == READING_STRING &&
		!slot_string(decoder, reading->slot, reading->element).size);
}

bool decode_has_fault(const struct decoder *decoder)
{
	vec_each (reading, &decoder->watch->readings)
		if (reading_has_fault(decoder, reading))
			return true;
	return false;
}

#include "query/decode/decode.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "query/bpf/memory.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

/* The kernel reads no more of a string. */
enum { LONGEST_STRING = MAX_STRING - 1 };

/* No count or size reaches this, and nearly all addresses and hashes do. */
#define LARGE (UINT64_C(1) << 40)

static uint64_t slot_number(const struct decoder *decoder, uint64_t slot, uint32_t byte,
			    unsigned size)
{
	return bytes_number(decoder->record, decoder->slots[slot].offset + byte, size,
			    decoder->big_endian);
}

static struct bytes up_to_nul(struct bytes text)
{
	return (struct bytes){ text.at, text.size ? strnlen((const char *)text.at, text.size) : 0 };
}

/* A fault can leave any length, but the next text then starts at the same offset. */
static struct range text_range(struct bytes record, const struct slot *slot, bool big_endian)
{
	uint64_t own = bytes_number(record, slot->offset, 4, big_endian), start = own & 0xffff;

	if (slot->next_text)
		return (struct range){ start, bytes_number(record, slot->next_text, 4, big_endian) &
						      0xffff };
	return (struct range){ start, start + (own >> 16) };
}

static bool holds_text(struct bytes record, struct range range)
{
	return range.start < range.end && range.end <= record.size;
}

struct bytes record_text(struct bytes record, const struct slot *slot, bool big_endian)
{
	struct range range = text_range(record, slot, big_endian);

	if (!holds_text(record, range))
		return (struct bytes){ 0 };
	return up_to_nul((struct bytes){ record.at + range.start, range.end - range.start });
}

/* The error that a pointer stands for, or 0. */
static uint64_t error_in(uint64_t pointer, unsigned bits)
{
	return low_bits(-pointer, bits) <= MAX_ERRNO ? low_bits(-pointer, bits) : 0;
}

/* NULL, an error, or what the kernel writes over freed memory and unlinked list entries. */
static bool is_bad_pointer(uint64_t pointer, unsigned bits)
{
	return pointer < SMALLEST_PAGE || error_in(pointer, bits) || pointer >> 48 == 0xdead ||
	       pointer == UINT64_C(0x6b6b6b6b6b6b6b6b) || pointer == UINT64_C(0x5a5a5a5a5a5a5a5a);
}

static bool tells_of_fault(const struct decoder *decoder, uint64_t guard)
{
	const struct slot *slot = &decoder->slots[guard];
	uint64_t number = slot_number(decoder, guard, 0, slot->size);

	if (slot->kind == SLOT_STATUS)
		return number == STATUS_FAULT;
	if (slot->kind == SLOT_BYTES)
		return is_bad_pointer(number, 8 * slot->size);
	return !holds_text(decoder->record, text_range(decoder->record, slot, decoder->big_endian));
}

static bool has_fault(struct decoder *decoder, const u64_vec *guards)
{
	vec_each (guard, guards)
		if (tells_of_fault(decoder, *guard))
			return true;
	return false;
}

static bool has_faulted(struct decoder *decoder, const struct display *display)
{
	if (display->back_guards.count && !has_fault(decoder, &display->back_guards))
		return false;
	return has_fault(decoder, &display->guards);
}

static bool is_unknown(const struct decoder *decoder, const u64_vec *guards)
{
	vec_each (guard, guards)
		if (decoder->slots[*guard].kind == SLOT_STATUS &&
		    slot_number(decoder, *guard, 0, 1) == STATUS_UNKNOWN)
			return true;
	return false;
}

static bool leaf_number(const void *context, const struct term *term, uint64_t *number)
{
	const struct decoder *decoder = context;

	if (term->kind == TERM_ADDRESS)
		return addresses_address(decoder->addresses, term->module, term->number,
					 decoder->time, number);
	*number = slot_number(decoder, term->number, term->byte, term->size);
	return true;
}

static enum value_status evaluate(const struct decoder *decoder, const struct term *term,
				  unsigned bits, uint64_t *number)
{
	struct machine_state of_record = { .word = decoder->word,
					   .leaf = leaf_number,
					   .context = decoder };

	return term_evaluate(decoder->state ? decoder->state : &of_record, term, bits, number);
}

static enum value_status assemble(const struct decoder *decoder, const struct display *display,
				  uint64_t *number)
{
	unsigned bits = 0;
	uint64_t value;

	*number = 0;
	vec_each (part, &display->parts) {
		enum value_status status =
			evaluate(decoder, part->term, part->shift + part->bits, &value);

		if (status != STATUS_KNOWN)
			return status;
		*number |= value >> part->shift << bits;
		bits += part->bits;
	}
	if (display->swapped && bits)
		*number = __builtin_bswap64(*number) >> (64 - bits);
	if (display->is_signed)
		*number = (uint64_t)sign_extend(*number, bits);
	*number = low_bits(*number, display->bits);
	return STATUS_KNOWN;
}

static struct datum lacking_datum(enum value_status status)
{
	return (struct datum){ .kind = status == STATUS_FAULT ? DATUM_FAULT : DATUM_ABSENT };
}

static struct datum word_datum(const char *text)
{
	return (struct datum){ .kind = DATUM_WORD, .text = bytes_of(text) };
}

static struct datum number_datum(enum datum_kind kind, uint64_t number)
{
	return (struct datum){ .kind = kind, .number = number };
}

static struct bytes slot_bytes(const struct decoder *decoder, uint32_t slot)
{
	return (struct bytes){ decoder->record.at + decoder->slots[slot].offset,
			       decoder->slots[slot].size };
}

static struct bytes recorded_chars(const struct decoder *decoder, const struct display *display)
{
	struct bytes head = slot_bytes(decoder, display->slot);

	if (!display->has_rest)
		return head;

	struct bytes rest = slot_bytes(decoder, display->rest_slot);
	uint8_t *both = arena_alloc(decoder->arena, head.size + rest.size);

	memcpy(both, head.at, head.size);
	memcpy(both + head.size, rest.at, rest.size);
	return (struct bytes){ both, head.size + rest.size };
}

static struct bytes evaluated_chars(const struct decoder *decoder, const struct display *display)
{
	size_t size = display->kind == DISPLAY_STRING ? LONGEST_STRING : display->size;
	uint8_t *text = arena_alloc(decoder->arena, size);

	term_evaluate_text(decoder->state, display->address, !display->counted, text, &size);
	return (struct bytes){ size ? text : NULL, size };
}

/* Gives the chars that could be read. Their `at` is NULL after a fault. */
static struct bytes known_chars(struct decoder *decoder, const struct display *display)
{
	if (decoder->state)
		return evaluated_chars(decoder, display);

	struct bytes known = recorded_chars(decoder, display);
	uint64_t address;

	if (has_faulted(decoder, display))
		return (struct bytes){ 0 };
	if (!has_fault(decoder, &display->end_guards))
		return known;
	if (!display->start || evaluate(decoder, display->start, 64, &address) != STATUS_KNOWN)
		return (struct bytes){ 0 };

	size_t in_page = SMALLEST_PAGE - address % SMALLEST_PAGE;

	if (in_page >= known.size)
		return known;

	/* A word of the rest that reaches into the next page is lost whole. */
	known.size = in_page > decoder->slots[display->slot].size ? in_page / 8 * 8 : in_page;
	return known;
}

static bool text_is_unknown(const struct decoder *decoder, const struct display *display)
{
	return decoder->state ? !decoder->state->read : is_unknown(decoder, &display->guards);
}

static struct datum chars_datum(struct decoder *decoder, const struct display *display)
{
	struct bytes known = known_chars(decoder, display), text = up_to_nul(known);

	return (struct datum){ .kind = known.at ? DATUM_STRING : DATUM_FAULT,
			       .text = text,
			       .cut = known.at && text.size == known.size && !display->whole };
}

static struct datum error_datum(struct arena *arena, uint64_t error)
{
	return errno_name(error) ? word_datum(arena_printf(arena, "-%s", errno_name(error)))
				 : number_datum(DATUM_SIGNED, -error);
}

static struct datum pointer_datum(struct decoder *decoder, const struct display *display,
				  uint64_t pointer)
{
	uint64_t error = error_in(pointer, display->bits);

	if (!pointer)
		return word_datum("NULL");
	if (error)
		return error_datum(decoder->arena, error);
	if (display->items.count && !text_is_unknown(decoder, display->items.at))
		return chars_datum(decoder, display->items.at);

	const struct position *position =
		display->style == STYLE_SYMBOL && decoder->addresses
			? addresses_position(decoder->addresses, pointer, decoder->time)
			: NULL;

	if (!position)
		return number_datum(DATUM_HEX, pointer);
	return word_datum(position->offset ? arena_printf(decoder->arena, "%s+%#" PRIx64,
							  position->symbol, position->offset)
					   : position->symbol);
}

static struct datum ip_datum(struct arena *arena, int family, const void *bytes)
{
	return word_datum(
		inet_ntop(family, bytes, arena_alloc(arena, INET6_ADDRSTRLEN), INET6_ADDRSTRLEN));
}

static struct datum styled(struct decoder *decoder, const struct display *display, uint64_t number)
{
	struct datum as_signed =
		number_datum(DATUM_SIGNED, (uint64_t)sign_extend(number, display->bits));
	struct datum as_integer =
		display->is_signed ? as_signed : number_datum(DATUM_UNSIGNED, number);
	const char *names;

	switch (display->style) {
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
		vec_each (member, &display->enumeration->members)
			if (low_bits((uint64_t)member->value, display->bits) == number)
				return word_datum(member->name);
		return as_integer;
	case STYLE_POINTER:
	case STYLE_SYMBOL:
		return pointer_datum(decoder, display, number);
	case STYLE_DURATION:
		return number_datum(DATUM_DURATION, number);
	case STYLE_ERRNO:
		if (error_in(number, display->bits) && (int64_t)as_signed.number < 0)
			return error_datum(decoder->arena, error_in(number, display->bits));
		return as_integer;
	case STYLE_OCTAL:
		return word_datum(arena_printf(decoder->arena, "%#" PRIo64, number));
	case STYLE_NAME:
	case STYLE_FLAGS:
		names = vocabulary_spell(display->vocabulary, number, display->bits,
					 decoder->arena);
		if (!names && display->style == STYLE_FLAGS)
			names = arena_printf(decoder->arena, "%#" PRIx64, number);
		return names ? word_datum(names) : as_integer;
	case STYLE_IP4:
		return ip_datum(decoder->arena, AF_INET, &(uint32_t){ htonl((uint32_t)number) });
	default:
		return number_datum(DATUM_UNSIGNED, number);
	}
}

static struct datum address_datum(struct arena *arena, enum style style, const struct datum *list)
{
	uint32_t words[IP6_SIZE / 4];
	string_vec octets = { 0 };

	vec_each (item, &list->items) {
		if (item->kind != DATUM_UNSIGNED)
			return *item;
		words[item - list->items.at] = htonl((uint32_t)item->number);
		vec_push(arena, &octets,
			 arena_printf(arena, "%02x:%02x", (uint8_t)(item->number >> 8),
				      (uint8_t)item->number));
	}
	return style == STYLE_IP6 ? ip_datum(arena, AF_INET6, words)
				  : word_datum(strings_join(arena, &octets, ":", octets.count));
}

static struct datum buffer_datum(struct decoder *decoder, const struct display *display,
				 const struct datum *list)
{
	const struct display *chars = &display->items.at[BUFFER_CHARS];
	const struct datum *length = &list->items.at[BUFFER_LENGTH];

	if (length->kind != DATUM_UNSIGNED)
		return *length;
	if ((int64_t)length->number <= 0)
		return (struct datum){ .kind = DATUM_STRING, .text = bytes_of("") };
	if (text_is_unknown(decoder, chars))
		return lacking_datum(STATUS_UNKNOWN);

	struct datum datum = { .kind = DATUM_STRING, .text = known_chars(decoder, chars) };

	if (!datum.text.at)
		return lacking_datum(STATUS_FAULT);
	datum.cut = length->number > datum.text.size;
	if (!datum.cut)
		datum.text.size = length->number;
	if (display->style == STYLE_BYTES) {
		datum.kind = DATUM_WORD;
		datum.text = bytes_of(bytes_hex(decoder->arena, datum.text));
	}
	return datum;
}

/* Whether the room for texts was used up by this one, or before it. */
static bool lacked_room(const struct decoder *decoder, const struct slot *slot, struct range range)
{
	uint64_t mark = bytes_number(decoder->record, slot->end_mark, 4, decoder->big_endian);

	return slot->end_mark && !(mark >> 16) && range.end == (mark & 0xffff);
}

static struct datum path_datum(struct datum path)
{
	if (!path.text.size || *path.text.at > (PATH_CUT | PATH_DELETED))
		return path;
	path.lacks_start = *path.text.at & PATH_CUT;
	path.deleted = *path.text.at & PATH_DELETED;
	path.text = (struct bytes){ path.text.at + 1, path.text.size - 1 };
	return path;
}

/* A string without its NUL is the start of one that goes on into an absent page. */
static struct datum string_datum(struct decoder *decoder, const struct display *display)
{
	const struct slot *slot = &decoder->slots[display->slot];
	struct range range = text_range(decoder->record, slot, decoder->big_endian);
	struct datum string = { .kind = DATUM_STRING,
				.text = record_text(decoder->record, slot, decoder->big_endian) };
	bool was_read = holds_text(decoder->record, range);
	bool squeezed = lacked_room(decoder, slot, range);

	if (display->fallback && (squeezed || !was_read)) {
		struct datum start = chars_datum(decoder, display->fallback);

		if (start.text.size >= string.text.size)
			return start;
	}
	if (!was_read)
		return (struct datum){ .kind = squeezed ? DATUM_ABSENT : DATUM_FAULT };
	if (display->address && display->address->kind == TERM_PATH)
		return path_datum(string);
	string.cut = squeezed || string.text.size >= LONGEST_STRING ||
		     string.text.size == range.end - range.start;
	return string;
}

static struct datum items_datum(struct decoder *decoder, const struct display *display)
{
	struct datum datum = { .kind = display->kind == DISPLAY_LIST ? DATUM_LIST : DATUM_RECORD,
			       .cut = !display->whole };

	vec_make(decoder->arena, &datum.items, display->items.count);
	for (uint32_t i = 0; i < datum.items.count; i++) {
		datum.items.at[i] = decode_value(decoder, &display->items.at[i]);
		datum.items.at[i].name = display->items.at[i].name;
	}
	if (display_is_buffer(display))
		return buffer_datum(decoder, display, &datum);
	if (display_is_joint(display))
		return address_datum(decoder->arena, display->style, &datum);
	return datum;
}

struct datum decode_value(struct decoder *decoder, const struct display *display)
{
	enum value_status status;
	uint64_t number;

	if (has_faulted(decoder, display))
		return lacking_datum(STATUS_FAULT);
	if (is_unknown(decoder, &display->guards))
		return lacking_datum(STATUS_UNKNOWN);
	switch (display->kind) {
	case DISPLAY_ABSENT:
		return lacking_datum(STATUS_UNKNOWN);
	case DISPLAY_SKIPPED:
		return (struct datum){ .kind = DATUM_SKIPPED };
	case DISPLAY_NUMBER:
		status = assemble(decoder, display, &number);
		return status == STATUS_KNOWN ? styled(decoder, display, number)
					      : lacking_datum(status);
	case DISPLAY_CHARS:
	case DISPLAY_STRING:
		if (text_is_unknown(decoder, display))
			return lacking_datum(STATUS_UNKNOWN);
		if (display->kind == DISPLAY_CHARS || decoder->state)
			return chars_datum(decoder, display);
		return string_datum(decoder, display);
	default:
		return items_datum(decoder, display);
	}
}

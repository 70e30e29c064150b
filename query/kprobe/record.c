/*
 * A kprobe cannot compute, but a trace can after the hit. So each register and load in a term
 * gets a slot, and the operations above them stay: (REGISTER 5 * REGISTER 4) + 1 becomes the
 * slots %di:x64 and %si:x64, and (RECORDED 0 * RECORDED 1) + 1. The address of a load must
 * still be one that a fetch argument reaches.
 */
#include "query/kprobe/record.h"

#include "query/kprobe/lower.h"
#include "query/kprobe/sources.h"
#include "query/sites/symbols.h"

/* DWARF may use a term many times, so a tree can be far larger than the memory that it takes. */
enum { MOST_TERMS = 2048 };

struct recorder {
	struct question *question;
	struct sourcing sourcing;
	struct fetch_slots *slots;
	unsigned terms; /* so far */
};

static bool record_or_undo(struct recorder *recorder, struct display *display);

static const struct term *recorded(struct arena *arena, uint32_t slot, uint32_t byte, uint32_t size)
{
	return term_new(arena, (struct term){ .kind = TERM_RECORDED,
					      .number = slot,
					      .byte = (uint16_t)byte,
					      .size = size });
}

/* `source` is NULL if making it has failed. */
static const struct term *record_source(struct recorder *recorder,
					const struct fetch_source *source, uint32_t size,
					u64_vec *guards)
{
	uint32_t slot;

	return source &&
			       slots_add_bytes(recorder->question, recorder->slots, source, size,
					       &slot) &&
			       slots_add_guards(recorder->question, recorder->slots, source, 0,
						size, guards)
		       ? recorded(recorder->question->arena, slot, 0, size)
		       : NULL;
}

/* The same term, with slots for its registers and loads. NULL on failure. */
static const struct term *record_term(struct recorder *recorder, const struct term *term,
				      u64_vec *guards)
{
	struct question *question = recorder->question;
	const struct sourcing *sourcing = &recorder->sourcing;
	struct term copy = *term;
	const struct term *leaf;

	if (++recorder->terms > MOST_TERMS &&
	    !sourcing_refuse(sourcing, "takes too much arithmetic"))
		return NULL;
	switch (term->kind) {
	case TERM_CONSTANT:
		return term;
	case TERM_ADDRESS:
		if (!address_is_told(term->module, term->number) &&
		    !sourcing_refuse(sourcing, "is an address that the kernel does not tell"))
			return NULL;
		question_involve(question, term->module);
		recorder->slots->needs_addresses = true;
		return term;
	case TERM_OPERATION:
		/* A kprobe reads all its slots, so a fault on the path not taken would count. */
		if (term->number == OP_BRA && term->type && term_has(term->right, TERM_LOAD) &&
		    !sourcing_refuse(sourcing,
				     "reads memory only on a condition, which a kprobe cannot do"))
			return NULL;
		copy.left = record_term(recorder, term->left, guards);
		if (copy.left && term->right)
			copy.right = record_term(recorder, term->right, guards);
		return copy.left && (copy.right || !term->right) ? term_new(question->arena, copy)
								 : NULL;
	case TERM_LOAD:
		leaf = record_source(recorder,
				     term->spelling
					     ? source_of_term(sourcing, term)
					     : source_of_memory(sourcing, term->left, term->user),
				     term->size, guards);
		break;
	default:
		leaf = record_source(recorder, source_of_term(sourcing, term),
				     question->indexes->word, guards);
	}
	return leaf ? term_plus(question->arena, leaf, term->offset) : NULL;
}

static bool record_number(struct recorder *recorder, struct display *number)
{
	vec_detach(recorder->question->arena, &number->parts);
	vec_each (part, &number->parts)
		if (!sourcing_has_entry(&recorder->sourcing, part->term) ||
		    !(part->term = record_term(recorder, part->term, &number->guards)))
			return false;
	recorder->slots->needs_addresses |= number->style == STYLE_SYMBOL;

	/* A pointer whose text cannot be recorded is still a pointer. */
	if (number->items.count && !record_or_undo(recorder, number->items.at))
		number->items.count = 0;
	return true;
}

/*
 * Text of unknown length may end just before an absent page, and a word that reaches into that
 * page is lost whole. So its first bytes are read singly, and its address tells where the page is.
 */
static bool record_open_chars(struct recorder *recorder, const struct fetch_source *source,
			      struct display *chars)
{
	struct question *question = recorder->question;
	uint32_t head = chars->size < MAX_ELEMENTS ? chars->size : MAX_ELEMENTS;

	if (!slots_add_single_bytes(question, recorder->slots, source, head, &chars->slot) ||
	    !slots_add_back_guard(question, recorder->slots, source, &chars->back_guards))
		return false;
	chars->start = record_term(recorder, chars->address, &(u64_vec){ 0 });
	chars->has_rest = head < chars->size;
	if (!chars->has_rest)
		return true;

	const struct fetch_source *rest = source_of_memory(
		&recorder->sourcing, term_plus(question->arena, chars->address, head), chars->user);

	return rest && slots_add_bytes(question, recorder->slots, rest, chars->size - head,
				       &chars->rest_slot);
}

static bool record_chars(struct recorder *recorder, struct display *chars)
{
	struct question *question = recorder->question;

	/* The kernel takes no +u on an array, and needs none where an address tells whose it is. */
	chars->user &= addresses_are_ambiguous(question->indexes);

	const struct fetch_source *source =
		source_of_memory(&recorder->sourcing, chars->address, chars->user);

	if (!source)
		return false;
	if (!chars->whole && source_may_fault(question->indexes->arch, source)) {
		if (!record_open_chars(recorder, source, chars))
			return false;
	} else if (!slots_add_bytes(question, recorder->slots, source, chars->size, &chars->slot)) {
		return false;
	}
	return slots_add_guards(question, recorder->slots, source, 0, 1, &chars->guards) &&
	       slots_add_guards(question, recorder->slots, source, chars->size - 1, chars->size,
				&chars->end_guards);
}

/*
 * The kernel gives nothing for a string that reaches into an absent page, or for a user's string
 * that is empty. Its first chars then tell more, if word guards can vouch for them.
 */
static void record_fallback(struct recorder *recorder, struct display *string)
{
	struct fetch_slots before = *recorder->slots;
	struct display chars = { .kind = DISPLAY_CHARS,
				 .variable = string->variable,
				 .address = string->address,
				 .size = MAX_ELEMENTS,
				 .user = string->user };

	if (term_is_text(string->address) || !slots_are_roomy(recorder->slots))
		return;
	if (record_chars(recorder, &chars) && chars.back_guards.count)
		string->fallback = arena_copy(recorder->question->arena, &chars, sizeof(chars));
	else
		*recorder->slots = before;
}

static bool record_item(void *recorder, struct display *item)
{
	return record_or_undo(recorder, item);
}

/* One in memory is guarded at its ends, and then its items need no guards. */
static bool record_aggregate(struct recorder *recorder, struct display *display)
{
	struct question *question = recorder->question;
	const struct fetch_source *vouched = recorder->slots->vouched;

	if (display->address) {
		const struct fetch_source *source =
			source_of_memory(&recorder->sourcing, display->address, display->user);

		if (!source || !slots_add_guards(question, recorder->slots, source, 0,
						 display->size, &display->guards))
			return false;
		recorder->slots->vouched = source->from;
	}

	bool ok = display_record_items(question, display, record_item, recorder);

	recorder->slots->vouched = vouched;
	return ok;
}

/* Points a number or string at its place in a slot. */
static void take_element(struct arena *arena, struct display *item, uint32_t slot, uint32_t element,
			 uint32_t size)
{
	item->slot = slot;
	item->element = element;
	item->is_signed = false;
	item->bits = 8 * size;
	vec_make(arena, &item->parts, 1);
	*item->parts.at =
		(struct part){ recorded(arena, slot, element * size, size), 0, item->bits };
}

/* A value that the kernel fetches as it would for an added event. */
static bool record_fetched(struct recorder *recorder, struct display *display)
{
	struct question *question = recorder->question;
	uint32_t word = question->indexes->word, slot;
	struct fetch fetch;

	if (!fetch_lower(question, recorder->sourcing.site, display->fetched, &fetch))
		return false;

	/* Symbols are named after the hit, from the index. */
	bool symbol = fetch.format.kind == FORMAT_SYMBOL || fetch.format.kind == FORMAT_SYMSTR;

	if (!fetch.format.kind && source_is_text(fetch.source))
		fetch.format.kind = FORMAT_STRING;
	if (!fetch.format.kind || symbol)
		fetch.format = (struct format){ .kind = FORMAT_HEX,
						.bits = (uint8_t)(8 * word),
						.count = fetch.format.count };
	recorder->slots->needs_addresses |= symbol;
	if (!slots_add(question, recorder->slots, fetch, &slot))
		return false;

	uint32_t count = fetch.format.count ? fetch.format.count : 1,
		 size = fetch_size(fetch, word) / count;

	for (uint32_t i = 0; i < count; i++)
		take_element(question->arena, fetch.format.count ? &display->items.at[i] : display,
			     slot, i, size);

	/* A string tells of its own faults. */
	if (display->kind == DISPLAY_STRING) {
		record_fallback(recorder, display);
		return true;
	}
	return slots_add_guards(question, recorder->slots, fetch.source, 0,
				count * (fetch_is_text(fetch) ? word : size), &display->guards);
}

static bool record(struct recorder *recorder, struct display *display)
{
	vec_detach(recorder->question->arena, &display->items);
	recorder->sourcing.variable = display->variable;
	if (display->fetched)
		return record_fetched(recorder, display);
	if (display->kind == DISPLAY_NUMBER)
		return record_number(recorder, display);
	if (display->kind == DISPLAY_CHARS)
		return record_chars(recorder, display);
	if (display->kind == DISPLAY_STRING)
		return sourcing_refuse(&recorder->sourcing,
				       "has a path that a kprobe cannot follow");
	return !display_is_bulky(display) || record_aggregate(recorder, display);
}

static bool record_or_undo(struct recorder *recorder, struct display *display)
{
	struct fetch_slots before = *recorder->slots;

	if (record(recorder, display))
		return true;
	*recorder->slots = before;
	return false;
}

bool display_record(struct question *question, const struct site *site,
		    const struct display *display, struct fetch_slots *slots, struct display *copy)
{
	*copy = *display;
	return record_or_undo(&(struct recorder){ question, { question, site, NULL }, slots, 0 },
			      copy);
}

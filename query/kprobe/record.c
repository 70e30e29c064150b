/*
 * A kprobe cannot compute, but a trace can after the hit. So each register and load in a term
 * gets a slot, and the operations above them stay: (REGISTER 5 * REGISTER 4) + 1 becomes the
 * slots %di:x64 and %si:x64, and (RECORDED 0 * RECORDED 1) + 1. The address of a load must
 * still be one that a fetch argument reaches.
 */
#include "query/kprobe/record.h"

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

/* `source` is NULL if making it has failed. */
static const struct term *record_source(struct recorder *recorder,
					const struct fetch_source *source, uint32_t size,
					u64_vec *guards)
{
	uint32_t slot;

	if (!source || !slots_add_bytes(recorder->question, recorder->slots, source, size, &slot) ||
	    !slots_add_guards(recorder->question, recorder->slots, source, 0, size, guards))
		return NULL;
	return term_new(recorder->question->arena,
			(struct term){ .kind = TERM_RECORDED, .number = slot, .size = size });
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
	struct fetch singly = { source, { .kind = FORMAT_HEX, .bits = 8, .count = (uint8_t)head } };

	if (!slots_add(question, recorder->slots, singly, &chars->slot) ||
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

/* A struct or array in memory is guarded at its ends, and then its items need no guards. */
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

/* A string tells of its own faults, so it needs no guards. */
static bool record_string(struct recorder *recorder, struct display *string)
{
	const struct sourcing *sourcing = &recorder->sourcing;
	const struct term *text = string->address;
	struct fetch fetch = { .format.kind = string->user ? FORMAT_USTRING : FORMAT_STRING };

	if (text->kind == TERM_PATH)
		return sourcing_refuse(sourcing, "has a path that a kprobe cannot follow");
	fetch.source = term_is_text(text) ? source_of_term(sourcing, text)
					  : source_of_memory(sourcing, text, false);
	if (!fetch.source || !slots_add(recorder->question, recorder->slots, fetch, &string->slot))
		return false;
	record_fallback(recorder, string);
	return true;
}

static bool record(struct recorder *recorder, struct display *display)
{
	vec_detach(recorder->question->arena, &display->items);
	recorder->sourcing.variable = display->variable;
	if (display->kind == DISPLAY_NUMBER)
		return record_number(recorder, display);
	if (display->kind == DISPLAY_CHARS)
		return record_chars(recorder, display);
	if (display->kind == DISPLAY_STRING)
		return record_string(recorder, display);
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

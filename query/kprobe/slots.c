#include "query/kprobe/slots.h"

#include "schema/base/text.h"

/* The rest of the kernel's limits is for the place, the task's name and a filter's fields. */
enum {
	MOST_SLOTS = MAX_ARGUMENTS - 16,
	MOST_BYTES = MAX_PAYLOAD - 192,
	MOST_CHARACTERS = MAX_EVENT_LINE - 700
};

/* The usual length of a symstr, and what a slot adds to its line besides its fetch. */
enum { SYMSTR_BYTES = 48, SLOT_CHARACTERS = 8 };

bool slots_add(struct question *question, struct fetch_slots *slots, struct fetch fetch,
	       uint32_t *slot)
{
	for (*slot = 0; *slot < slots->fetches.count; ++*slot)
		if (fetches_equal(slots->fetches.at[*slot], fetch))
			return true;

	uint32_t bytes = slots->bytes + fetch_size(fetch, question->indexes->word) +
			 (fetch_is_text(fetch) ? SYMSTR_BYTES : 0);
	size_t characters = slots->characters + fetch_length(fetch) + SLOT_CHARACTERS;

	if (!fetch_fits(fetch))
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"it takes %s, and the kernel takes %d characters and %d dereferences; probe where a nearer pointer is at hand",
			source_text(question->arena, fetch.source), MAX_ARGUMENT_TEXT,
			MAX_FETCH_STEPS);
	if (*slot == MOST_SLOTS || bytes > MOST_BYTES || characters > MOST_CHARACTERS)
		return fail(question->error, ERROR_LIMIT,
			    "one probe cannot record so much; use two definitions");
	slots->bytes = bytes;
	slots->characters = (uint32_t)characters;
	if (format_is_string(fetch.format) &&
	    (fetch.source->kind == SOURCE_SYMBOL || fetch.source->kind == SOURCE_MEMORY))
		slots->unbounded = true;
	vec_push(question->arena, &slots->fetches, fetch);
	return true;
}

static struct fetch fetch_of_bytes(const struct fetch_source *source, uint32_t size)
{
	uint32_t unit = 8;

	while (size % unit)
		unit /= 2;
	return (struct fetch){ source,
			       { .kind = FORMAT_HEX,
				 .bits = (uint8_t)(8 * unit),
				 .count = size == unit ? 0 : (uint8_t)(size / unit) } };
}

bool slots_add_bytes(struct question *question, struct fetch_slots *slots,
		     const struct fetch_source *source, uint32_t size, uint32_t *slot)
{
	return slots_add(question, slots, fetch_of_bytes(source, size), slot);
}

bool slots_are_roomy(const struct fetch_slots *slots)
{
	return slots->fetches.count < MOST_SLOTS / 2 && slots->bytes < MOST_BYTES / 2 &&
	       slots->characters < MOST_CHARACTERS / 2;
}

static bool add_guard(struct question *question, struct fetch_slots *slots, struct fetch fetch,
		      u64_vec *guards)
{
	uint32_t slot;

	if (!slots_add(question, slots, fetch, &slot))
		return false;
	vec_push(question->arena, guards, slot);
	return true;
}

/* The word at an offset from the pointer of some memory, as a symstr. */
static struct fetch guard_at(struct question *question, const struct fetch_source *memory,
			     int64_t offset)
{
	struct fetch_source word = { .kind = SOURCE_MEMORY,
				     .number = offset,
				     .from = memory->from };

	return (struct fetch){ source_new(question->arena, word), { .kind = FORMAT_SYMSTR } };
}

/* The aligned word that holds a byte of some memory. */
static struct fetch word_guard(struct question *question, const struct fetch_source *memory,
			       uint32_t byte)
{
	return guard_at(question, memory,
			(memory->number + byte) & -(int64_t)question->indexes->word);
}

bool addresses_are_ambiguous(const struct indexes *indexes)
{
	return indexes->arch && text_is(indexes->arch->name, "s390x");
}

/* A symstr takes no +u, and needs none where an address tells whose it is. */
static bool takes_word_guards(const struct indexes *indexes, const struct fetch_source *source)
{
	return indexes->capabilities & CAN_TYPE_SYMSTR &&
	       !(source->user && addresses_are_ambiguous(indexes));
}

bool slots_add_back_guard(struct question *question, struct fetch_slots *slots,
			  const struct fetch_source *source, u64_vec *guards)
{
	struct fetch word =
		guard_at(question, source, source->number + 1 - (int64_t)question->indexes->word);

	if (!takes_word_guards(question->indexes, source) || !fetch_fits(word))
		return true;
	return add_guard(question, slots, word, guards);
}

bool slots_add_guards(struct question *question, struct fetch_slots *slots,
		      const struct fetch_source *source, uint32_t first, uint32_t end,
		      u64_vec *guards)
{
	const struct indexes *indexes = question->indexes;
	const struct fetch_source *pointer = source->from;

	if (!source_may_fault(indexes->arch, source) || sources_equal(pointer, slots->vouched))
		return true;

	struct fetch first_word = word_guard(question, source, first),
		     last_word = word_guard(question, source, end - 1);

	if (takes_word_guards(indexes, source) && fetch_fits(first_word) && fetch_fits(last_word))
		return add_guard(question, slots, first_word, guards) &&
		       add_guard(question, slots, last_word, guards);
	for (; pointer; pointer = pointer->from)
		if (!add_guard(question, slots, fetch_of_bytes(pointer, indexes->word), guards))
			return false;
	return true;
}

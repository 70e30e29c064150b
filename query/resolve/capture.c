#include "query/resolve/capture.h"

#include <inttypes.h>

#include "schema/base/text.h"

/* What is left of the kernel's limits is for the place, the task's name and the fields of a filter.
 */
enum {
	MOST_SLOTS = MAX_ARGUMENTS - 16,
	MOST_BYTES = MAX_PAYLOAD - 192,
	MOST_CHARACTERS = MAX_EVENT_LINE - 700
};

/* The usual length of a symstr, and what a slot adds to its line besides its fetch and type. */
enum { SYMSTR_BYTES = 48, SLOT_CHARACTERS = 9 };

bool capture_slot(struct query *query, struct capture *capture, const char *text, const char *type,
		  uint32_t size, uint32_t *slot)
{
	for (*slot = 0; *slot < capture->slots.count; ++*slot)
		if (text_is(capture->slots.at[*slot].text, text) &&
		    text_is(capture->slots.at[*slot].type, type))
			return true;

	bool string = strstr(type, "string"), dynamic = string || text_is(type, "symstr");
	uint32_t bytes = capture->bytes + size + (dynamic ? SYMSTR_BYTES : 0);
	size_t characters = capture->characters + strlen(text) + strlen(type) + SLOT_CHARACTERS;

	if (!fetch_fits(text, type))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "it takes %s, and the kernel takes %d characters and %d dereferences; "
			    "probe where a nearer pointer is at hand",
			    text, MAX_ARGUMENT_TEXT, MAX_FETCH_STEPS);
	if (*slot == MOST_SLOTS || bytes > MOST_BYTES || characters > MOST_CHARACTERS)
		return fail(query->error, ERROR_LIMIT,
			    "one probe cannot record so much; use two definitions");
	capture->bytes = bytes;
	capture->characters = (uint32_t)characters;
	capture->unbounded |= string && strchr("+-@", *text);
	vec_push(query->arena, &capture->slots, (struct slot){ text, type, size, dynamic });
	return true;
}

bool capture_bytes(struct query *query, struct capture *capture, const char *text, uint32_t size,
		   uint32_t *slot)
{
	uint32_t unit = 8;

	while (size % unit)
		unit /= 2;
	return capture_slot(query, capture, text,
			    size == unit
				    ? arena_printf(query->arena, "x%u", 8 * unit)
				    : arena_printf(query->arena, "x%u[%u]", 8 * unit, size / unit),
			    size, slot);
}

const char *fetch_pointer(struct arena *arena, const char *text)
{
	const char *open = *text == '+' || *text == '-' ? strchr(text, '(') : NULL;

	return open ? arena_strndup(arena, open + 1, strlen(open) - 2) : NULL;
}

static bool add_guard(struct query *query, struct capture *capture, const char *text,
		      const char *type, uint32_t size, u64_vec *guards)
{
	uint32_t slot;

	if (!capture_slot(query, capture, text, type, size, &slot))
		return false;
	vec_push(query->arena, guards, slot);
	return true;
}

static bool is_stack_pointer(const struct query *query, const char *text)
{
	return text_is(text, "$stack") ||
	       (query->arch && *text == '%' &&
		text_is(text + 1, arch_register(query->arch, query->arch->stack_pointer)));
}

bool capture_guards(struct query *query, struct capture *capture, const char *text, uint32_t first,
		    uint32_t end, u64_vec *guards)
{
	struct arena *arena = query->arena;
	const char *pointer = fetch_pointer(arena, text);
	uint32_t word = query_word(query);

	if (!pointer || is_stack_pointer(query, pointer) ||
	    (capture->vouched && text_is(pointer, capture->vouched)))
		return true;

	/* A symstr takes no +u, and needs none where an address tells whose it is. */
	bool user = text[1] == 'u',
	     shared_addresses = query->arch && text_is(query->arch->name, "s390x");
	int64_t offset = strtoll(text + 1 + user, NULL, 0) * (*text == '-' ? -1 : 1);
	const char *first_word =
		arena_printf(arena, "%+" PRId64 "(%s)", (offset + first) & -(int64_t)word, pointer);
	const char *last_word = arena_printf(arena, "%+" PRId64 "(%s)",
					     (offset + end - 1) & -(int64_t)word, pointer);

	if (query->capabilities & CAN_TYPE_SYMSTR && !(user && shared_addresses) &&
	    fetch_fits(first_word, "symstr") && fetch_fits(last_word, "symstr"))
		return add_guard(query, capture, first_word, "symstr", 4, guards) &&
		       add_guard(query, capture, last_word, "symstr", 4, guards);
	for (; pointer; pointer = fetch_pointer(arena, pointer))
		if (!add_guard(query, capture, pointer, word == 8 ? "x64" : "x32", word, guards))
			return false;
	return true;
}

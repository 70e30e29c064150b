#include "schema/line_map.h"

enum { CALL_BITS = 20, NO_CALL = (1 << CALL_BITS) - 1 };

_Static_assert(MAX_BODY_ITEMS <= 1 << CALL_BITS && MAX_ADDRESS < UINT64_MAX >> CALL_BITS,
	       "an address and a call fit in a key");

/* It ends where the next starts. */
struct stretch {
	uint64_t key; /* its first address, and below that its call */
	uint32_t file, line;
};

/* Gives each scope's call. */
static const uint32_t *number_calls(const struct body *body, struct arena *arena,
				    struct arena *scratch, struct line_map *map, size_t *size)
{
	uint32_t *numbers = arena_alloc(scratch, body->scopes.count * sizeof(*numbers)), count = 0;
	struct map_call *calls = arena_alloc(scratch, body->scopes.count * sizeof(*calls));

	for (uint32_t i = 0; i < body->scopes.count; i++) {
		const struct scope *scope = &body->scopes.at[i];

		if (i && scope->kind != SCOPE_INLINE) {
			numbers[i] = numbers[scope->parent];
			continue;
		}
		calls[count] =
			(struct map_call){ scope->function, scope->call_file, scope->call_line,
					   i ? numbers[scope->parent] : NO_SCOPE };
		numbers[i] = count++;
	}
	*size = count * sizeof(*calls);
	map->calls = arena_copy(arena, calls, *size);
	return numbers;
}

/*
 * The call at each of the addresses: that of the last scope to hold it, if the first does. Scopes
 * that overlap more than nesting can explain give none.
 */
static const uint32_t *calls_at(const struct body *body, const u64_vec *addresses,
				const uint32_t *call_of_scope, struct arena *scratch)
{
	uint32_t *calls = arena_alloc(scratch, addresses->count * sizeof(*calls));
	int64_t steps_left = (int64_t)addresses->count * MAX_SCOPE_DEPTH;

	for (uint32_t i = 0; i < addresses->count; i++)
		calls[i] = NO_CALL;
	for (uint32_t number = 0; number < body->scopes.count; number++) {
		if (body->scopes.at[number].kind == SCOPE_BLOCK)
			continue;
		vec_each (range, &body->scopes.at[number].ranges) {
			uint32_t first = u64s_rank(addresses, range->start), i = first;

			for (; addresses->at[i] < range->end; i++)
				if (!number || calls[i] != NO_CALL)
					calls[i] = call_of_scope[number];
			if ((steps_left -= 1 + i - first) < 0)
				return NULL;
		}
	}
	return calls;
}

bool line_map_decode(struct record *record, struct arena *arena, struct arena *scratch,
		     struct line_map *map, size_t *size)
{
	struct body body;
	u64_vec addresses;

	if (!body_decode_code(record, scratch, &body, &addresses))
		return false;

	const uint32_t *calls = calls_at(&body, &addresses,
					 number_calls(&body, arena, scratch, map, size), scratch);
	struct stretch *stretches = arena_alloc(scratch, addresses.count * sizeof(*stretches));
	struct mapped last = { .call = NO_CALL };
	uint32_t count = 0, rows = 0;

	for (uint32_t i = 0; calls && i < addresses.count; i++) {
		while (rows < body.rows.count && body.rows.at[rows].address <= addresses.at[i])
			rows++;

		struct mapped here = { .call = NO_CALL };

		if (rows && calls[i] != NO_CALL)
			here = (struct mapped){ body.rows.at[rows - 1].file,
						body.rows.at[rows - 1].line, calls[i] };
		if (here.line != last.line || here.file != last.file || here.call != last.call)
			stretches[count++] =
				(struct stretch){ addresses.at[i] << CALL_BITS | here.call,
						  here.file, here.line };
		last = here;
	}
	map->stretches.at = arena_copy(arena, stretches, count * sizeof(*stretches));
	map->stretches.count = count;
	*size += count * sizeof(*stretches);
	return true;
}

struct mapped line_map_find(const struct line_map *map, uint64_t address)
{
	uint32_t rank = vec_rank(&map->stretches, key, (address + 1) << CALL_BITS);
	const struct stretch *stretch = rank ? &map->stretches.at[rank - 1] : NULL;

	if (!stretch || (stretch->key & NO_CALL) == NO_CALL)
		return (struct mapped){ .call = NO_SCOPE };
	return (struct mapped){ stretch->file, stretch->line, stretch->key & NO_CALL };
}

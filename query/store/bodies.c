/*
 * Bodies. Decoded, they are twelve times the size of their records, and one question may go through
 * all of them. So one is kept only when a later question comes back to it.
 */
#include "query/store/internal.h"

struct known_body {
	const struct body *body;
	struct line_map map; /* without calls until it is decoded */
	uint32_t question;   /* the last that decoded the body, or 0; and what that took: */
	struct body_room room;
};

static uint64_t body_key(const struct module *module, uint64_t number)
{
	return key_make(STREAM_BODIES, ref_make(module->number, number));
}

static struct known_body *find_body(struct store *store, uint64_t key, struct found *found)
{
	if (!store_find(store, key, found))
		return NULL;
	if (!*found->decoded)
		*found->decoded = arena_new(&store->arena, struct known_body);
	return (struct known_body *)*found->decoded;
}

static size_t size_of(const struct body *body, struct body_room room)
{
	return sizeof(*body) + room.rows * sizeof(struct row) + room.ranges * sizeof(struct range) +
	       room.bindings * sizeof(struct binding) + room.locations * sizeof(struct location) +
	       room.expression_bytes + body->frame_rules.count * sizeof(struct frame_rule) +
	       body->scopes.count * (sizeof(struct scope) + sizeof(struct view_address));
}

static const struct body *decode(struct store *store, const struct found *found,
				 struct known_body *known, struct arena *scratch)
{
	/* The rest of the cache is for blocks, which cost more to get back. */
	bool kept = known->question && known->question != store->question &&
		    store->held < store->limit / 8 * 7;
	struct arena *arena = kept ? &store->arena : scratch;
	struct body *body = arena_alloc(arena, sizeof(*body));
	struct record record = found_record(found);

	if (!known->question)
		known->room = body_room_for(&record);
	if (!body_decode(&record, &known->room, arena, scratch, body))
		return NULL;
	known->question = store->question;
	if (kept) {
		known->body = body;
		store->held += size_of(body, known->room);
	}
	return body;
}

const struct body *store_body(const struct module *module, uint64_t number, struct arena *arena)
{
	struct found found;
	struct known_body *known = find_body(module->store, body_key(module, number), &found);
	const struct body *body = known ? known->body : NULL;

	if (known && !body)
		body = decode(module->store, &found, known, arena);

	if (body)
		return body;
	store_damaged_record(module->store, body_key(module, number));

	struct body *empty = arena_new(arena, struct body);

	vec_make(arena, &empty->scopes, 1);
	empty->scopes.at->kind = SCOPE_FUNCTION;
	vec_make(arena, &empty->scopes.at->entries, 1);
	return empty;
}

const struct line_map *store_line_map(const struct module *module, uint64_t number,
				      struct arena *scratch)
{
	static const struct line_map none = { 0 };
	struct store *store = module->store;
	struct found found;
	struct known_body *known = find_body(store, body_key(module, number), &found);
	size_t size;

	if (!known)
		return &none;
	if (known->map.calls)
		return &known->map;

	struct record record = found_record(&found);
	void *mark = arena_mark(scratch);

	if (line_map_decode(&record, &store->arena, scratch, &known->map, &size))
		store->held += size;
	else
		store_damaged_record(store, found.key);
	arena_rewind(scratch, mark);
	return &known->map;
}

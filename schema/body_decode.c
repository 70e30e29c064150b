/*
 * A body does not say how many rows, ranges, bindings and locations it has. Each
 * takes at least a byte of its column, so they go into arrays of the columns' sizes.
 */
#include "schema/body_layout.h"

struct slot {
	uint64_t address;
	uint32_t first_point;
};

struct decoder {
	struct body *body;
	struct cursor *column;
	struct arena *arena, *scratch;
	bool without_locations;
	VEC(struct slot) slots;
	uint32_t *slot_of_point;
	uint32_t points;
	struct range *next_range;
	struct location *next_location;
	uint8_t *next_expression;
};

/* The length of an array whose elements each take a byte or more of `from`. */
static uint32_t bounded(struct cursor *from, uint64_t count)
{
	return (uint32_t)(count <= from->left && count < MAX_BODY_ITEMS ? count
									: cursor_spoil(from));
}

/* A number that must be below `limit`. */
static uint32_t below(struct cursor *in, uint64_t number, uint32_t limit)
{
	return (uint32_t)(number < limit ? number : cursor_spoil(in));
}

/* What the next row is written against. */
struct row_state {
	struct cursor in;
	struct row *first, *next;
	uint32_t file, line, home, home_line;
};

/* Reads the rows of one address, and returns their number. */
static uint32_t get_rows(struct row_state *state, uint64_t address)
{
	static const uint8_t flags_of_mark[] = { 0, ROW_STATEMENT, ROW_STATEMENT | ROW_CONTINUES };
	struct cursor *in = &state->in;
	uint32_t view = 0;

	for (uint64_t head = 0; !(head & ROW_LAST); view++) {
		if (!in->left)
			return (uint32_t)cursor_spoil(in);
		head = get_uint(in);

		uint64_t step = head >> ROW_HEAD_BITS, mark = head & ROW_MARK_FLAGS;
		uint8_t flags = mark == ROW_MARK_FLAGS ? get_byte(in) : flags_of_mark[mark];

		if (step >= ROW_STEP_LINE) {
			state->line += (uint32_t)unzigzag(step - ROW_STEP_LINE);
		} else if (step == ROW_STEP_HOME) {
			state->file = state->home;
			state->line = state->home_line + (uint32_t)get_int(in);
		} else {
			state->file = get_u32(in);
			state->line = get_u32(in);
			if (state->next == state->first)
				state->home = state->file;
		}
		if (state->file == state->home)
			state->home_line = state->line;
		*state->next++ =
			(struct row){ address, state->file, state->line, (uint16_t)view, 0, flags };
	}
	return view;
}

static void number_points(struct decoder *decoder)
{
	decoder->slot_of_point = arena_alloc(decoder->scratch, decoder->points * sizeof(uint32_t));
	for (uint32_t slot = decoder->slots.count, point = decoder->points; slot--;)
		while (point > decoder->slots.at[slot].first_point)
			decoder->slot_of_point[--point] = slot;
}

static bool get_slots(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_ADDRESSES];
	struct row_state state = { .in = decoder->column[BODY_ROWS] };
	uint64_t address = 0, points = 0;

	decoder->slots.count = bounded(in, get_uint(in));
	decoder->slots.at =
		arena_alloc(decoder->scratch, decoder->slots.count * sizeof(struct slot));
	state.first = state.next = decoder->body->rows.at;
	vec_each (slot, &decoder->slots) {
		uint64_t head = get_below(in, 2 * MAX_ADDRESS + 2);
		uint64_t unusual = head & 1 ? get_below(in, 2 * MAX_VIEW + 2) + 2 : 0;

		address += head >> 1;

		uint64_t views = (unusual >> 1) + (unusual & 1 ? 0 : get_rows(&state, address));

		*slot = (struct slot){ address, (uint32_t)points };
		points += views;
		if (views - 1 > MAX_VIEW || points >= MAX_BODY_ITEMS || address > MAX_ADDRESS)
			return false;
	}
	decoder->column[BODY_ROWS] = state.in;
	decoder->body->rows = (row_vec){ state.first, (uint32_t)(state.next - state.first), 0 };
	decoder->points = (uint32_t)points;
	return decoder->slots.count;
}

static struct view_address point_numbered(const struct decoder *decoder, uint32_t number)
{
	const struct slot *slot = &decoder->slots.at[decoder->slot_of_point[number]];

	return (struct view_address){ slot->address, number - slot->first_point };
}

/* `point` is where the first step is taken from, and `limit` the slot of the scope's end. */
static void get_locations(struct decoder *decoder, struct binding *binding, uint32_t point,
			  uint32_t limit)
{
	struct cursor *in = &decoder->column[BODY_LOCATIONS];
	struct cursor *expressions = &decoder->column[BODY_EXPRESSIONS];
	uint64_t head = get_uint(in);

	binding->everywhere = head == LOCATION_EVERYWHERE;
	binding->locations.at = decoder->next_location;
	while (head != LOCATION_NOWHERE && !in->bad && !expressions->bad) {
		struct location *location = decoder->next_location++;

		binding->locations.count++;
		*location = (struct location){ .expression = body_get_expression(
						       expressions, &decoder->next_expression) };
		if (binding->everywhere)
			return;
		head -= LOCATION_LISTED;

		uint64_t reach = head >> LOCATION_FLAG_BITS;

		point = below(in, point + (head & LOCATION_AFTER_GAP ? (uint64_t)get_int(in) : 0),
			      decoder->points);
		location->start = point_numbered(decoder, point);
		if (reach & 1) {
			point = below(in, point + reach / 2, decoder->points);
		} else {
			uint64_t slot = reach ? decoder->slot_of_point[point] + reach / 2 : limit;

			point = decoder->slots.at[below(in, slot, decoder->slots.count)]
					.first_point;
		}
		location->end = point_numbered(decoder, point);
		if (head & LOCATION_LAST)
			return;
		head = get_uint(in);
	}
}

static bool get_scope_head(struct decoder *decoder, struct scope *scope, uint32_t head)
{
	struct cursor *in = &decoder->column[BODY_SCOPES];
	struct scope *root = decoder->body->scopes.at;
	uint32_t number = (uint32_t)(scope - root);
	uint64_t levels_up = head >> SCOPE_LEVELS_SHIFT & SCOPE_LEVELS_MORE;

	if (levels_up == SCOPE_LEVELS_MORE)
		levels_up += get_u32(in);

	scope->kind = head & SCOPE_KIND_MASK;
	if ((scope->kind == SCOPE_FUNCTION) != (scope == root))
		return false;
	if (scope != root) {
		if (levels_up > scope[-1].depth)
			return false;
		scope->depth = scope[-1].depth + 1 - (uint32_t)levels_up;
		for (scope->parent = number - 1; levels_up; levels_up--)
			scope->parent = root[scope->parent].parent;
	}

	const struct scope *parent = &root[scope->parent];
	uint32_t entries = scope->kind != SCOPE_BLOCK;

	scope->unit = head & SCOPE_OWN_UNIT ? get_u32(in) : parent->unit;
	if (head & SCOPE_MORE_ENTRIES &&
	    (entries = bounded(&decoder->column[BODY_RANGES], get_uint(in))) < 2)
		return false;
	if (entries)
		vec_make(decoder->arena, &scope->entries, entries);
	if (scope->kind == SCOPE_BLOCK) {
		scope->block = get_u32(in);
		scope->function = parent->function;
		scope->instance = parent->instance;
	} else {
		uint64_t function = get_below(in, UINT64_C(1) << 33);

		scope->function = function & 1
					  ? parent->function + (uint32_t)unzigzag(function >> 1)
					  : (uint32_t)(function >> 1);
		scope->instance = number;
	}
	if (scope_is_inlined(scope) && !(head & SCOPE_CALLED_BY_ROW)) {
		scope->call_file = get_u32(in);
		scope->call_line = get_u32(in);
	}
	return scope->depth < MAX_SCOPE_DEPTH;
}

/* In slots: where a scope's first range starts, and where its last one ends. */
struct extent {
	uint32_t start, end;
};

/* `origin` is where the first step is taken from. */
static struct extent get_ranges(struct decoder *decoder, struct scope *scope, uint32_t origin)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	const struct slot *slots = decoder->slots.at;
	struct extent extent = { origin, UINT32_MAX };

	scope->ranges.at = decoder->next_range;
	for (uint64_t head; (head = get_uint(in));) {
		uint32_t start = below(in, origin + (uint64_t)get_int(in), decoder->slots.count);

		extent.end = origin = below(in, start + (head - 1) / 2, decoder->slots.count);
		if (in->bad)
			break;
		*decoder->next_range++ =
			(struct range){ slots[start].address, slots[origin].address };
		if (!scope->ranges.count++)
			extent.start = start;
		if ((head - 1) & 1)
			break;
	}
	return extent;
}

/* Returns the point that the scope's locations step from. */
static uint32_t get_entries(struct decoder *decoder, struct scope *scope, uint32_t origin)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	uint32_t point = decoder->slots.at[origin].first_point;

	vec_each (entry, &scope->entries) {
		uint32_t head = (uint32_t)get_below(in, 2 * MAX_VIEW + 2);
		const struct slot *at = &decoder->slots.at[below(
			in, origin + (head & 1 ? (uint64_t)get_int(in) : 0), decoder->slots.count)];

		*entry = (struct view_address){ at->address, head >> 1 };
		if (entry == scope->entries.at)
			point = at->first_point + entry->view;
	}
	return point;
}

static void get_bindings(struct decoder *decoder, struct scope *scope, uint32_t point,
			 uint32_t limit)
{
	struct cursor *in = &decoder->column[BODY_SCOPES];
	struct body *body = decoder->body;
	uint32_t head = get_u32(in), order = head % BOUND_ORDERS, variable = 0;

	scope->first_binding = body->bindings.count;
	scope->bindings =
		below(in, head / BOUND_ORDERS, body->bindings.capacity - body->bindings.count + 1);
	for (uint32_t i = 0; i < scope->bindings; i++) {
		struct binding *binding = &body->bindings.at[body->bindings.count++];

		if (order == BOUND_RISING)
			variable = i;
		else if (order == BOUND_FALLING)
			variable = scope->bindings - 1 - i;
		else
			variable += (uint32_t)get_int(in);
		*binding = (struct binding){ .variable = variable };
		if (!decoder->without_locations)
			get_locations(decoder, binding, point, limit);
	}
}

static bool get_scopes(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_SCOPES];
	struct body *body = decoder->body;
	/* By depth: that of the last scope there. */
	struct extent extents[MAX_SCOPE_DEPTH];

	vec_make(decoder->arena, &body->scopes, bounded(in, get_uint(in)));
	vec_each (scope, &body->scopes) {
		uint32_t head = get_u32(in);

		if (!get_scope_head(decoder, scope, head))
			return false;

		struct extent *extent = &extents[scope->depth];

		if (!scope->depth) {
			*extent = get_ranges(decoder, scope, 0);
		} else if (head & SCOPE_PARENTS_RANGES) {
			scope->ranges = body->scopes.at[scope->parent].ranges;
			*extent = extent[-1];
		} else {
			*extent = get_ranges(decoder, scope,
					     extent[scope[-1].depth < scope->depth ? -1 : 0].start);
		}
		get_bindings(decoder, scope, get_entries(decoder, scope, extent->start),
			     extent->end);

		const struct row *caller = scope_is_inlined(scope) && head & SCOPE_CALLED_BY_ROW
						   ? row_before_entry(body, scope)
						   : NULL;

		if (caller) {
			scope->call_file = caller->file;
			scope->call_line = caller->line;
		}
	}
	return body->scopes.count;
}

static void get_frame(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	struct body *body = decoder->body;
	struct frame_rule previous = { .address = decoder->slots.at[0].address };

	get_locations(decoder, &body->frame_base, 0, UINT32_MAX);
	vec_make(decoder->arena, &body->frame_rules, bounded(in, get_uint(in)));
	vec_each (rule, &body->frame_rules) {
		rule->address = previous.address + get_below(in, MAX_ADDRESS);
		rule->reg = get_u32(in) - 1;
		rule->offset = (int64_t)((uint64_t)previous.offset + (uint64_t)get_int(in));
		previous = *rule;
	}
}

struct body_room body_room_for(const struct record *record)
{
	uint32_t bindings = (uint32_t)record->column[BODY_LOCATIONS].left,
		 expressions = (uint32_t)record->column[BODY_EXPRESSIONS].left;

	return (struct body_room){ .rows = (uint32_t)record->column[BODY_ROWS].left,
				   .ranges = (uint32_t)record->column[BODY_RANGES].left / 2,
				   .bindings = bindings,
				   .locations =
					   (bindings < expressions ? bindings : expressions) + 1,
				   .expression_bytes = expressions * EXPRESSION_GROWTH };
}

static struct decoder decoder_for(struct record *record, struct body_room room, struct arena *arena,
				  struct arena *scratch, struct body *body)
{
	*body = (struct body){ 0 };
	body->rows.at = arena_alloc(arena, room.rows * sizeof(struct row));
	body->bindings.at = arena_alloc(arena, room.bindings * sizeof(struct binding));
	body->bindings.capacity = room.bindings;
	return (struct decoder){
		.body = body,
		.column = record->column,
		.arena = arena,
		.scratch = scratch,
		.next_range = arena_alloc(arena, room.ranges * sizeof(struct range)),
		.next_location = arena_alloc(arena, room.locations * sizeof(struct location)),
		.next_expression = arena_alloc(arena, room.expression_bytes),
	};
}

bool body_decode(struct record *record, struct body_room *room, struct arena *arena,
		 struct arena *scratch, struct body *body)
{
	struct decoder start = decoder_for(record, *room, arena, scratch, body), decoder = start;

	if (!get_slots(&decoder))
		return false;
	number_points(&decoder);
	if (!get_scopes(&decoder))
		return false;
	get_frame(&decoder);
	*room = (struct body_room){ body->rows.count,
				    (uint32_t)(decoder.next_range - start.next_range),
				    body->bindings.count,
				    (uint32_t)(decoder.next_location - start.next_location),
				    (uint32_t)(decoder.next_expression - start.next_expression) };
	return record_ok(record);
}

bool body_decode_code(struct record *record, struct arena *arena, struct body *body,
		      u64_vec *addresses)
{
	struct body_room room = body_room_for(record);

	room.locations = room.expression_bytes = 0;

	struct decoder decoder = decoder_for(record, room, arena, arena, body);

	decoder.without_locations = true;
	if (!get_slots(&decoder) || !get_scopes(&decoder))
		return false;
	vec_make(arena, addresses, decoder.slots.count);
	for (uint32_t i = 0; i < addresses->count; i++)
		addresses->at[i] = decoder.slots.at[i].address;
	return record_ok(record);
}

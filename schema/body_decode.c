#include "schema/body_layout.h"

struct slot {
	uint64_t address;
	uint32_t first_point;
};

struct decoder {
	struct body *body;
	struct cursor *column;
	struct arena *arena;
	VEC(struct slot) slots;
	uint32_t *slot_of_point;
	uint32_t points;
	uint32_t bindings; /* decoded so far */
};

/* The length of an array whose elements each take a byte or more of `from`. */
static uint32_t bounded(struct cursor *from, uint64_t count)
{
	return (uint32_t)(count <= from->left && count < MAX_BODY_ITEMS ? count
									: cursor_spoil(from));
}

/* Takes a step from `from` that must land below `limit`. */
static uint32_t get_step(struct cursor *in, uint32_t from, uint32_t limit)
{
	uint64_t landed = from + (uint64_t)get_int(in);

	return (uint32_t)(landed < limit ? landed : cursor_spoil(in));
}

/* What the next row is written against. */
struct row_state {
	struct row *next, *end;
	uint32_t file, line, home, home_line;
};

/* Reads the rows of one address, and returns their number. */
static uint32_t get_rows(struct decoder *decoder, struct row_state *state, uint64_t address)
{
	static const uint8_t flags_of_mark[] = { 0, ROW_STATEMENT, ROW_STATEMENT | ROW_CONTINUES };
	struct cursor *in = &decoder->column[BODY_ROWS];
	uint32_t view = 0;

	for (uint64_t head = 0; !(head & ROW_LAST); view++) {
		if (state->next == state->end)
			return (uint32_t)cursor_spoil(in);
		head = get_uint(in);

		uint64_t step = head >> ROW_HEAD_BITS, mark = head & ROW_MARK_FLAGS;
		uint8_t flags = mark == ROW_MARK_FLAGS ? get_byte(in) : flags_of_mark[mark];

		if (step == ROW_STEP_AWAY) {
			state->file = get_u32(in);
			state->line = get_u32(in);
		} else if (step == ROW_STEP_HOME) {
			state->file = state->home;
			state->line = state->home_line + (uint32_t)get_int(in);
		} else {
			state->line += (uint32_t)unzigzag(step - ROW_STEP_LINE);
		}
		if (state->next == decoder->body->rows.at)
			state->home = state->file;
		if (state->file == state->home)
			state->home_line = state->line;
		*state->next++ =
			(struct row){ address, state->file, state->line, (uint16_t)view, 0, flags };
	}
	return view;
}

static bool get_slots(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_ADDRESSES],
		      *counts = &decoder->column[BODY_SCOPES];
	row_vec *rows = &decoder->body->rows;
	uint64_t address = 0, points = 0;

	vec_make(decoder->arena, &decoder->slots, bounded(in, get_uint(counts)));
	rows->count = bounded(&decoder->column[BODY_ROWS], get_uint(counts));
	rows->at = arena_alloc(decoder->arena, rows->count * sizeof(struct row));

	struct row_state state = { .next = rows->at, .end = rows->at + rows->count };

	vec_each (slot, &decoder->slots) {
		uint64_t head = get_below(in, 2 * MAX_ADDRESS + 2);
		uint64_t unusual = head & 1 ? get_below(in, 2 * MAX_VIEW + 2) + 2 : 0;

		address += head >> 1;

		uint64_t views =
			(unusual >> 1) + (unusual & 1 ? 0 : get_rows(decoder, &state, address));

		*slot = (struct slot){ address, (uint32_t)points };
		points += views;
		if (views - 1 > MAX_VIEW || points >= MAX_BODY_ITEMS || address > MAX_ADDRESS)
			return false;
	}
	decoder->points = (uint32_t)points;
	decoder->slot_of_point = arena_alloc(decoder->arena, points * sizeof(uint32_t));
	for (uint32_t slot = decoder->slots.count, point = decoder->points; slot--;)
		while (point > decoder->slots.at[slot].first_point)
			decoder->slot_of_point[--point] = slot;
	return decoder->slots.count && state.next == state.end;
}

static struct point point_numbered(const struct decoder *decoder, uint32_t number)
{
	const struct slot *slot = &decoder->slots.at[decoder->slot_of_point[number]];

	return (struct point){ slot->address, number - slot->first_point };
}

static void get_locations(struct decoder *decoder, struct binding *binding, uint32_t point)
{
	struct cursor *in = &decoder->column[BODY_LOCATIONS];
	struct cursor *expressions = &decoder->column[BODY_EXPRESSIONS];
	uint64_t head = get_uint(expressions);

	binding->everywhere = head == 0;
	vec_make(decoder->arena, &binding->locations, bounded(expressions, head ? head - 1 : 1));
	vec_each (location, &binding->locations) {
		location->expression = get_bytes(expressions);
		if (binding->everywhere)
			break;
		point = get_step(in, point, decoder->points);
		location->start = point_numbered(decoder, point);
		point = get_step(in, point, decoder->points);
		location->end = point_numbered(decoder, point);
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
	vec_make(decoder->arena, &scope->entries, entries);
	if (scope->kind == SCOPE_BLOCK) {
		scope->block = get_u32(in);
		scope->function = parent->function;
		scope->instance = parent->instance;
	} else {
		scope->function = get_u32(in);
		scope->instance = number;
	}
	if (scope->kind >= SCOPE_INLINE && !(head & SCOPE_CALLED_BY_ROW)) {
		scope->call_file = get_u32(in);
		scope->call_line = get_u32(in);
	}
	return scope->depth < MAX_SCOPE_DEPTH;
}

/* Moves `*slot` to the scope's start, and returns the point that its locations step from. */
static uint32_t get_ranges(struct decoder *decoder, struct scope *scope, uint32_t head,
			   uint32_t *slot)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	const struct slot *slots = decoder->slots.at;
	uint32_t previous = *slot, count = decoder->slots.count;

	if (head & SCOPE_PARENTS_RANGES) {
		scope->ranges = decoder->body->scopes.at[scope->parent].ranges;
		if (scope->ranges.count)
			*slot = vec_rank(&decoder->slots, address, scope->ranges.at->start);
	} else {
		vec_make(decoder->arena, &scope->ranges, bounded(in, get_uint(in)));
		vec_each (range, &scope->ranges) {
			uint32_t start = get_step(in, previous, count);

			previous = start + (uint32_t)get_below(in, count - start);
			*range = (struct range){ slots[start].address, slots[previous].address };
			if (range == scope->ranges.at)
				*slot = start;
		}
	}

	uint32_t point = slots[*slot].first_point;

	vec_each (entry, &scope->entries) {
		const struct slot *at = &slots[get_step(in, *slot, count)];

		*entry = (struct point){ at->address, (uint32_t)get_below(in, MAX_VIEW + 1) };
		if (entry == scope->entries.at)
			point = at->first_point + entry->view;
	}
	return point;
}

static bool get_scopes(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_SCOPES];
	struct body *body = decoder->body;
	uint32_t slots[MAX_SCOPE_DEPTH + 1] = { 0 };

	vec_make(decoder->arena, &body->scopes, bounded(in, get_uint(in)));
	vec_make(decoder->arena, &body->bindings, bounded(in, get_uint(in)));
	vec_each (scope, &body->scopes) {
		uint32_t head = get_u32(in);

		if (!get_scope_head(decoder, scope, head))
			return false;

		uint32_t *slot = &slots[scope->depth];
		uint32_t point = get_ranges(decoder, scope, head, slot), variable = 0;
		const struct row *caller = scope->kind >= SCOPE_INLINE && head & SCOPE_CALLED_BY_ROW
						   ? row_before_entry(body, scope)
						   : NULL;

		if (caller) {
			scope->call_file = caller->file;
			scope->call_line = caller->line;
		}

		slot[1] = *slot;
		scope->first_binding = decoder->bindings;
		scope->bindings =
			(uint32_t)get_below(in, body->bindings.count - decoder->bindings + 1);
		for (uint32_t i = 0; i < scope->bindings; i++) {
			struct binding *binding = &body->bindings.at[decoder->bindings++];

			binding->variable = variable += (uint32_t)get_int(in);
			get_locations(decoder, binding, point);
		}
	}
	return body->scopes.count && decoder->bindings == body->bindings.count;
}

static void get_frame(struct decoder *decoder)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	struct body *body = decoder->body;
	struct frame_rule previous = { .address = decoder->slots.at[0].address };

	get_locations(decoder, &body->frame_base, 0);
	vec_make(decoder->arena, &body->frame_rules, bounded(in, get_uint(in)));
	vec_each (rule, &body->frame_rules) {
		rule->address = previous.address + get_below(in, MAX_ADDRESS);
		rule->reg = get_u32(in) - 1;
		rule->offset = (int64_t)((uint64_t)previous.offset + (uint64_t)get_int(in));
		previous = *rule;
	}
}

bool body_decode(struct record *record, struct arena *arena, struct body *body)
{
	struct decoder decoder = { .body = body, .column = record->column, .arena = arena };

	*body = (struct body){ 0 };
	if (!get_slots(&decoder) || !get_scopes(&decoder))
		return false;
	get_frame(&decoder);
	return record_ok(record);
}

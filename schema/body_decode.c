#include "schema/body_layout.h"

struct slot {
	uint64_t address;
	uint32_t first_point, rows;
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

static bool get_slots(struct decoder *decoder)
{
	struct cursor *views = &decoder->column[BODY_VIEWS];
	uint32_t count = bounded(views, get_uint(&decoder->column[BODY_SCOPES]));
	uint64_t address = 0, points = 0, all_rows = 0;

	vec_make(decoder->arena, &decoder->slots, count);
	vec_each (slot, &decoder->slots) {
		uint64_t packed = get_uint(views);
		uint64_t rows = packed >> SPARE_BITS, spare = packed & SPARE_MORE;

		if (spare == SPARE_MORE)
			spare += get_below(views, MAX_VIEW);
		address += get_below(&decoder->column[BODY_ADDRESSES], MAX_ADDRESS);
		*slot = (struct slot){ address, (uint32_t)points, (uint32_t)rows };
		points += rows + spare;
		all_rows += rows;
		if (rows + spare - 1 > MAX_VIEW || points >= MAX_BODY_ITEMS ||
		    address > MAX_ADDRESS)
			return false;
	}
	decoder->points = (uint32_t)points;
	decoder->slot_of_point = arena_alloc(decoder->arena, points * sizeof(uint32_t));
	for (uint32_t slot = count, point = decoder->points; slot--;)
		while (point > decoder->slots.at[slot].first_point)
			decoder->slot_of_point[--point] = slot;
	decoder->body->rows.count = bounded(&decoder->column[BODY_ROWS], all_rows);
	return count && decoder->body->rows.count == all_rows;
}

static struct point point_numbered(const struct decoder *decoder, uint32_t number)
{
	const struct slot *slot = &decoder->slots.at[decoder->slot_of_point[number]];

	return (struct point){ slot->address, number - slot->first_point };
}

static void get_rows(struct decoder *decoder)
{
	static const uint8_t flags_of_mark[] = { 0, ROW_STATEMENT, ROW_STATEMENT | ROW_CONTINUES };
	struct cursor *in = &decoder->column[BODY_ROWS];
	row_vec *rows = &decoder->body->rows;
	struct row *row = rows->at = arena_alloc(decoder->arena, rows->count * sizeof(*row));
	uint32_t file = 0, line = 0, home = 0, home_line = 0;

	vec_each (slot, &decoder->slots) {
		for (uint32_t view = 0; view < slot->rows; view++, row++) {
			uint64_t head = get_uint(in);
			uint64_t step = head >> ROW_MARK_BITS, mark = head & ROW_MARK_FLAGS;
			uint8_t flags = mark == ROW_MARK_FLAGS ? get_byte(in) : flags_of_mark[mark];

			if (step == ROW_STEP_AWAY) {
				file = get_u32(in);
				line = get_u32(in);
			} else if (step == ROW_STEP_HOME) {
				file = home;
				line = home_line + (uint32_t)get_int(in);
			} else {
				line += (uint32_t)unzigzag(step - ROW_STEP_LINE);
			}
			if (row == rows->at)
				home = file;
			if (file == home)
				home_line = line;
			*row = (struct row){ slot->address, file, line, (uint16_t)view, 0, flags };
		}
	}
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

static bool get_scope_head(struct decoder *decoder, struct scope *scope, uint32_t *call_line)
{
	struct cursor *in = &decoder->column[BODY_SCOPES];
	struct scope *root = decoder->body->scopes.at;
	uint32_t head = get_u32(in), number = (uint32_t)(scope - root);
	uint32_t levels_up = head >> SCOPE_HEAD_BITS;

	scope->kind = head & SCOPE_KIND_MASK;
	if ((scope->kind == SCOPE_FUNCTION) != (scope == root))
		return false;
	if (scope != root) {
		if (levels_up > scope[-1].depth)
			return false;
		scope->depth = scope[-1].depth + 1 - levels_up;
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
	if (scope->kind != SCOPE_BLOCK && scope != root) {
		scope->call_file = get_u32(in);
		scope->call_line =
			parent->instance ? get_u32(in) : (*call_line += (uint32_t)get_int(in));
	}
	return scope->depth < MAX_SCOPE_DEPTH;
}

/* Moves `*slot` to the scope's start, and returns the point that its locations step from. */
static uint32_t get_ranges(struct decoder *decoder, struct scope *scope, uint32_t *slot)
{
	struct cursor *in = &decoder->column[BODY_RANGES];
	const struct slot *slots = decoder->slots.at;
	uint32_t previous = *slot, count = decoder->slots.count;

	vec_make(decoder->arena, &scope->ranges, bounded(in, get_uint(in)));
	vec_each (range, &scope->ranges) {
		uint32_t start = get_step(in, previous, count);

		previous = start + (uint32_t)get_below(in, count - start);
		*range = (struct range){ slots[start].address, slots[previous].address };
		if (range == scope->ranges.at)
			*slot = start;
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
	uint32_t call_line = 0;

	vec_make(decoder->arena, &body->scopes, bounded(in, get_uint(in)));
	vec_make(decoder->arena, &body->bindings, bounded(in, get_uint(in)));
	vec_each (scope, &body->scopes) {
		if (!get_scope_head(decoder, scope, &call_line))
			return false;

		uint32_t *slot = &slots[scope->depth];
		uint32_t point = get_ranges(decoder, scope, slot), variable = 0;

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
	if (!get_slots(&decoder))
		return false;
	get_rows(&decoder);
	if (!get_scopes(&decoder))
		return false;
	get_frame(&decoder);
	return record_ok(record);
}

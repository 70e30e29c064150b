#include "schema/body_layout.h"

struct slot {
	uint64_t address;
	uint32_t rows, views;
	uint32_t first_point;
};

struct encoder {
	const struct body *body;
	struct buffer *column;
	struct arena *scratch;
	VEC(struct slot) slots; /* by address: first those of the rows, at last all */
	uint32_t recent;
	VEC(struct view_address) strays; /* points at addresses without a row */
};

/*
 * The slot of an address, or the next. One is nearly always close to the last that was asked for.
 */
static uint32_t slot_number(struct encoder *encoder, uint64_t address)
{
	enum { NEAR = 8 };
	const struct slot *slots = encoder->slots.at;
	uint32_t first = encoder->recent > NEAR ? encoder->recent - NEAR : 0;

	if (first + 2 * NEAR < encoder->slots.count && slots[first].address <= address &&
	    address <= slots[first + 2 * NEAR].address)
		encoder->recent = first + rank_of(slots + first, 2 * NEAR, sizeof(*slots),
						  offsetof(struct slot, address), address);
	else
		encoder->recent = vec_rank(&encoder->slots, address, address);
	return encoder->recent;
}

static void note_point(struct encoder *encoder, struct view_address point)
{
	uint32_t rank = slot_number(encoder, point.address);

	if (rank == encoder->slots.count || encoder->slots.at[rank].address != point.address)
		vec_push(encoder->scratch, &encoder->strays, point);
	else if (encoder->slots.at[rank].views <= point.view)
		encoder->slots.at[rank].views = point.view + 1;
}

static void note_binding(struct encoder *encoder, const struct binding *binding)
{

	if (binding->everywhere)
		return;
	vec_each (location, &binding->locations) {
		note_point(encoder, location->start);
		note_point(encoder, location->end);
	}
}

static int compare_points(const void *a, const void *b)
{
	return view_order(*(const struct view_address *)a, *(const struct view_address *)b);
}

static void merge_strays(struct encoder *encoder)
{
	__typeof__(encoder->slots) merged = { 0 };
	uint32_t next = 0;

	vec_sort(&encoder->strays, compare_points);
	vec_each (stray, &encoder->strays) {
		while (next < encoder->slots.count &&
		       encoder->slots.at[next].address < stray->address)
			vec_push(encoder->scratch, &merged, encoder->slots.at[next++]);
		if (!merged.count || vec_last(&merged)->address != stray->address)
			vec_push(encoder->scratch, &merged,
				 (struct slot){ .address = stray->address });
		vec_last(&merged)->views = stray->view + 1;
	}
	while (next < encoder->slots.count)
		vec_push(encoder->scratch, &merged, encoder->slots.at[next++]);
	encoder->slots = merged;
}

static void gather_slots(struct encoder *encoder)
{
	const struct body *body = encoder->body;

	vec_each (row, &body->rows) {
		if (!encoder->slots.count || vec_last(&encoder->slots)->address != row->address)
			vec_push(encoder->scratch, &encoder->slots,
				 (struct slot){ .address = row->address });
		vec_last(&encoder->slots)->views = ++vec_last(&encoder->slots)->rows;
	}
	vec_each (scope, &body->scopes) {
		vec_each (range, &scope->ranges) {
			note_point(encoder, (struct view_address){ range->start, 0 });
			note_point(encoder, (struct view_address){ range->end, 0 });
		}
		vec_each (entry, &scope->entries)
			note_point(encoder, *entry);
	}
	vec_each (binding, &body->bindings)
		note_binding(encoder, binding);
	note_binding(encoder, &body->frame_base);
	merge_strays(encoder);
}

static void put_slots(struct encoder *encoder)
{
	struct buffer *out = &encoder->column[BODY_ADDRESSES];
	uint64_t address = 0;
	uint32_t points = 0;

	put_uint(out, encoder->slots.count);
	vec_each (slot, &encoder->slots) {
		uint32_t spare = slot->views - slot->rows;

		put_uint(out, (slot->address - address) << 1 | (spare != 0));
		if (spare)
			put_uint(out, (spare - 1) << 1 | !slot->rows);
		address = slot->address;
		slot->first_point = points;
		points += slot->views;
	}
}

static const struct slot *slot_at(struct encoder *encoder, uint64_t address)
{
	return &encoder->slots.at[slot_number(encoder, address)];
}

static unsigned row_mark(const struct row *row)
{
	switch (row->flags) {
	case 0:
		return ROW_MARK_PLAIN;
	case ROW_STATEMENT:
		return ROW_MARK_STATEMENT;
	case ROW_STATEMENT | ROW_CONTINUES:
		return ROW_MARK_CONTINUES;
	default:
		return ROW_MARK_FLAGS;
	}
}

/* The first row's file is home. Lines elsewhere are written whole, so that they repeat. */
static void put_rows(struct encoder *encoder)
{
	struct buffer *out = &encoder->column[BODY_ROWS];
	const row_vec *rows = &encoder->body->rows;
	uint32_t file = 0, line = 0, home_line = 0;

	vec_each (row, rows) {
		uint32_t home = rows->at[0].file;
		uint64_t step = ROW_STEP_AWAY;

		if (row != rows->at && row->file == file)
			step = ROW_STEP_LINE + zigzag((int64_t)row->line - line);
		else if (row != rows->at && row->file == home)
			step = ROW_STEP_HOME;

		bool last = row == vec_last(rows) || row[1].address != row->address;

		put_uint(out, step << ROW_HEAD_BITS | (last ? ROW_LAST : 0) | row_mark(row));
		if (row_mark(row) == ROW_MARK_FLAGS)
			put_byte(out, row->flags);
		if (step == ROW_STEP_HOME)
			put_int(out, (int64_t)row->line - home_line);
		if (step == ROW_STEP_AWAY) {
			put_uint(out, row->file);
			put_uint(out, row->line);
		}
		file = row->file;
		line = row->line;
		if (file == home)
			home_line = line;
	}
}

/* `point` is where the first location's step is taken from, and `limit` the scope's end. */
static void put_locations(struct encoder *encoder, const struct binding *binding, int64_t point,
			  uint64_t limit)
{
	struct buffer *out = &encoder->column[BODY_LOCATIONS];

	if (binding->everywhere || !binding->locations.count)
		put_uint(out, binding->everywhere ? LOCATION_EVERYWHERE : LOCATION_NOWHERE);
	vec_each (location, &binding->locations) {
		body_put_expression(&encoder->column[BODY_EXPRESSIONS], location->expression);
		if (binding->everywhere)
			break;

		const struct slot *from = slot_at(encoder, location->start.address),
				  *to = slot_at(encoder, location->end.address);
		int64_t start = from->first_point + (int64_t)location->start.view,
			end = to->first_point + (int64_t)location->end.view;
		uint64_t reach = to->address == limit ? 0 : 2 * (uint64_t)(to - from);

		if (location->end.view || to == from)
			reach = (uint64_t)(2 * (end - start) + 1);

		put_uint(out,
			 LOCATION_LISTED +
				 (reach << LOCATION_FLAG_BITS |
				  (start != point ? LOCATION_AFTER_GAP : 0) |
				  (location == vec_last(&binding->locations) ? LOCATION_LAST : 0)));
		if (start != point)
			put_int(out, start - point);
		point = end;
	}
}

static bool has_parents_ranges(const struct scope *scope, const struct scope *parent)
{
	return scope != parent && scope->ranges.count &&
	       scope->ranges.count == parent->ranges.count &&
	       !memcmp(scope->ranges.at, parent->ranges.at,
		       scope->ranges.count * sizeof(struct range));
}

/*
 * What an inline function calls was first seen just after it, at the same distance in every copy.
 */
static void put_function(struct buffer *out, const struct scope *scope, const struct scope *parent)
{
	uint64_t step = zigzag((int64_t)scope->function - parent->function);

	put_uint(out, scope != parent && step < (parent->instance ? 4096 : 64)
			      ? step << 1 | 1
			      : (uint64_t)scope->function << 1);
}

static uint32_t put_scope_head(struct encoder *encoder, const struct scope *scope)
{
	struct buffer *out = &encoder->column[BODY_SCOPES];
	const struct scope *root = encoder->body->scopes.at;
	const struct scope *parent = &root[scope->parent];
	const struct row *caller =
		scope_is_inlined(scope) ? row_before_entry(encoder->body, scope) : NULL;
	uint32_t levels = scope == root ? 0 : scope[-1].depth + 1 - scope->depth;
	uint32_t head = scope->kind | (levels < SCOPE_LEVELS_MORE ? levels : SCOPE_LEVELS_MORE)
					      << SCOPE_LEVELS_SHIFT;

	if (has_parents_ranges(scope, parent))
		head |= SCOPE_PARENTS_RANGES;
	if (caller && caller->file == scope->call_file && caller->line == scope->call_line)
		head |= SCOPE_CALLED_BY_ROW;
	if (scope->unit != (scope == root ? 0 : parent->unit))
		head |= SCOPE_OWN_UNIT;
	if (scope->entries.count > 1)
		head |= SCOPE_MORE_ENTRIES;
	put_uint(out, head);
	if (levels >= SCOPE_LEVELS_MORE)
		put_uint(out, levels - SCOPE_LEVELS_MORE);
	if (head & SCOPE_OWN_UNIT)
		put_uint(out, scope->unit);
	if (head & SCOPE_MORE_ENTRIES)
		put_uint(out, scope->entries.count);
	if (scope->kind == SCOPE_BLOCK)
		put_uint(out, scope->block);
	else
		put_function(out, scope, parent);
	if (scope_is_inlined(scope) && !(head & SCOPE_CALLED_BY_ROW)) {
		put_uint(out, scope->call_file);
		put_uint(out, scope->call_line);
	}
	return head;
}

/* Moves `*slot` from where the first step is taken to the scope's own start. */
static void put_ranges(struct encoder *encoder, const struct scope *scope, uint32_t head,
		       int64_t *slot)
{
	struct buffer *out = &encoder->column[BODY_RANGES];
	int64_t previous = *slot;

	if (!scope->ranges.count)
		put_uint(out, 0);
	for (uint32_t i = 0; !(head & SCOPE_PARENTS_RANGES) && i < scope->ranges.count; i++) {
		int64_t start = slot_number(encoder, scope->ranges.at[i].start),
			end = slot_number(encoder, scope->ranges.at[i].end);

		put_uint(out, 1 + ((uint64_t)(end - start) << 1 | (i + 1 == scope->ranges.count)));
		put_int(out, start - previous);
		previous = end;
	}
	if (scope->ranges.count)
		*slot = slot_number(encoder, scope->ranges.at->start);
	vec_each (entry, &scope->entries) {
		int64_t step = slot_number(encoder, entry->address) - *slot;

		put_uint(out, entry->view << 1 | (step != 0));
		if (step)
			put_int(out, step);
	}
}

static unsigned bound_order(const struct binding *bindings, uint32_t count)
{
	bool rising = true, falling = true;

	for (uint32_t i = 0; i < count; i++) {
		rising &= bindings[i].variable == i;
		falling &= bindings[i].variable == count - 1 - i;
	}
	if (rising)
		return BOUND_RISING;
	return falling ? BOUND_FALLING : BOUND_LISTED;
}

static void put_bindings(struct encoder *encoder, const struct scope *scope, int64_t point)
{
	struct buffer *out = &encoder->column[BODY_SCOPES];
	const struct binding *bindings =
		scope->bindings ? &encoder->body->bindings.at[scope->first_binding] : NULL;
	unsigned order = bound_order(bindings, scope->bindings);

	put_uint(out, (uint64_t)scope->bindings * BOUND_ORDERS + order);
	for (uint32_t i = 0; i < scope->bindings; i++) {
		if (order == BOUND_LISTED)
			put_int(out,
				(int64_t)bindings[i].variable - (i ? bindings[i - 1].variable : 0));
		put_locations(encoder, &bindings[i], point,
			      scope->ranges.count ? vec_last(&scope->ranges)->end : UINT64_MAX);
	}
}

static void put_scopes(struct encoder *encoder)
{
	const struct body *body = encoder->body;
	/* By depth: the start of the last sibling, or else of the parent. */
	int64_t slots[MAX_SCOPE_DEPTH + 1];

	slots[0] = 0;
	put_uint(&encoder->column[BODY_SCOPES], body->scopes.count);
	vec_each (scope, &body->scopes) {
		int64_t *slot = &slots[scope->depth];
		const struct view_address *entry = scope->entries.count ? scope->entries.at : NULL;

		put_ranges(encoder, scope, put_scope_head(encoder, scope), slot);
		slot[1] = *slot;
		put_bindings(encoder, scope,
			     entry ? (int64_t)slot_at(encoder, entry->address)->first_point +
					     entry->view
				   : encoder->slots.at[*slot].first_point);
	}
}

static void put_frame(struct encoder *encoder)
{
	struct buffer *out = &encoder->column[BODY_RANGES];
	const struct body *body = encoder->body;
	struct frame_rule previous = { .address = encoder->slots.at[0].address };

	put_locations(encoder, &body->frame_base, 0, UINT64_MAX);
	put_uint(out, body->frame_rules.count);
	vec_each (rule, &body->frame_rules) {
		put_uint(out, rule->address - previous.address);
		put_uint(out, (uint32_t)(rule->reg + 1));
		put_int(out, (int64_t)((uint64_t)rule->offset - (uint64_t)previous.offset));
		previous = *rule;
	}
}

/* A point brings every earlier view at its address with it. */
static uint64_t count_points(const struct body *body)
{
	struct arena scratch = { 0 };
	DEFER(arena_free, &scratch);
	struct encoder encoder = { .body = body, .scratch = &scratch };
	uint64_t points = 0;

	arena_init(&scratch);
	gather_slots(&encoder);
	vec_each (slot, &encoder.slots)
		points += slot->views;
	return points;
}

bool body_fits(const struct body *body)
{
	uint64_t items = (uint64_t)body->rows.count + body->scopes.count + body->bindings.count;
	uint64_t most_points = body->rows.count;

	vec_each (scope, &body->scopes) {
		items += 2 * (uint64_t)scope->ranges.count + scope->entries.count;
		vec_each (entry, &scope->entries)
			most_points += entry->view;
	}
	for (uint32_t i = 0; i <= body->bindings.count; i++) {
		const struct binding *binding =
			i < body->bindings.count ? &body->bindings.at[i] : &body->frame_base;

		items += 2 * (uint64_t)binding->locations.count;
		vec_each (location, &binding->locations)
			most_points += (uint64_t)location->start.view + location->end.view;
	}
	return items < MAX_BODY_ITEMS &&
	       (items + most_points < MAX_BODY_ITEMS || count_points(body) < MAX_BODY_ITEMS);
}

void body_encode(const struct body *body, struct draft *draft, struct arena *scratch)
{
	struct encoder encoder = { .body = body, .column = draft->column, .scratch = scratch };
	void *mark = arena_mark(scratch);

	gather_slots(&encoder);
	put_slots(&encoder);
	put_rows(&encoder);
	put_scopes(&encoder);
	put_frame(&encoder);
	arena_rewind(scratch, mark);
}

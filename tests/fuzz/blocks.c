/* Parses a plain block, and gives its records to the decoders of every stream. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/sample.h"

/* Later records reach no other code, and would slow the search. */
enum { RECORDS_TRIED = 4 };

static void check_binding(const struct binding *binding)
{
	require(!binding->everywhere || binding->locations.count == 1);
	vec_each (location, &binding->locations)
		require(location->start.view <= MAX_VIEW && location->end.address <= MAX_ADDRESS);
}

/* The resolver follows these numbers without checking them. */
static void check_body(const struct body *body, struct arena *arena)
{
	u64_vec instances = { 0 };

	require(body->scopes.count && body->scopes.at->kind == SCOPE_FUNCTION);
	for (uint32_t i = 0; i < body->scopes.count; i++) {
		const struct scope *scope = &body->scopes.at[i];

		require(i ? scope->parent < i : !scope->parent);
		require(scope->depth < MAX_SCOPE_DEPTH && scope_within(body, i, 0));
		require(scope->instance <= i &&
			body->scopes.at[scope->instance].kind != SCOPE_BLOCK);
		require(scope_call(body, i) <= scope->instance);
		require(scope->kind == SCOPE_BLOCK || scope->entries.count);
		require((uint64_t)scope->first_binding + scope->bindings <= body->bindings.count);
		vec_each (range, &scope->ranges)
			require(range->start <= range->end && range->end <= MAX_ADDRESS);
		if (scope->kind != SCOPE_BLOCK)
			vec_push(arena, &instances, i);
	}
	vec_each (binding, &body->bindings)
		check_binding(binding);
	check_binding(&body->frame_base);
	vec_each (row, &body->rows) {
		uint32_t instance = instance_of_row(body, &instances, row);

		require(instance == NO_SCOPE || instance < body->scopes.count);
		require(row == body->rows.at || row[-1].address <= row->address);
	}
}

static void check_record(struct record record, struct arena *arena)
{
	void *copies[MAX_COLUMNS];
	union sample sample;

	/* Apart, so that a read from one column into the next is an overrun. */
	for (unsigned c = 0; c < MAX_COLUMNS; c++) {
		struct cursor *column = &record.column[c];

		copies[c] = column->left ? malloc(column->left) : NULL;
		column->at = copies[c] ? memcpy(copies[c], column->at, column->left) : NULL;
	}
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		if (!sample_decode(stream, record, arena, &sample))
			continue;
		if (stream == STREAM_BODIES)
			check_body(&sample.body, arena);
		if (stream == STREAM_CALLS)
			vec_each (call, &sample.call_page.calls)
				require(call->callee <= sample.call_page.callees.count);
		if (stream == STREAM_NAMES)
			vec_each (name, &sample.names)
				require(strlen(name->text) <= MAX_NAME);
	}
	for (unsigned c = 0; c < MAX_COLUMNS; c++)
		free(copies[c]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena;
	struct block block;
	struct record record;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	require(block_plain_size((struct bytes){ data, size }) <= MAX_BLOCK_SIZE);
	if (!block_parse(key_make(STREAM_BODIES, 0), (struct bytes){ data, size }, &arena, &block))
		return 0;
	for (uint32_t r = 0; r < block.records; r++) {
		block_record(&block, r, &record);
		require(key_stream(record.key) == STREAM_BODIES);
		require(!r || block.keys[r - 1] < record.key);
		for (unsigned c = 0; c < block.columns; c++)
			require(record.column[c].at >= data && record.column[c].left <= size &&
				record.column[c].at + record.column[c].left <= data + size);
		if (r < RECORDS_TRIED)
			check_record(record, &arena);
	}
	return 0;
}

/* A change of length spoils a block's directory, so mostly mutate one column and write it anew. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	struct arena arena = { 0 };
	DEFER(arena_free, &arena);
	struct dice dice = { seed, &arena };
	struct block block;
	struct record record;
	struct draft draft;

	arena_init(&arena);
	if (!roll(&dice, 8) || !block_parse(0, (struct bytes){ data, size }, &arena, &block))
		return LLVMFuzzerMutate(data, size, max_size);
	block_record(&block, roll(&dice, block.records), &record);
	draft_init(&draft, &arena, block.columns);
	for (unsigned c = 0; c < block.columns; c++)
		put_raw(&draft.column[c], record.column[c].at, record.column[c].left);

	struct buffer *column = &draft.column[roll(&dice, block.columns)];
	size_t room = column->size + 64;

	buffer_reserve(column, room);
	column->size = LLVMFuzzerMutate(column->at, column->size, 2 * room - 64);
	draft_end_record(&draft, 0);

	struct bytes mutated = draft_finish(&draft, &arena).bytes;

	if (mutated.size > max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memcpy(data, mutated.at, mutated.size);
	return mutated.size;
}

#include "indexer/code/owners.h"

static uint64_t position_of(uint32_t file, uint32_t line)
{
	return (uint64_t)file << 32 | line;
}

static void find_owners(struct attribution *attribution, const struct batch *batch,
			const struct body *body, bool tracked, struct arena *arena)
{
	__typeof__(attribution->owners) *owners = &attribution->owners;

	vec_each (scope, &body->scopes) {
		if (scope->kind == SCOPE_BLOCK || !scope->function)
			continue;

		const struct function_record *record = batch->functions.at[scope->function - 1];
		struct owner owner = { .position = position_of(record->function.file,
							       record->function.line),
				       .column = record->column,
				       .labels = &record->labels,
				       .function = scope->function,
				       /* Only GCC gives a function's column. */
				       .marked = record->column && tracked };
		uint32_t rank = vec_rank(owners, position, owner.position);

		if (rank == owners->count || owners->at[rank].position != owner.position) {
			vec_push(arena, owners, owner);
			memmove(&owners->at[rank + 1], &owners->at[rank],
				(owners->count - 1 - rank) * sizeof(owner));
			owners->at[rank] = owner;
		}
		owners->at[rank].shared |= owners->at[rank].function != scope->function;
		vec_push(arena, &owners->at[rank].instances, (uint64_t)(scope - body->scopes.at));
	}
}

bool is_at_owner(const struct row *row, const struct owner *owner)
{
	return position_of(row->file, row->line) == owner->position && row->column == owner->column;
}

uint64_t call_of(const struct body *body, uint32_t scope)
{
	return 1 + (uint64_t)scope_call(body, scope);
}

/* A line belongs to the last function that starts at or before it. */
struct attribution attribute_rows(const struct batch *batch, const struct body *body, bool tracked,
				  struct arena *arena)
{
	struct attribution attribution = { .statements = arena_array(arena, struct statement,
								     body->rows.count) };

	find_owners(&attribution, batch, body, tracked, arena);
	vec_each (row, &body->rows) {
		struct statement *statement = &attribution.statements[row - body->rows.at];

		if (!(row->flags & ROW_STATEMENT) || !row->line)
			continue;

		uint32_t rank = vec_rank(&attribution.owners, position,
					 position_of(row->file, row->line) + 1);
		struct owner *owner = rank ? &attribution.owners.at[rank - 1] : NULL;

		if (!owner || owner->position >> 32 != row->file) {
			statement->call = position_of(row->file, UINT32_MAX);
			continue;
		}
		owner->has_lines |= !is_at_owner(row, owner);
		statement->owner = owner;
		statement->instance = instance_of_row(body, &owner->instances, row);
		statement->call = statement->instance == NO_SCOPE
					  ? owner->position
					  : call_of(body, statement->instance);
	}
	return attribution;
}

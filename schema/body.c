#include "schema/body.h"

bool scope_holds(const struct scope *scope, uint64_t address)
{
	vec_each (range, &scope->ranges)
		if (range->start <= address && address < range->end)
			return true;
	return false;
}

bool scope_touches(const struct scope *scope, uint64_t address)
{
	vec_each (range, &scope->ranges)
		if (range->start <= address && address <= range->end)
			return true;
	vec_each (entry, &scope->entries)
		if (entry->address == address)
			return true;
	return false;
}

bool scope_within(const struct body *body, uint32_t scope, uint32_t outer)
{
	while (scope > outer)
		scope = body->scopes.at[scope].parent;
	return scope == outer;
}

uint32_t scope_call(const struct body *body, uint32_t scope)
{
	while (body->scopes.at[scope].kind == SCOPE_BLOCK ||
	       body->scopes.at[scope].kind == SCOPE_RESUMED)
		scope = body->scopes.at[scope].parent;
	return scope;
}

static const struct view_address *entry_at(const struct scope *scope, uint64_t address)
{
	vec_each (entry, &scope->entries)
		if (entry->address == address)
			return entry;
	return NULL;
}

/*
 * Ranges have no views, so at an address where one copy ends and the next
 * begins they cannot say whose a row is. Two things can: the last row there
 * describes the instruction, and an entry's view says when a copy has begun.
 */
uint32_t instance_of_row(const struct body *body, const u64_vec *instances, const struct row *row)
{
	bool last = row == vec_last(&body->rows) || row[1].address != row->address;
	uint32_t holder = NO_SCOPE, entered = NO_SCOPE, toucher = NO_SCOPE, entered_view = 0;
	bool rivals = false;

	if (instances->count == 1)
		return (uint32_t)instances->at[0];
	vec_each (instance, instances) {
		uint32_t number = (uint32_t)*instance;
		const struct scope *scope = &body->scopes.at[number];

		if (!scope_touches(scope, row->address))
			continue;

		const struct view_address *entry = entry_at(scope, row->address);

		if (entry && entry->view > row->view)
			continue;
		if (scope_holds(scope, row->address))
			holder = number;
		if (entry && entry->view >= entered_view) {
			entered = number;
			entered_view = entry->view;
		}
		rivals |= toucher != NO_SCOPE &&
			  scope_call(body, toucher) != scope_call(body, number) &&
			  !(holder == number && scope_within(body, number, toucher));
		toucher = number;
	}
	if (last && holder != NO_SCOPE)
		return holder;
	if (entered != NO_SCOPE)
		return entered;
	return rivals ? NO_SCOPE : toucher;
}

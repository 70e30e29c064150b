#include "query/resolve/site.h"

#include <inttypes.h>

#include "query/resolve/address.h"
#include "schema/base/text.h"

const struct function *site_function(const struct site *site)
{
	bool known = site->body && site->scope != NO_SCOPE;

	return store_function(site->module->store,
			      known ? site->body->scopes.at[site->scope].function : 0);
}

bool site_is_call_entry(const struct query *query, const struct site *site)
{
	struct symbolic at = address_symbol(site->module, site->at.address, NULL);

	return at.symbol && at.offset <= query->arch->entry_slack && !symbol_is_cold(at.symbol);
}

const char *site_name(struct query *query, const struct site *site)
{
	struct symbolic at = address_symbol(site->module, site->at.address, site->function);

	return arena_printf(query->arena, "%s+%" PRIu64, at.symbol ? at.symbol : "?", at.offset);
}

const struct row *row_at(const struct body *body, uint64_t address)
{
	uint32_t rank = vec_rank(&body->rows, address, address + 1);

	return rank ? &body->rows.at[rank - 1] : NULL;
}

struct site site_at_entry(const struct module *module, const struct body *body, uint32_t scope,
			  struct point entry)
{
	struct site site = {
		.module = module, .body = body, .at = entry, .scope = scope, .entry = true
	};
	const struct function *function = site_function(&site);

	site.function = function->name;
	site.file = function->file;
	site.line = function->line;
	return site;
}

struct site site_in_body(const struct module *module, const struct body *body, uint64_t address)
{
	struct site site = {
		.module = module, .body = body, .at = { address, MAX_VIEW }, .function = ""
	};

	if (!body)
		return site;
	if (address == body->scopes.at->entries.at->address)
		return site_at_entry(module, body, 0, body->scopes.at->entries.at[0]);
	vec_each (scope, &body->scopes)
		if (scope->kind != SCOPE_BLOCK && scope_holds(scope, address))
			site.scope = (uint32_t)(scope - body->scopes.at);

	const struct row *row = row_at(body, address);

	site.function = site_function(&site)->name;
	if (row) {
		site.file = row->file;
		site.line = row->line;
	}
	return site;
}

struct site site_at_address(struct query *query, const struct module *module, uint64_t address)
{
	const struct label *label = store_label(module, address);
	const struct body *body =
		label && label->body ? store_body(module, label->body - 1, query->arena) : NULL;

	return site_in_body(module, body && scope_holds(body->scopes.at, address) ? body : NULL,
			    address);
}

bool body_is_optimised(const struct body *body)
{
	vec_each (binding, &body->bindings)
		if (!binding->everywhere && binding->locations.count)
			return true;
	return false;
}

/* GCC does not mark the end, but starts a row there. */
uint64_t body_prologue_end(const struct body *body)
{
	uint64_t entry = body->scopes.at->entries.at->address;
	uint32_t rank = vec_rank(&body->rows, address, entry);
	uint64_t first = rank < body->rows.count ? body->rows.at[rank].address : entry,
		 second = entry;

	vec_each (row, &body->rows) {
		if (row->address >= entry && row->flags & ROW_PROLOGUE_END)
			return row->address;
		if (row->address > first && second == entry)
			second = row->address;
	}
	return second;
}

const char *site_nearby_offsets(struct query *query, const struct site *site)
{
	const struct label *label = store_label(site->module, site->at.address);
	const struct row *before = NULL, *after = NULL;
	string_vec offsets = { 0 };

	if (!site->body || !label)
		return "";
	vec_each (row, &site->body->rows) {
		if (after || row->address == site->at.address ||
		    store_label(site->module, row->address) != label ||
		    address_refusal(site->module, row->address))
			continue;
		*(row->address < site->at.address ? &before : &after) = row;
	}
	for (int i = 0; i < 2; i++) {
		const struct row *row = i ? after : before;
		struct site near = *site;

		near.at.address = row ? row->address : 0;
		if (row)
			vec_push(query->arena, &offsets, site_name(query, &near));
	}
	return offsets.count ? arena_printf(query->arena, "; try %s",
					    strings_join(query->arena, &offsets, " or ", 2))
			     : "";
}

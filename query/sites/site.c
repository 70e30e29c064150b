#include "query/sites/site.h"

#include <inttypes.h>

#include "query/sites/symbols.h"
#include "schema/base/text.h"

const struct function *site_function(const struct site *site)
{
	bool known = site->body && site->scope != NO_SCOPE;

	return store_function(site->module->store,
			      known ? site->body->scopes.at[site->scope].function : 0);
}

uint32_t site_unit(const struct site *site)
{
	if (!site->body)
		return UINT32_MAX;
	return site->body->scopes.at[site->scope == NO_SCOPE ? 0 : site->scope].unit;
}

bool site_is_call_entry(struct question *question, const struct site *site)
{
	struct symbolic at = address_symbol(site->module, site->at.address, NULL);

	return at.symbol && at.offset <= question->indexes->arch->entry_slack &&
	       !symbol_is_cold(at.symbol);
}

const char *site_name(struct question *question, const struct site *site)
{
	struct symbolic at = address_symbol(site->module, site->at.address, site->function);

	if (site->tracepoint)
		return site->tracepoint;
	return arena_printf(question->arena, "%s+%" PRIu64, at.symbol ? at.symbol : "?", at.offset);
}

const struct row *row_at(const struct body *body, uint64_t address)
{
	uint32_t rank = vec_rank(&body->rows, address, address + 1);

	return rank ? &body->rows.at[rank - 1] : NULL;
}

void site_take_doubts(struct site *site)
{
	const struct doubt *doubt = store_doubt(site->module, site->at);

	site->unsure = doubt != NULL;
	site->lead_in = doubt ? doubt->lead_in : 0;
}

bool address_has_hazard(const struct module *module, uint64_t address, enum hazard_kind kind)
{
	const u64_vec *page = store_hazards(module, address);

	return page && u64s_have(page, hazard_make(address, kind));
}

bool site_may_have_hazard(const struct site *site, uint64_t address, enum hazard_kind kind)
{
	return !site->body || !store_hazards(site->module, address) ||
	       address_has_hazard(site->module, address, kind) ||
	       address_has_hazard(site->module, body_entry(site->body).address, HAZARD_UNDECODED);
}

bool site_has_own_convention(const struct site *site)
{
	return site->body && address_has_hazard(site->module, body_entry(site->body).address,
						HAZARD_OWN_CONVENTION);
}

bool site_lead_in(const struct site *site, struct site *lead_in)
{
	uint64_t address = site->at.address - site->lead_in;

	if (!site->lead_in || !site->body || !scope_holds(site->body->scopes.at, address) ||
	    address_refusal(site->module, address))
		return false;
	*lead_in = *site;
	lead_in->at = (struct view_address){ address, MAX_VIEW };
	lead_in->unsure = false;
	lead_in->lead_in = 0;
	return true;
}

struct site site_at_entry(const struct module *module, const struct body *body, uint32_t scope,
			  struct view_address entry)
{
	struct site site = {
		.module = module, .body = body, .at = entry, .scope = scope, .entry = true
	};
	const struct function *function = site_function(&site);

	site.function = function->name;
	site.file = function->file;
	site.line = function->line;
	if (scope)
		site_take_doubts(&site);
	return site;
}

struct site site_of_instruction(const struct module *module, const struct body *body,
				uint64_t address)
{
	struct site site = {
		.module = module, .body = body, .at = { address, MAX_VIEW }, .function = ""
	};

	if (!body)
		return site;
	site.scope = body->scopes.count - 1;
	while (site.scope && (body->scopes.at[site.scope].kind == SCOPE_BLOCK ||
			      !scope_holds(&body->scopes.at[site.scope], address)))
		site.scope--;

	const struct row *row = row_at(body, address);

	site.function = site_function(&site)->name;
	if (row) {
		site.file = row->file;
		site.line = row->line;
	}
	return site;
}

struct site site_in_body(const struct module *module, const struct body *body, uint64_t address)
{
	if (body && address == body_entry(body).address)
		return site_at_entry(module, body, 0, body_entry(body));
	return site_of_instruction(module, body, address);
}

struct site site_at_address(struct question *question, const struct module *module,
			    uint64_t address)
{
	const struct aliases *aliases = store_aliases(module, address);
	const struct body *body = aliases && aliases->body
					  ? store_body(module, aliases->body - 1, question->arena)
					  : NULL;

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
	uint64_t entry = body_entry(body).address;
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

const char *site_nearby_offsets(struct question *question, const struct site *site)
{
	const struct aliases *aliases = store_aliases(site->module, site->at.address);
	struct site near = *site;
	string_vec offsets = { 0 };

	if (!site->body || !aliases)
		return "";
	vec_each (row, &site->body->rows) {
		if (row->address == site->at.address ||
		    store_aliases(site->module, row->address) != aliases ||
		    address_refusal(site->module, row->address))
			continue;
		near.at.address = row->address;

		/* Of the rows before the site, only the last is kept. */
		if (row->address < site->at.address)
			offsets.count = 0;
		vec_push(question->arena, &offsets, site_name(question, &near));
		if (row->address > site->at.address)
			break;
	}
	return offsets.count ? arena_printf(question->arena, "; try %s",
					    strings_join(question->arena, &offsets, " or ", 2))
			     : "";
}

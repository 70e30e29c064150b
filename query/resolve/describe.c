#include "query/resolve/describe.h"

#include <ctype.h>

#include "query/resolve/address.h"
#include "query/resolve/event.h"
#include "query/resolve/lines.h"
#include "schema/base/text.h"

static frame_vec site_frames(struct query *query, const struct site *site)
{
	struct store *store = site->module->store;
	uint32_t file = site->file, line = site->line;
	frame_vec frames = { 0 };

	if (!site->body)
		return frames;
	for (uint32_t number = site->scope == NO_SCOPE ? 0 : site->scope;;) {
		const struct scope *scope = &site->body->scopes.at[scope_call(site->body, number)];

		vec_push(query->arena, &frames,
			 (struct frame){
				 store_name_text(store, store_heading(store, scope->function).name),
				 store_path_of(store, file), line, scope->kind == SCOPE_INLINE });
		if (scope->kind != SCOPE_INLINE)
			return frames;
		file = scope->call_file;
		line = scope->call_line;
		number = scope->parent;
	}
}

struct spot spot_of_site(struct query *query, const struct site *site)
{
	const struct module *module = site->module;
	const struct section *section = object_section(&module->object, site->at.address);
	frame_vec frames = site_frames(query, site);
	struct symbolic at =
		address_symbol(module, site->at.address,
			       frames.count ? vec_last(&frames)->function : site->function);

	if (!at.symbol && section)
		at = (struct symbolic){ section->name, site->at.address - section->address };
	return (struct spot){ at.symbol, at.offset, module->object.name, frames };
}

struct spot spot_of_address(struct query *query, const struct module *module, uint64_t address)
{
	struct site site = site_at_address(query, module, address);
	const struct row *row = site.body ? row_at(site.body, address) : NULL;

	if (row) {
		site.file = row->file;
		site.line = row->line;
		vec_each (scope, &site.body->scopes)
			if (scope->kind != SCOPE_BLOCK && scope_holds(scope, address))
				site.scope = (uint32_t)(scope - site.body->scopes.at);
	}
	return spot_of_site(query, &site);
}

struct spot spot_of_place(struct arena *arena, const char *place)
{
	char *rest = arena_strdup(arena, place);
	struct spot spot = { .module = strchr(rest, ':') ? strsep(&rest, ":") : "vmlinux" };

	spot.symbol = strsep(&rest, "+");
	spot.offset = rest ? strtoull(rest, NULL, 10) : 0;
	return spot;
}

bool address_of_symbol(struct query *query, const struct module *module, const char *symbol,
		       uint64_t *address)
{
	struct name name = store_name(module->store, symbol, query->arena);
	u64_vec code = refs_within(&name.refs[NAMED_CODE], module),
		data = refs_within(&name.refs[NAMED_DATA], module);

	if (code.count + data.count == 1) {
		*address = ref_number(code.count ? code.at[0] : data.at[0]);
		return true;
	}
	vec_each (section, &module->object.sections) {
		if (text_is(section->name, symbol)) {
			*address = section->address;
			return true;
		}
	}
	if (code.count + data.count)
		return fail(query->error, ERROR_AMBIGUOUS,
			    "%s has %u symbols named %s; give an address", module->object.name,
			    code.count + data.count, symbol);
	return fail(query->error, ERROR_NOT_FOUND, "%s has no symbol or section %s",
		    module->object.name, symbol);
}

/* The sites of all lines that start at an address. */
static site_vec sites_at(struct query *query, const struct site *bare)
{
	site_vec all = { 0 }, here = { 0 };
	const struct body *body = bare->body;
	u64_vec files = { 0 };

	for (const struct row *row = row_at(body, bare->at.address);
	     row && row >= body->rows.at && row->address == bare->at.address; row--)
		vec_push(query->arena, &files, row->file);
	vec_each (scope, &body->scopes)
		if (scope->entries.count && scope_touches(scope, bare->at.address))
			vec_push(query->arena, &files,
				 store_heading(bare->module->store, scope->function).file);
	u64s_sort_unique(&files);
	vec_each (file, &files)
		line_sites_in_body(
			query,
			&(struct line_scope){ .module = bare->module, .file = (uint32_t)*file },
			body, 0, UINT32_MAX, &all);
	vec_each (site, &all)
		if (site->at.address == bare->at.address && site->scope != NO_SCOPE &&
		    site_function(site)->line)
			vec_push(query->arena, &here, *site);
	return here;
}

static struct probe_point point_of(const struct site *site)
{
	const struct function *function = site_function(site);

	return (struct probe_point){ .kind = POINT_LINE,
				     .function = function->name,
				     .number = site->line - function->line,
				     .file = store_path_of(site->module->store, function->file) };
}

/* 2 if the event is named after this line, and 1 if after its function. */
static int likeness(struct query *query, const struct probe_point *point, const char *event)
{
	const char *name = event_name_for(query->arena, point, point->function);
	const char *rest = starts_with(event, name) ? event + strlen(name) : NULL;

	if (rest && (!*rest || (*rest == '_' && isdigit((unsigned char)rest[1]))))
		return 2;
	return starts_with(event, point->function);
}

const char *probe_description(struct query *query, const struct module *module, uint64_t address,
			      bool on_return, const char *event)
{
	struct symbolic symbol = address_symbol(module, address, event);
	struct site bare = site_at_address(query, module, address);
	struct probe_point best = { .kind = POINT_OFFSET,
				    .function = symbol.symbol ? symbol.symbol : "?",
				    .number = symbol.offset };
	site_vec sites = bare.body && !on_return ? sites_at(query, &bare) : (site_vec){ 0 };
	const struct site *chosen = NULL;
	int most = 0;

	if (bare.body && bare.file)
		best.file = store_path_of(
			module->store,
			bare.entry ? bare.file
				   : store_heading(module->store, bare.body->scopes.at->function)
					     .file);
	if (best.file && !*best.file)
		best.file = NULL;
	vec_each (site, &sites) {
		struct probe_point point = point_of(site);
		int like = likeness(query, &point, event);

		if (!chosen || like > most || (like == most && site->at.view < chosen->at.view)) {
			chosen = site;
			most = like;
			best = point;
		}
	}
	if (on_return) {
		best.kind = POINT_RETURN;
		best.function = *bare.function ? bare.function : best.function;
	}
	return point_text(&best, query->arena);
}

#include "query/events/describe.h"

#include <ctype.h>

#include "query/events/names.h"
#include "query/sites/lines.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* The sites of all lines that start at an address. */
static site_vec sites_at(struct question *question, const struct site *bare)
{
	site_vec all = { 0 }, here = { 0 };
	const struct body *body = bare->body;
	u64_vec files = { 0 };

	for (const struct row *row = row_at(body, bare->at.address);
	     row && row >= body->rows.at && row->address == bare->at.address; row--)
		vec_push(question->arena, &files, row->file);
	vec_each (scope, &body->scopes)
		if (scope->entries.count && scope_touches(scope, bare->at.address))
			vec_push(question->arena, &files,
				 store_declaration(bare->module->store, scope->function).file);
	u64s_sort_unique(&files);
	vec_each (file, &files)
		line_sites_in_body(
			question,
			&(struct line_scope){ .module = bare->module, .file = (uint32_t)*file },
			body, 0, UINT32_MAX, &all);
	vec_each (site, &all)
		if (site->at.address == bare->at.address && site->scope != NO_SCOPE &&
		    site_function(site)->line)
			vec_push(question->arena, &here, *site);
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
static int likeness(struct question *question, const struct probe_point *point, const char *event)
{
	const char *name = event_name_for(question->arena, point, point->function);
	const char *rest = starts_with(event, name) ? event + strlen(name) : NULL;

	if (rest && (!*rest || (*rest == '_' && isdigit((unsigned char)rest[1]))))
		return 2;
	return starts_with(event, point->function) ? 1 : 0;
}

const char *probe_description(struct question *question, const struct module *module,
			      uint64_t address, bool on_return, const char *event)
{
	struct symbolic symbol = address_symbol(module, address, event);
	struct site bare = site_at_address(question, module, address);
	struct probe_point best = { .kind = POINT_OFFSET,
				    .function = symbol.symbol ? symbol.symbol : "?",
				    .number = symbol.offset };
	site_vec sites = bare.body && !on_return ? sites_at(question, &bare) : (site_vec){ 0 };
	const struct site *chosen = NULL;
	int most = 0;

	if (bare.body && bare.file)
		best.file = store_path_of(
			module->store,
			store_declaration(module->store, bare.body->scopes.at->function).file);
	if (best.file && !*best.file)
		best.file = NULL;
	vec_each (site, &sites) {
		struct probe_point point = point_of(site);
		int like = likeness(question, &point, event);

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
	return point_text(&best, question->arena);
}

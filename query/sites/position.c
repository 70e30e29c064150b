#include "query/sites/position.h"

#include "query/sites/symbols.h"
#include "schema/base/text.h"

static frame_vec site_frames(struct question *question, const struct site *site)
{
	struct store *store = site->module->store;
	uint32_t file = site->file, line = site->line;
	frame_vec frames = { 0 };

	if (!site->body)
		return frames;
	for (uint32_t number = site->scope == NO_SCOPE ? 0 : site->scope;;) {
		const struct scope *scope = &site->body->scopes.at[scope_call(site->body, number)];

		vec_push(question->arena, &frames,
			 (struct frame){
				 store_name_text(store,
						 store_declaration(store, scope->function).name),
				 store_path_of(store, file), line, scope->kind == SCOPE_INLINE });
		if (scope->kind != SCOPE_INLINE)
			return frames;
		file = scope->call_file;
		line = scope->call_line;
		number = scope->parent;
	}
}

struct position position_of_site(struct question *question, const struct site *site)
{
	const struct module *module = site->module;
	const struct section *section = object_section(&module->object, site->at.address);
	frame_vec frames = site_frames(question, site);
	struct symbolic at =
		address_symbol(module, site->at.address,
			       frames.count ? vec_last(&frames)->function : site->function);

	if (site->tracepoint && frames.count)
		frames.at->function = site->function;
	if (!at.symbol && section)
		at = (struct symbolic){ section->name, site->at.address - section->address };
	return (struct position){ at.symbol, at.offset,	       module->object.name,
				  module,    site->at.address, frames };
}

struct position position_of_instruction(struct question *question, const struct site *at)
{
	struct site site = *at;
	uint64_t address = site.at.address;
	const struct row *row = site.body ? row_at(site.body, address) : NULL;

	if (row) {
		site.file = row->file;
		site.line = row->line;
		vec_each (scope, &site.body->scopes)
			if (scope->kind != SCOPE_BLOCK && scope_holds(scope, address))
				site.scope = (uint32_t)(scope - site.body->scopes.at);
	}
	return position_of_site(question, &site);
}

struct position position_of_address(struct question *question, const struct module *module,
				    uint64_t address)
{
	struct site site = site_at_address(question, module, address);

	return position_of_instruction(question, &site);
}

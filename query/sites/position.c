#include "query/sites/position.h"

#include "query/sites/symbols.h"

static void add_frame(struct question *question, struct store *store, uint32_t function,
		      struct mapped at, bool inlined, frame_vec *frames)
{
	vec_push(question->arena, frames,
		 (struct frame){ store_name_text(store, store_declaration(store, function).name),
				 store_path_of(store, at.file), at.line, inlined });
}

static frame_vec site_frames(struct question *question, const struct site *site)
{
	struct mapped at = { site->file, site->line, site->scope == NO_SCOPE ? 0 : site->scope };
	frame_vec frames = { 0 };

	for (bool inlined = site->body; inlined;) {
		const struct scope *scope = &site->body->scopes.at[scope_call(site->body, at.call)];

		inlined = scope->kind == SCOPE_INLINE;
		add_frame(question, site->module->store, scope->function, at, inlined, &frames);
		at = (struct mapped){ scope->call_file, scope->call_line, scope->parent };
	}
	return frames;
}

/* `function` chooses among the symbols at one address if there are no frames. */
static struct position position_with(const struct module *module, uint64_t address,
				     frame_vec frames, const char *function)
{
	struct symbolic at = address_symbol(module, address,
					    frames.count ? vec_last(&frames)->function : function);
	const struct section *section = at.symbol ? NULL : object_section(&module->object, address);

	if (section)
		at = (struct symbolic){ section->name, address - section->address };
	return (struct position){
		at.symbol, at.offset, module->object.name, module, address, frames
	};
}

struct position position_of_site(struct question *question, const struct site *site)
{
	const struct site *shown = site->system_call ? &site->system_call->body : site;
	struct position position = position_with(site->module, shown->at.address,
						 site_frames(question, shown), site->function);

	if (site->tracepoint && position.frames.count) {
		position.frames.count = 1;
		position.frames.at->function = site->function;
		position.frames.at->inlined = false;
	}
	return position;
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
	const struct aliases *aliases = store_aliases(module, address);
	frame_vec frames = { 0 };

	if (!aliases || !aliases->body)
		return position_with(module, address, frames, "");

	const struct line_map *map = store_line_map(module, aliases->body - 1, question->arena);

	for (struct mapped at = line_map_find(map, address); at.call != NO_SCOPE;) {
		const struct map_call *call = &map->calls[at.call];

		add_frame(question, module->store, call->function, at, call->outer != NO_SCOPE,
			  &frames);
		at = (struct mapped){ call->file, call->line, call->outer };
	}
	if (frames.count)
		return position_with(module, address, frames, NULL);

	/* Code without a row may still have its function. */
	struct site site = site_at_address(question, module, address);

	return position_of_site(question, &site);
}

struct position position_kept(struct arena *arena, struct position position)
{
	position.symbol = position.symbol ? arena_strdup(arena, position.symbol) : NULL;
	position.module = position.module ? arena_strdup(arena, position.module) : NULL;
	vec_detach(arena, &position.frames);
	return position;
}

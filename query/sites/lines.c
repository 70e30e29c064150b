#include "query/sites/lines.h"

#include "query/sites/breakpoints.h"
#include "query/sites/modules.h"
#include "query/sites/symbols.h"

/* The scopes of one body whose function starts at one line of the file. */
struct owner {
	uint64_t line;
	u64_vec instances;
	bool wanted;
};

typedef VEC(struct owner) owner_vec;

static int compare_owners(const void *a, const void *b)
{
	return ORDER(((const struct owner *)a)->line, ((const struct owner *)b)->line);
}

static owner_vec find_owners(struct question *question, const struct line_scope *within,
			     const struct body *body)
{
	owner_vec owners = { 0 };

	vec_each (scope, &body->scopes) {
		struct declaration function = store_declaration(
			within->module->store, scope->kind == SCOPE_BLOCK ? 0 : scope->function);
		uint32_t i = 0;

		if (function.file != within->file || !function.line)
			continue;
		while (i < owners.count && owners.at[i].line != function.line)
			i++;
		if (i == owners.count)
			vec_push(question->arena, &owners, (struct owner){ .line = function.line });
		vec_push(question->arena, &owners.at[i].instances,
			 (uint64_t)(scope - body->scopes.at));
		owners.at[i].wanted |=
			!within->function || (function.line == within->base &&
					      is_declaration_of(within->function, scope->function));
	}
	vec_sort(&owners, compare_owners);
	return owners;
}

/* Whether a macro that defines several functions on one line has another inside this one. */
static bool wraps_another(const struct body *body, const struct owner *owner, uint32_t instance)
{
	vec_each (other, &owner->instances)
		if (body->scopes.at[*other].function != body->scopes.at[instance].function &&
		    scope_within(body, (uint32_t)*other, instance))
			return true;
	return false;
}

/* A function's first line stands for its entry, which the rows there also mark for its parts. */
static void add_entries(struct question *question, const struct line_scope *within,
			const struct body *body, const struct owner *owner, site_vec *sites)
{
	struct entries entries = { 0 };

	vec_each (instance, &owner->instances) {
		uint32_t number = (uint32_t)*instance;

		if (within->function
			    ? is_declaration_of(within->function, body->scopes.at[number].function)
			    : !wraps_another(body, owner, number))
			scope_entries(question, within->module, body, number, &entries);
	}
	vec_each (site, &entries.own)
		vec_push(question->arena, sites, *site);
	vec_each (site, &entries.inlined)
		vec_push(question->arena, sites, *site);
}

static struct site site_of_row(const struct line_scope *within, const struct body *body,
			       const struct owner *owner, const struct row *row)
{
	struct site site = { .module = within->module,
			     .body = body,
			     .at = { row->address, row->view },
			     .scope =
				     owner ? instance_of_row(body, &owner->instances, row)
					   : site_in_body(within->module, body, row->address).scope,
			     .file = row->file,
			     .line = row->line };
	struct site named = site;

	if (site.scope == NO_SCOPE)
		named.scope = (uint32_t)owner->instances.at[0];
	site.function = site_function(&named)->name;
	if (!within->ignores_doubts) {
		site_take_doubts(&site);
		site.unchecked = !store_has_doubts(within->module, site.at.address);
	}

	/* On ppc64le, the opening brace's row is at the entry that most calls skip. */
	const struct aliases *aliases = row->address == body_entry(body).address
						? store_aliases(within->module, row->address)
						: NULL;

	if (aliases && aliases->symbols.at->local_entry)
		site.at =
			(struct view_address){ aliases->address + aliases->symbols.at->local_entry,
					       0 };
	return site;
}

static bool starts_line(const struct row *row, uint32_t file, uint32_t first, uint32_t last)
{
	return (row->flags & (ROW_STATEMENT | ROW_CONTINUES)) == ROW_STATEMENT &&
	       row->file == file && row->line >= first && row->line <= last;
}

void line_sites_in_body(struct question *question, const struct line_scope *within,
			const struct body *body, uint32_t first, uint32_t last, site_vec *sites)
{
	owner_vec owners = find_owners(question, within, body);

	vec_each (owner, &owners)
		if (owner->wanted && owner->line >= first && owner->line <= last)
			add_entries(question, within, body, owner, sites);
	vec_each (row, &body->rows) {
		if (!row->line || !starts_line(row, within->file, first, last))
			continue;

		uint32_t rank = vec_rank(&owners, line, (uint64_t)row->line + 1);
		const struct owner *owner = rank ? &owners.at[rank - 1] : NULL;

		if (owner ? owner->wanted && owner->line != row->line : !within->function)
			vec_push(question->arena, sites, site_of_row(within, body, owner, row));
	}
}

/* A body that gives no site is let go at once: a header's line may be in thousands. */
static void search_body(struct question *question, const struct line_scope *within, uint64_t ref,
			uint32_t first, uint32_t last, site_vec *sites)
{
	void *mark = arena_mark(question->arena);
	uint32_t before = sites->count;

	line_sites_in_body(question, within,
			   store_body(within->module, ref_number(ref), question->arena), first,
			   last, sites);
	if (sites->count == before)
		arena_rewind(question->arena, mark);
}

/*
 * The bodies that have statements between two lines, and the one whose statements start next:
 * a function's first line comes before all of its statements.
 */
static u64_vec bodies_near(struct question *question, const struct line_scope *scope,
			   uint32_t first, uint32_t last)
{
	const struct file_use *next = NULL;
	u64_vec bodies = { 0 };

	vec_each (use, &scope->uses->uses) {
		if (ref_object(use->body) != scope->module->number)
			continue;
		if (use->first_line <= last && use->last_line >= first)
			vec_push(question->arena, &bodies, use->body);
		else if (use->first_line > last && (!next || use->first_line < next->first_line))
			next = use;
	}
	if (next)
		vec_push(question->arena, &bodies, next->body);
	u64s_sort_unique(&bodies);
	return bodies;
}

/* Once a line is known to start functions, their names lead to the rest of their copies. */
static u64_vec bodies_entered(struct question *question, const struct line_scope *scope,
			      const site_vec *sites)
{
	string_vec names = { 0 };
	u64_vec bodies = { 0 };

	vec_each (site, sites)
		if (site->entry)
			vec_push(question->arena, &names, site->function);
	strings_sort_unique(&names);
	vec_each (name, &names) {
		struct name found = store_name(scope->module->store, *name, question->arena);
		u64_vec own = refs_within(&found.refs[NAMED_BODY], scope->module);

		vec_each (ref, &own)
			vec_push(question->arena, &bodies, *ref);
	}
	u64s_sort_unique(&bodies);
	return bodies;
}

void line_sites(struct question *question, const struct line_scope *scope, uint32_t first,
		uint32_t last, site_vec *sites)
{
	u64_vec bodies = scope->function ? scope->function->bodies
					 : bodies_near(question, scope, first, last);

	vec_each (ref, &bodies)
		search_body(question, scope, *ref, first, last, sites);
	if (scope->function || first != last)
		return;

	u64_vec entered = bodies_entered(question, scope, sites);

	vec_each (ref, &entered)
		if (!u64s_have(&bodies, *ref))
			search_body(question, scope, *ref, first, last, sites);
}

u64_vec lines_probeable(struct question *question, const struct line_scope *scope, uint32_t first,
			uint32_t last)
{
	site_vec sites = { 0 };
	u64_vec lines = { 0 };
	struct line_scope plain = *scope;

	plain.ignores_doubts = true;
	line_sites(question, &plain, first, last, &sites);
	vec_each (site, &sites)
		if ((!address_refusal(site->module, site->at.address) ||
		     site_takes_breakpoint(question, site)) &&
		    (site->scope == 0 || !question->options.no_inlines))
			vec_push(question->arena, &lines, site->line);
	u64s_sort_unique(&lines);
	return lines;
}

static void add_scope(struct question *question, const struct named_function *named,
		      uint64_t number, line_scope_vec *scopes)
{
	struct store *store = named->module->store;
	struct declaration function = store_declaration(store, number);

	vec_each (scope, scopes)
		if (scope->function == named && scope->file == function.file &&
		    scope->base == function.line)
			return;
	if (function.file && function.line)
		vec_push(question->arena, scopes,
			 (struct line_scope){ named->module, store_path_of(store, function.file),
					      function.file, function.line, named, NULL, false });
}

/* A clone or an alias that is asked for by its symbol has the lines of the function it is. */
static const struct named_function *through_symbols(struct question *question,
						    const struct named_function *function)
{
	struct named_function *real = arena_new(question->arena, struct named_function);

	*real = (struct named_function){ .name = function->name, .module = function->module };
	vec_each (ref, &function->symbols) {
		const struct aliases *aliases = store_aliases(function->module, ref_number(*ref));

		if (aliases && aliases->body) {
			vec_push(question->arena, &real->bodies, aliases->body - 1);
			vec_push(question->arena, &real->functions,
				 store_body(function->module, aliases->body - 1, question->arena)
					 ->scopes.at->function);
		}
	}
	u64s_sort_unique(&real->functions);
	return real;
}

/* A name's declarations are those of every module. */
static u64_vec declarations_here(struct question *question, const struct named_function *function)
{
	u64_vec here = { 0 };

	if (function->functions.count < 2)
		return function->functions;
	vec_each (ref, &function->bodies) {
		void *mark = arena_mark(question->arena);
		const struct body *body =
			store_body(function->module, ref_number(*ref), question->arena);
		uint32_t before = here.count;

		vec_each (scope, &body->scopes)
			if (is_declaration_of(function, scope->function) &&
			    (!here.count || *vec_last(&here) != scope->function))
				vec_push(question->arena, &here, scope->function);
		if (here.count == before)
			arena_rewind(question->arena, mark);
	}
	u64s_sort_unique(&here);
	return here;
}

bool line_scopes_of_function(struct question *question, const struct named_function *function,
			     line_scope_vec *scopes)
{
	uint32_t before = scopes->count;

	if (!function->bodies.count)
		function = through_symbols(question, function);

	u64_vec declarations = declarations_here(question, function);

	vec_each (number, &declarations)
		add_scope(question, function, *number, scopes);
	return scopes->count > before ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "%s is assembly or has no debug information, so it has no lines to count from; use %s+OFFSET",
		    function->name, function->name);
}

static struct line_scope scope_in(const file_vec *files, const struct module *module)
{
	const struct file_ref *file = files->at;

	while (file->store != module->store)
		file++;
	return (struct line_scope){ module, file->file->path, file->number, 0,
				    NULL,   file->file,	      false };
}

static bool has_sites(struct question *question, const file_vec *files, const struct module *module,
		      uint32_t first, uint32_t last)
{
	struct line_scope scope = scope_in(files, module);
	u64_vec bodies = bodies_near(question, &scope, first, last);
	bool found = false;

	for (uint32_t i = 0; i < bodies.count && !found; i++) {
		void *mark = arena_mark(question->arena);
		site_vec sites = { 0 };

		search_body(question, &scope, bodies.at[i], first, last, &sites);
		found = sites.count;
		arena_rewind(question->arena, mark);
	}
	return found;
}

bool line_scope_of_file(struct question *question, const struct probe_point *point, uint32_t last,
			struct line_scope *scope)
{
	const char *typed = point_module(question, point);
	uint32_t first = (uint32_t)point->number;
	module_vec having = { 0 };
	file_vec files = { 0 };

	if (!file_find(question, typed, point->file, &files))
		return false;

	module_vec modules = file_modules(question, &files);

	/* A header is in many modules, and each has only some of its lines. */
	for (uint32_t i = 0; modules.count > 1 && !typed && i < modules.count; i++)
		if (has_sites(question, &files, modules.at[i], first, last))
			vec_push(question->arena, &having, modules.at[i]);

	const char *what =
		first == last ? arena_printf(question->arena, "%s:%u", files.at->file->path, first)
			      : files.at->file->path;
	const struct module *module =
		module_choose(question, having.count ? &having : &modules, typed, what);

	if (!module)
		return false;
	module_warn_of_others(question, &having, typed, module, what);
	*scope = scope_in(&files, module);
	return true;
}

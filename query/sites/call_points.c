#include "query/sites/call_points.h"

#include "query/sites/calls.h"
#include "query/sites/edges.h"
#include "query/sites/symbols.h"
#include "query/store/suggest.h"
#include "schema/base/text.h"

#define FORTIFIED "__fortify_"

struct search {
	struct question *question;
	const struct named_function *caller;
	const char *callee;
	site_vec sites;
};

static const char *name_of_scope(const struct module *module, const struct scope *scope)
{
	return store_name_text(module->store,
			       store_declaration(module->store, scope->function).name);
}

/* A caller that has only symbols is all of the code there. */
static bool is_callers(const struct search *search, const struct body *body, uint32_t scope)
{
	if (!search->caller->bodies.count)
		return !body || scope_call(body, scope) == 0;
	return is_declaration_of(search->caller, body->scopes.at[scope].function);
}

static void add_site(struct search *search, struct site site, struct site_call call)
{
	call.callee = search->callee;
	site.call = arena_copy(search->question->arena, &call, sizeof(call));
	vec_push(search->question->arena, &search->sites, site);
}

static void add_in_copy(struct search *search, const struct site *entry, bool is_late)
{
	const struct scope *scope = &entry->body->scopes.at[entry->scope];
	struct site site = *entry;

	site.scope = entry->body->scopes.at[scope->parent].instance;
	site.entry = false;
	site.file = scope->call_file;
	site.line = scope->call_line;
	site.unsure |= is_late;
	add_site(search, site,
		 (struct site_call){ .entry = *entry, .inlined = true, .is_late = is_late });
}

/* A path that passes no entry of a copy is caught at the copy's first call. */
static void add_copy(struct search *search, const struct site *start, uint32_t number,
		     const call_vec *calls)
{
	const struct scope *scope = &start->body->scopes.at[number];

	vec_each (entry, &scope->entries) {
		struct site site = site_at_entry(start->module, start->body, number, *entry);

		add_in_copy(search, &site, false);
	}
	vec_each (call, calls) {
		if (!scope_holds(scope, call->address) ||
		    !address_has_hazard(start->module, call->address,
					hazard_unentered(start->body, number)))
			continue;

		struct site site = site_of_instruction(start->module, start->body, call->address);

		site.scope = number;
		add_in_copy(search, &site, true);
	}
}

/* With CONFIG_FORTIFY_SOURCE, strlen is a macro for __fortify_strlen, and so on. */
static bool is_callee(const struct search *search, const char *name)
{
	return text_is(name, search->callee) ||
	       (starts_with(name, FORTIFIED) && text_is(name + strlen(FORTIFIED), search->callee));
}

static void add_inlined(struct search *search, const struct site *start, const call_vec *calls)
{
	const struct body *body = start->body;

	vec_each (scope, &body->scopes)
		if (scope->kind == SCOPE_INLINE &&
		    is_callers(search, body, body->scopes.at[scope->parent].instance) &&
		    is_callee(search, name_of_scope(start->module, scope)))
			add_copy(search, start, (uint32_t)(scope - body->scopes.at), calls);
}

/* The symbol by which a call enters the callee, or NULL if it enters another function. */
static const char *symbol_entered(const struct search *search, const struct call *call)
{
	const char *symbol =
		call->module ? address_symbol(call->module, call->target, search->callee).symbol
			     : call->callee;

	return symbol && symbol_is_of(symbol, search->callee) ? symbol : NULL;
}

/* The split-off part of a function is entered from its head, which has counted as the call. */
static bool follows_head(const struct search *search, const struct site *site)
{
	if (text_is(site_function(site)->name, search->callee))
		return true;
	vec_each (other, &search->sites)
		if (other->call->inlined && other->body == site->body &&
		    other->scope == site->scope && other->line == site->line)
			return true;
	return false;
}

static struct site entry_of(struct question *question, const struct call *call)
{
	if (!call->module)
		return (struct site){ .function = "" };

	struct site entry = site_at_address(question, call->module, call->target);
	const struct body *body = entry.body;

	if (body && store_aliases(call->module, body_entry(body).address) ==
			    store_aliases(call->module, call->target))
		return site_at_entry(call->module, body, 0, body_entry(body));
	return site_in_body(call->module, NULL, call->target);
}

static bool add_calls(struct search *search, const struct site *start)
{
	call_vec calls = { 0 };

	if (!calls_in(search->question, start, &calls))
		return false;
	if (start->body)
		add_inlined(search, start, &calls);
	vec_each (call, &calls) {
		const char *symbol = symbol_entered(search, call);

		if (!symbol)
			continue;

		struct site site = site_of_instruction(start->module, start->body, call->address);

		if (!is_callers(search, site.body, site.scope) ||
		    (symbol_is_part(symbol) && follows_head(search, &site)))
			continue;
		site.unsure = call->tail &&
			      site_may_have_hazard(&site, call->address, HAZARD_CONDITIONAL);
		add_site(search, site,
			 (struct site_call){ .entry = entry_of(search->question, call),
					     .tail = call->tail });
	}
	return true;
}

static bool fail_for_no_call(const struct search *search)
{
	struct question *question = search->question;
	struct suggestions suggestions = { .arena = question->arena,
					   .wanted = search->callee,
					   .takes_decorated = true };
	const char *caller = search->caller->name;
	string_vec callees = { 0 };
	edge_vec edges = { 0 };

	edges_from(question, search->caller, &edges);
	vec_each (edge, &edges) {
		if (!edge->callee)
			continue;
		if (text_is(edge->callee, search->callee) && edge->depth)
			return fail(
				question->error, ERROR_NOT_FOUND,
				"%s calls %s only through an inlined function; write %s/%s for that call in all of its callers",
				caller, search->callee, edge->at.frames.at->function,
				search->callee);
		if (!edge->depth)
			vec_push(question->arena, &callees, edge->callee);
	}
	strings_sort_unique(&callees);
	vec_each (callee, &callees)
		suggestions_consider(&suggestions, "", *callee);
	return fail(
		question->error, ERROR_NOT_FOUND,
		"this build has no trace of a call of %s in %s, as for a macro or a function that has left no code%s",
		search->callee, caller,
		suggestions_text(&suggestions, "; --callees lists the calls"));
}

/* Completes "the call ...", or gives NULL if it has a place to return to. */
static const char *why_no_return(const struct site *site)
{
	const struct site *entry = &site->call->entry;

	if (site->call->inlined)
		return "is inlined";
	if (site->call->tail)
		return "is a jump, from which it returns to its caller's caller";
	if (address_has_hazard(site->module, site->at.address, HAZARD_NO_RETURN) ||
	    (entry->body &&
	     store_function_detail(entry->module->store, entry->body->scopes.at->function)->flags &
		     FUNCTION_NORETURN))
		return "does not return";
	return NULL;
}

/* The scope and line stay those of the call, whatever the next instruction is of. */
static void move_past_call(struct question *question, struct site *site)
{
	struct site_call call = *site->call;
	unsigned size = call_size(store_arch(site->module->store));

	call.has_returned = true;
	site->call = arena_copy(question->arena, &call, sizeof(call));
	site->unsure = site_may_have_hazard(site, site->at.address, HAZARD_SHARED_RETURN);
	site->lead_in = site->unsure ? size : 0;
	site->at = (struct view_address){ site->at.address + size, 0 };
}

static bool move_past_calls(struct search *search)
{
	struct question *question = search->question;
	const char *caller = search->caller->name, *why = NULL;
	uint32_t kept = 0, all = search->sites.count;

	vec_each (site, &search->sites) {
		if (why_no_return(site)) {
			why = why_no_return(site);
			continue;
		}
		move_past_call(question, site);
		search->sites.at[kept++] = *site;
	}
	search->sites.count = kept;
	if (!kept)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"the call of %s in %s %s, so no instruction comes just after it; probe the next line (-L %s)",
			search->callee, caller, why, caller);
	if (why && question->options.missing != MISSING_SKIP)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"%u of the %u calls of %s in %s would be missed, since such a call %s; --missing=skip leaves those out",
			all - kept, all, search->callee, caller, why);
	if (why)
		question_warn(question,
			      "%u of the %u calls of %s in %s are left out, since such a call %s",
			      all - kept, all, search->callee, caller, why);
	return true;
}

bool call_sites(struct question *question, const struct named_function *caller,
		const struct probe_point *point, site_vec *sites)
{
	struct search search = { .question = question, .caller = caller, .callee = point->inner };
	site_vec starts = function_starts(question, caller);

	vec_each (start, &starts)
		if (!add_calls(&search, start))
			return fail(question->error, ERROR_UNSUPPORTED, "%s",
				    question->error->message);
	if (!search.sites.count)
		return fail_for_no_call(&search);
	if (point->kind == POINT_AFTER_CALL && !move_past_calls(&search))
		return false;
	vec_each (site, &search.sites)
		vec_push(question->arena, sites, *site);
	return true;
}

#include "query/explain/step_plan.h"

#include "query/kprobe/anchors.h"
#include "query/scope/variables.h"
#include "query/sites/breakpoints.h"
#include "query/sites/modules.h"
#include "schema/base/text.h"

/* One function, as far as it is to be stepped through. */
struct wanted {
	struct line_scope scope;
	uint32_t first, last;
	uint64_t within; /* see struct stepped */
	const struct expression *filter;
	bool breakpoints; /* its notrace sites have debug registers */
};

static bool takes_probe(struct question *question, const struct site *site, bool breakpoints,
			struct probe *probe)
{
	*probe = (struct probe){ .site = *site };
	if (breakpoints && site_takes_breakpoint(question, site))
		probe->site.attachment = ATTACH_BREAKPOINT;
	else if (address_refusal(site->module, site->at.address))
		return false;
	probe->place = site_place(question, site);
	return probe->place.text != NULL;
}

/* Values that some sites lack are the rule here, so they are not warned of. */
bool step_plan_add_event(struct question *question, struct step_plan *plan, struct step_event role,
			 const probe_vec *probes, const char *argument,
			 const struct expression *filter)
{
	struct definition definition = { .point.function = role.function->name, .filter = filter };
	uint32_t before = plan->events.count;

	if (!probes->count)
		return true;
	if (probes->at->site.on_return)
		definition.point.kind = POINT_RETURN;
	if (!arguments_parse("probedex_stack=$stack:x64", question->arena, &definition.arguments,
			     question->error) ||
	    (argument &&
	     !arguments_parse(argument, question->arena, &definition.arguments, question->error)))
		return false;

	struct trial trial = trial_begin(question);
	bool defined = events_define_at(question, &definition, probes, &plan->events);

	trial_keep_quietly(&trial);
	if (plan->events.count > before)
		vec_push(question->arena, &plan->roles, role);
	return defined;
}

static bool has_probe_at(const probe_vec *probes, const struct site *site)
{
	vec_each (probe, probes)
		if (probe->site.at.address == site->at.address && probe->site.line == site->line &&
		    probe->site.scope == site->scope)
			return true;
	return false;
}

/* The compiler leaves some lines their instructions, but marks none as the statement's start. */
static void add_unmarked_lines(struct question *question, const struct wanted *wanted,
			       const struct site *entry, struct stepped *function)
{
	const u64_vec *lines = &function->lines;

	vec_each (row, &entry->body->rows)
		if (row->file == wanted->scope.file && row->line > function->base &&
		    row->line >= wanted->first && lines->count && row->line < *vec_last(lines) &&
		    !u64s_have(lines, row->line))
			vec_push(question->arena, &function->unprobed, row->line);
}

static probe_vec line_probes(struct question *question, const struct wanted *wanted,
			     const probe_vec *entries, struct stepped *function)
{
	probe_vec probes = { 0 };
	site_vec sites = { 0 };
	struct probe probe;

	line_sites(question, &wanted->scope, wanted->first, wanted->last, &sites);
	vec_each (site, &sites) {
		site->function = function->name;
		if (site->line == function->base || has_probe_at(&probes, site))
			continue;

		bool taken = takes_probe(question, site, wanted->breakpoints, &probe);

		vec_push(question->arena, taken ? &function->lines : &function->unprobed,
			 site->line);
		if (taken)
			vec_push(question->arena, &probes, probe);
	}
	u64s_sort_unique(&function->lines);
	vec_each (entry, entries)
		add_unmarked_lines(question, wanted, &entry->site, function);
	u64s_sort_unique(&function->unprobed);
	return probes;
}

/* Adds the return of the body that a site is in. */
static void add_return(struct question *question, const struct step_plan *plan,
		       const struct site *site, probe_vec *returns)
{
	struct entries entries = { 0 };
	struct probe probe;

	scope_entries(question, site->module, site->body, 0, &entries);

	struct site *own = entries.own.count ? entries.own.at : entries.parts.at;

	if (!own || has_probe_at(returns, own) || !site_is_call_entry(question, own) ||
	    text_is(own->function, "__switch_to"))
		return;
	own->on_return = true;
	if (takes_probe(question, own, true, &probe) &&
	    (probe.site.attachment == ATTACH_KPROBE ||
	     breakpoints_claim(question, &(site_vec){ &probe.site, 1, 1 }, plan->where)))
		vec_push(question->arena, returns, probe);
}

static bool add_returns(struct question *question, struct step_plan *plan,
			const struct stepped *function, const probe_vec *entries)
{
	probe_vec returns = { 0 }, left = { 0 };
	uint32_t inlined = 0;

	vec_each (entry, entries) {
		if (entry->site.scope)
			inlined++;
		add_return(question, plan, &entry->site, entry->site.scope ? &left : &returns);
	}

	bool has_result = returns.count && site_result(question, &returns.at->site) == RESULT_SOME;

	if (plan->where && inlined && returns.count)
		question_warn(
			question,
			"an inlined copy has no return for --where, so the calls of %s at %u site%s are missed",
			function->name, inlined, plural(inlined));
	if (plan->where && returns.count &&
	    (has_result || !expression_mentions(plan->where, "retval"))) {
		plan->can_keep = true;
		if (!step_plan_add_event(
			    question, plan,
			    (struct step_event){ .role = STEP_KEPT, .function = function },
			    &returns, expression_mentions(plan->where, "retval") ? "$retval" : NULL,
			    plan->where))
			return false;
	}

	struct step_event of_return = { .role = STEP_RETURN, .function = function };

	/* A clone may lack its result, unless it has been seen to fail. Else the return has none.
	 */
	if (!(has_result &&
	      step_plan_add_event(question, plan, of_return, &returns, "$retval", NULL)) &&
	    !(function->within &&
	      step_plan_add_event(question, plan, of_return, &returns, "$retval:s32", NULL)) &&
	    !step_plan_add_event(question, plan, of_return, &returns, NULL, NULL))
		return false;
	return step_plan_add_event(question, plan,
				   (struct step_event){ .role = STEP_LEFT, .function = function },
				   &left, NULL, NULL);
}

static site_vec entry_sites(struct question *question, const struct wanted *wanted)
{
	struct entries entries;
	site_vec sites = { 0 };

	function_entries(question, wanted->scope.function, &entries);
	vec_each (site, &entries.inlined)
		vec_push(question->arena, &entries.own, *site);
	vec_each (site, entries.own.count ? &entries.own : &entries.parts) {
		site->function = wanted->scope.function->name;
		if (site->body && site_function(site)->file == wanted->scope.file &&
		    !(site->scope && question->options.no_inlines))
			vec_push(question->arena, &sites, *site);
	}
	return sites;
}

/* The entries and lines in notrace code get debug registers if they all fit. */
static bool claim_registers(struct question *question, const struct wanted *wanted)
{
	site_vec sites = entry_sites(question, wanted);
	bool any = false;

	vec_each (site, &sites)
		if (site_takes_breakpoint(question, site))
			any = true;
	if (!any)
		return false;
	line_sites(question, &wanted->scope, wanted->first, wanted->last, &sites);
	vec_each (site, &sites)
		if (site_takes_breakpoint(question, site))
			site->attachment = ATTACH_BREAKPOINT;
	return breakpoints_claim(question, &sites, false);
}

static bool entry_probes(struct question *question, const struct wanted *wanted, probe_vec *probes)
{
	const struct named_function *named = wanted->scope.function;
	const struct refusal *refusal = NULL;
	site_vec sites = entry_sites(question, wanted);
	struct probe probe;
	uint32_t all = sites.count;

	vec_each (site, &sites) {
		if (takes_probe(question, site, wanted->breakpoints, &probe))
			vec_push(question->arena, probes, probe);
		else
			refusal = address_refusal(site->module, site->at.address);
	}
	if (!probes->count && all && site_takes_breakpoint(question, sites.at))
		return registers_left(question) &&
		       fail(question->error, ERROR_LIMIT,
			    "%s is notrace, so its entry and each line need one of the %u free debug registers; give a few lines, as in %s:10-12",
			    named->name, registers_left(question), named->name);
	if (!probes->count)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"%s cannot be stepped through (%s); try a function that calls it or that it calls",
			named->name,
			refusal ? refusal->meaning : "it has no entry that takes a probe");
	if (probes->count > question->options.max_probes)
		return fail(
			question->error, ERROR_LIMIT,
			"%s has %u copies, more than the limit of %u; allow them with --max-probes=%u",
			named->name, probes->count, question->options.max_probes, probes->count);
	if (probes->count < all)
		question_warn(
			question,
			"%u of the %u copies of %s cannot be probed, so their calls are missed",
			all - probes->count, all, named->name);
	return true;
}

static bool add_function(struct question *question, struct step_plan *plan, struct wanted *wanted)
{
	const struct line_scope *scope = &wanted->scope;
	struct stepped *function = arena_new(question->arena, struct stepped);
	probe_vec entries = { 0 };

	*function = (struct stepped){ .name = scope->function->name,
				      .path = scope->path,
				      .base = scope->base,
				      .within = wanted->within,
				      .filtered = wanted->filter };
	vec_each (role, &plan->roles)
		if (role->function->base == scope->base &&
		    role->function->within == wanted->within &&
		    text_is(role->function->path, scope->path) &&
		    text_is(role->function->name, function->name))
			return fail(
				question->error, ERROR_USAGE,
				"%s is to be stepped through twice; give it once, with one range",
				function->name);
	wanted->breakpoints = claim_registers(question, wanted);
	if (!entry_probes(question, wanted, &entries))
		return false;
	if (!source_read(question, scope->module->store, scope->file, &function->source)) {
		if (source_is_refused(question, &function->source))
			return false;
		question_note(question, "only line numbers are shown: %s",
			      question->error->message);
	}
	module_warn_if_unchecked(question, scope->module, entries.at->site.at.address);

	probe_vec lines = line_probes(question, wanted, &entries, function);

	return step_plan_add_event(question, plan,
				   (struct step_event){ .role = STEP_ENTRY, .function = function },
				   &entries, "$params", NULL) &&
	       (!wanted->filter || step_plan_add_event(question, plan,
						       (struct step_event){ .role = STEP_CHOSEN,
									    .function = function },
						       &entries, NULL, wanted->filter)) &&
	       step_plan_add_event(question, plan,
				   (struct step_event){ .role = STEP_LINE, .function = function },
				   &lines, "$vars", NULL) &&
	       add_returns(question, plan, function, &entries);
}

/*
 * With `within`, the lines of `range` count from the start of that file, and only the function in
 * that file is meant.
 */
static bool add_named(struct question *question, struct step_plan *plan,
		      const struct line_range *range, const struct line_scope *within,
		      const struct expression *filter)
{
	function_vec functions = { 0 };
	uint32_t before = plan->events.count;

	if (!functions_find(question, &range->point, &functions))
		return false;
	vec_each (function, &functions) {
		line_scope_vec scopes = { 0 };
		bool ok = line_scopes_of_function(question, function, &scopes);

		vec_each (scope, &scopes) {
			uint64_t base = within ? 0 : scope->base, last = base + range->last;
			struct wanted wanted = { .scope = *scope,
						 .first = (uint32_t)(base + range->point.number),
						 .last = last < UINT32_MAX ? (uint32_t)last
									   : UINT32_MAX,
						 .filter = filter };

			if (ok && (!within || scope->file == within->file))
				ok = add_function(question, plan, &wanted);
		}
		if (!ok && (functions.count == 1 || question->error->code == ERROR_SYNTAX))
			return false;
		if (!ok)
			question_warn(question, "%s", question->error->message);
	}
	return plan->events.count > before;
}

static bool add_file(struct question *question, struct step_plan *plan, struct line_range range,
		     const struct expression *filter)
{
	string_vec names = { 0 };
	struct line_scope scope;
	site_vec sites = { 0 };

	if (!line_scope_of_file(question, &range.point, (uint32_t)range.last, &scope))
		return false;
	line_sites(question, &scope, (uint32_t)range.point.number, (uint32_t)range.last, &sites);
	vec_each (site, &sites)
		if (*site->function)
			vec_push(question->arena, &names, site->function);
	strings_sort_unique(&names);
	vec_each (name, &names) {
		range.point.function = *name;
		if (!add_named(question, plan, &range, &scope, filter))
			return false;
	}
	return names.count ||
	       fail(question->error, ERROR_NOT_FOUND, "those lines of %s have no code", scope.path);
}

bool step_plan_set_where(struct question *question, struct step_plan *plan,
			 const string_vec *filters)
{
	vec_each (text, filters) {
		const struct expression *filter =
			filter_parse(*text, question->arena, question->error);

		if (!filter)
			return false;
		plan->where =
			plan->where ? filters_join(question->arena, plan->where, filter) : filter;
	}
	return true;
}

bool step_plan_add(struct question *question, struct step_plan *plan, const char *text)
{
	const struct expression *filter;
	struct line_range range;

	if (!step_parse(text, question->arena, &range, &filter, question->error))
		return false;
	return range.point.function ? add_named(question, plan, &range, NULL, filter)
				    : add_file(question, plan, range, filter);
}

bool step_plan_add_task_end(struct question *question, struct step_plan *plan)
{
	static const struct stepped last = { .name = "do_task_dead", .path = "" };
	const struct module *kernel = indexes_vmlinux(question->indexes);

	if (!kernel)
		return true;

	struct name name = store_name(kernel->store, last.name, question->arena);
	u64_vec symbols = refs_within(&name.refs[NAMED_CODE], kernel);

	if (!symbols.count)
		return true;

	struct named_function function = { .name = last.name,
					   .module = kernel,
					   .symbols = symbols };
	struct entries entries;
	struct probe probe;

	function_entries(question, &function, &entries);
	if (!entries.own.count || !takes_probe(question, entries.own.at, false, &probe))
		return true;
	return step_plan_add_event(question, plan,
				   (struct step_event){ .role = STEP_TASK_END, .function = &last },
				   &(probe_vec){ &probe, 1, 1 }, NULL, NULL);
}

/* Gives the reference to a site's body, among those of its function's name. */
static u64_vec body_at(struct question *question, const struct site *site)
{
	const struct module *module = site->module;
	struct name name = store_name(module->store, site_function(site)->name, question->arena);
	u64_vec bodies = refs_within(&name.refs[NAMED_BODY], module);

	vec_each (ref, &bodies)
		if (body_entry(store_body(module, ref_number(*ref), question->arena)).address ==
		    body_entry(site->body).address)
			return (u64_vec){ ref, 1, 0 };
	return (u64_vec){ 0 };
}

bool scope_of_copy(struct question *question, const struct site *entry, struct line_scope *scope)
{
	struct named_function *function = arena_new(question->arena, struct named_function);
	struct site own = *entry;
	line_scope_vec scopes = { 0 };

	own.scope = 0;
	*function = (struct named_function){ .name = site_function(entry)->name,
					     .module = entry->module,
					     .bodies = body_at(question, &own) };
	function->functions = store_name(entry->module->store, function->name, question->arena)
				      .refs[NAMED_FUNCTION];
	if (!line_scopes_of_function(question, function, &scopes))
		return false;
	*scope = *scopes.at;
	return true;
}

bool step_plan_add_copies(struct question *question, struct step_plan *plan,
			  const struct module *module, const struct body *body, uint32_t scope,
			  bool with_lines)
{
	struct wanted wanted = { .last = with_lines ? UINT32_MAX : 0,
				 .within = body_entry(body).address };

	if (!body->scopes.at[scope].entries.count)
		return fail(question->error, ERROR_UNPROBEABLE, "the index has no entry for it");

	struct site site = site_at_entry(module, body, scope, *body->scopes.at[scope].entries.at);

	return scope_of_copy(question, &site, &wanted.scope) &&
	       add_function(question, plan, &wanted);
}

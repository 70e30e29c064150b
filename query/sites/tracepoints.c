/*
 * For the tracepoint sched:sched_switch, the kernel has the function __traceiter_sched_switch,
 * whose parameters after the first are the tracepoint's. Its unit also has a variable
 * str__sched__trace_system_name.
 *
 * A program is usually attached to the tracepoint itself. Where the kernel can preempt it there, it
 * skips that CPU's other hits until the program has resumed. A kprobe's program cannot be
 * preempted, so the iterator then gets a kprobe. The kernel calls the iterator only while the
 * tracepoint has at least two handlers, so the trace also attaches two that do nothing.
 */
#include "query/sites/tracepoints.h"

#include <fnmatch.h>

#include "query/sites/symbols.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

#define ITERATOR "__traceiter_"
#define SYSTEM_CALLS "syscalls"
#define SYSTEM_START "str__"
#define SYSTEM_END "__trace_system_name"

const struct stored_event *tracepoint_event(const struct site *site)
{
	const struct tracepoints *all =
		site->tracepoint && !site->system_call ? store_tracepoints(site->module) : NULL;

	for (uint32_t i = 0; all && i < all->events.count; i++)
		if (text_is(all->events.at[i].name, site->function))
			return &all->events.at[i];
	return NULL;
}

const char *tracepoint_hook(const struct site *site)
{
	return site_function(site)->name + strlen(ITERATOR);
}

/* This is for a tracepoint without an event. A unit may define several systems. Each has a header,
 * which is mostly named after it. */
static const char *system_of(struct question *question, const struct site *site)
{
	const char *header =
		path_base(store_path_of(site->module->store, site_function(site)->file));
	const char *stem = arena_strndup(question->arena, header, strcspn(header, ".")),
		   *best = stem;
	int best_merit = -1;

	vec_each (global, &store_unit(site->module, site_unit(site))->globals) {
		if (fnmatch(SYSTEM_START "?*" SYSTEM_END, global->name, 0) != 0)
			continue;

		const char *system =
			arena_strndup(question->arena, global->name + strlen(SYSTEM_START),
				      strlen(global->name) - strlen(SYSTEM_START SYSTEM_END));
		int merit = strstr(stem, system) || strstr(system, stem) ? 1 : 0;

		if (text_is(stem, system))
			merit = 2;

		if (merit > best_merit) {
			best_merit = merit;
			best = system;
		}
	}
	return best;
}

static void add_iterator(struct question *question, struct store *store,
			 const struct name *iterator, const char *wanted, site_vec *sites)
{
	const char *name = arena_strdup(question->arena, iterator->text + strlen(ITERATOR));

	vec_each (ref, &iterator->refs[NAMED_BODY]) {
		const struct module *module = store_module(store, ref_object(*ref));
		const struct body *body = store_body(module, ref_number(*ref), question->arena);

		if (!body->scopes.at->entries.count)
			continue;

		struct site site = site_at_entry(module, body, 0, body_entry(body));

		site.function = site.tracepoint = name;

		const struct stored_event *event = tracepoint_event(&site);
		const char *guessed = system_of(question, &site),
			   *system = event ? event->system : guessed;

		site.tracepoint = arena_printf(question->arena, "%s:%s", system, name);
		site.attachment = ATTACH_TRACEPOINT;
		if (question->options.preempts_tracepoints &&
		    !address_refusal(module, site.at.address))
			site.attachment = ATTACH_ITERATOR;
		if (text_is(site_function(&site)->name, iterator->text) &&
		    (fnmatch(wanted, system, 0) == 0 || text_is(wanted, guessed))) {
			vec_push(question->arena, sites, site);
			return;
		}
	}
}

static void find_hooks(struct question *question, const char *system, const char *name,
		       site_vec *sites)
{
	const char *pattern = arena_join(question->arena, ITERATOR, name);

	vec_each (store, &question->indexes->stores) {
		struct name_walk walk = { .store = *store,
					  .prefix = glob_prefix(pattern, question->arena) };

		while (store_walk_next(&walk)) {
			struct name iterator = store_walk_name(&walk, question->arena);

			if (fnmatch(pattern, iterator.text, 0) == 0)
				add_iterator(question, *store, &iterator, system, sites);
		}
	}
}

/*
 * If the compiler has folded a call into another that is the same, only its symbol is left. On
 * arm64, a call without arguments has its body under that symbol. So has a stub, but that gives its
 * parameter another name.
 */
static bool find_by_symbol(struct question *question, const struct module *vmlinux,
			   struct site_system_call *call)
{
	const char *prefix =
		store_arch(vmlinux->store)->machine == EM_AARCH64 ? "__arm64_sys_" : "__x64_sys_";
	struct name name = store_name(
		vmlinux->store, arena_join(question->arena, prefix, call->name), question->arena);
	u64_vec symbols = refs_within(&name.refs[NAMED_CODE], vmlinux);

	if (!symbols.count)
		return false;
	call->body = site_at_address(question, vmlinux, ref_number(*symbols.at));

	const struct function *function = site_function(&call->body);

	if (!*function->name)
		return !name.refs[NAMED_BODY].count;
	return text_is(function->name, name.text) && function->variables.count &&
	       text_is(function->variables.at->name, "__unused");
}

/* False if this build has only a stub for it. */
static bool find_body(struct question *question, const struct module *vmlinux,
		      struct site_system_call *call)
{
	struct name name =
		store_name(vmlinux->store, arena_join(question->arena, "__do_sys_", call->name),
			   question->arena);
	u64_vec bodies = refs_within(&name.refs[NAMED_BODY], vmlinux);

	vec_each (ref, &bodies) {
		const struct body *body = store_body(vmlinux, ref_number(*ref), question->arena);
		const char *symbol = address_symbol(vmlinux, body_entry(body).address, NULL).symbol;

		if (symbol && starts_with(symbol, "__ia32_") && ref != vec_last(&bodies))
			continue;
		vec_each (scope, &body->scopes) {
			if (!scope->entries.count ||
			    !u64s_have(&name.refs[NAMED_FUNCTION], scope->function))
				continue;
			call->body =
				site_at_entry(vmlinux, body, (uint32_t)(scope - body->scopes.at),
					      *scope->entries.at);
			return true;
		}
	}
	return find_by_symbol(question, vmlinux, call);
}

static void find_system_calls(struct question *question, const char *pattern,
			      enum system_call_phase phase, site_vec *sites)
{
	const char *hook = phase == SYSTEM_CALL_ENTRY ? "sys_enter" : "sys_exit";
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	const struct tracepoints *all = vmlinux ? store_tracepoints(vmlinux) : NULL;
	site_vec raw = { 0 };

	if (all)
		find_hooks(question, "raw_syscalls", hook, &raw);
	for (uint32_t i = 0; raw.count && i < all->system_calls.count; i++) {
		struct site_system_call call = {
			all->system_calls.at[i].name, all->system_calls.at[i].number, phase, { 0 }
		};
		struct site site = *raw.at;

		site.function = arena_printf(question->arena, "%s_%s", hook, call.name);
		if (fnmatch(pattern, site.function, 0) != 0 || !find_body(question, vmlinux, &call))
			continue;
		site.tracepoint = arena_join(question->arena, SYSTEM_CALLS ":", site.function);
		site.system_call = arena_copy(question->arena, &call, sizeof(call));
		vec_push(question->arena, sites, site);
	}
}

/* A glob over all systems would else have each call twice, so it needs the start of such a name. */
void tracepoints_find(struct question *question, const char *system, const char *name,
		      site_vec *sites)
{
	find_hooks(question, system, name, sites);
	if (fnmatch(system, SYSTEM_CALLS, 0) == 0 &&
	    (starts_with(system, "sys") || starts_with(name, "sys_enter_") ||
	     starts_with(name, "sys_exit_"))) {
		find_system_calls(question, name, SYSTEM_CALL_ENTRY, sites);
		find_system_calls(question, name, SYSTEM_CALL_EXIT, sites);
	}
}

static void add_late_site(struct question *question, struct site site, const struct site *entry,
			  site_vec *sites)
{
	struct site_system_call call = *entry->system_call;

	call.phase = SYSTEM_CALL_LATE;
	site.function = entry->function;
	site.tracepoint = entry->tracepoint;
	site.system_call = arena_copy(question->arena, &call, sizeof(call));
	vec_push(question->arena, sites, site);
}

/* By its exit, a successful execve has given up the memory that its arguments were in. */
void system_call_late_sites(struct question *question, const struct site *entry, site_vec *sites)
{
	const struct module *vmlinux = entry->module;
	u64_vec commits =
		store_name(vmlinux->store, "begin_new_exec", question->arena).refs[NAMED_CODE];
	site_vec exits = { 0 };

	find_hooks(question, "raw_syscalls", "sys_exit", &exits);
	if (exits.count)
		add_late_site(question, *exits.at, entry, sites);
	commits = refs_within(&commits, vmlinux);
	if (starts_with(entry->system_call->name, "execve") && commits.count)
		add_late_site(question, site_at_address(question, vmlinux, ref_number(*commits.at)),
			      entry, sites);
}

/* Unlike a kprobe, a tracepoint cannot wait for its module. */
static void keep_loaded(struct question *question, site_vec *sites)
{
	string_vec absent = { 0 };
	uint32_t kept = 0;

	vec_each (site, sites) {
		if (is_vmlinux(site->module) || module_is_loaded(question, site->module))
			sites->at[kept++] = *site;
		else
			vec_push(question->arena, &absent, site->module->object.name);
	}
	strings_sort_unique(&absent);
	if (kept && absent.count)
		question_warn(question,
			      "the tracepoints of modules that are not loaded are passed over: %s",
			      strings_join(question->arena, &absent, ", ", 4));
	if (kept)
		sites->count = kept;
}

static bool fail_for_no_call(struct question *question, const char *name)
{
	const char *call = name,
		   *start = starts_with(name, "sys_exit_") ? "sys_exit_" : "sys_enter_";
	site_vec near = { 0 };

	if (starts_with(name, start))
		call += strlen(start);

	/* The kernel's names for some calls, such as stat and uname, start with `new`. */
	tracepoints_find(question, SYSTEM_CALLS, arena_join(question->arena, start, call), &near);
	tracepoints_find(question, SYSTEM_CALLS,
			 arena_printf(question->arena, "%snew%s", start, call), &near);
	return fail(question->error, ERROR_NOT_FOUND, "no tracepoint " SYSTEM_CALLS ":%s; %s%s",
		    name, near.count ? "there is " : "--complete tracepoint=syscalls: lists them",
		    near.count ? near.at->tracepoint : "");
}

bool tracepoint_sites(struct question *question, const struct probe_point *point, site_vec *sites)
{
	*sites = (site_vec){ 0 };
	if (point->function)
		tracepoints_find(question, point->module, point->function, sites);
	if (!sites->count && text_is(point->module, SYSTEM_CALLS) &&
	    indexes_vmlinux(question->indexes) &&
	    !store_tracepoints(indexes_vmlinux(question->indexes)))
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"this index has no system calls; index the kernel again with this release's probedex-index");
	if (!sites->count && text_is(point->module, SYSTEM_CALLS) && point->function &&
	    !point->glob)
		return fail_for_no_call(question, point->function);
	if (!sites->count) {
		const char *other = point->function && !point->glob
					    ? tracepoint_of_function(question, point->function)
					    : NULL;

		return fail(question->error, ERROR_NOT_FOUND,
			    "no tracepoint %s:%s in the index; %s%s", point->module,
			    point->function ? point->function : point->file,
			    other ? "there is " : "--complete tracepoint= lists them",
			    other ? other : "");
	}
	if (point->kind != POINT_ENTRY || point->file)
		return fail(question->error, ERROR_SYNTAX,
			    "%s is a tracepoint, which has no file, line, offset or return",
			    sites->at->tracepoint);

	/* If none is loaded, the kernel's refusal says so. */
	if (question->options.live && question->indexes->is_loaded)
		keep_loaded(question, sites);
	return true;
}

const char *tracepoint_of_function(struct question *question, const char *function)
{
	site_vec sites = { 0 };

	tracepoints_find(question, "*",
			 function + (starts_with(function, "trace_") ? strlen("trace_") : 0),
			 &sites);
	return sites.count ? sites.at->tracepoint : NULL;
}

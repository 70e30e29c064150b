#include "query/explain/search.h"

#include <errno.h>
#include <inttypes.h>

#include "query/explain/line_search.h"
#include "query/explain/reruns.h"
#include "query/sites/points.h"
#include "query/sites/symbols.h"
#include "query/target/checks.h"
#include "schema/base/text.h"

struct trail_search {
	struct search *search;
	struct trails trails;
	position_vec path;     /* from the start to the function to look into next */
	position_vec suspects; /* notrace functions that the error may have come from */
	bool probes_all;       /* the returns of all functions are probed */
	uint64_t run_bytes; /* of the kernel's memory, that each such run may leave for a while */
	uint64_t most_runs; /* that the budget has room for */
	bool unfinished;    /* another run could follow the error further */
	bool goes_on;	    /* and there will be one */
};

static struct position lasting(struct question *question, const struct position *position)
{
	return position->owner ? position_of_address(question, position->owner, position->address)
			       : (struct position){ 0 };
}

static bool is_wanted(const struct search *search, int error)
{
	return search->error ? error == search->error
			     : error < FIRST_INTERNAL_ERRNO && error != ECHILD;
}

struct call_search {
	struct search *search;
	struct position entry; /* of the last system call that failed as asked, with: */
	int error;
};

static unsigned take_exit(void *context, const struct hit *hit, struct arena *scratch)
{
	struct call_search *calls = context;
	struct question *question = calls->search->question;
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	const struct datum *entry = hit_value(hit, "entry");
	int error = (int)-hit_value(hit, "ret")->number;
	uint64_t address;

	if (!is_wanted(calls->search, error) || entry->kind != DATUM_WORD)
		return 0;
	if (!address_of_symbol(
		    question, vmlinux,
		    arena_strndup(scratch, (const char *)entry->text.at, entry->text.size),
		    &address))
		return 0;
	calls->entry = position_of_address(question, vmlinux, address);
	calls->error = error;
	return 1;
}

static void end_exits(void *context, struct summary *summary, struct arena *scratch)
{
	const struct call_search *calls = context;
	struct search *search = calls->search;

	search->interrupted = summary->interrupted;
	if (calls->error && !search_runs_left(search))
		search->findings.system_call(search->findings.context, calls->entry.symbol,
					     calls->error, scratch);
}

/* Makes the entry of the system call that failed the start of the path, if one did. */
static bool find_system_call(struct search *search, position_vec *path)
{
	struct question *question = search->question;
	const char *arguments = text_is(question->indexes->arch->name, "arm64")
					? "ret, entry=sys_call_table[regs->syscallno]:symbol"
					: "ret, entry=sys_call_table[regs->orig_ax]:symbol";
	struct definition exits = {
		.point = { .module = "raw_syscalls", .function = "sys_exit", .tracepoint = true },
		.filter = filter_parse("ret < 0 && ret >= -4095", question->arena, question->error)
	};
	struct call_search calls = { .search = search };
	event_vec events = { 0 };
	struct trace trace;

	search_init_trace(search, &trace, false, (u64_vec){ 0 });
	DEFER(trace_free, &trace);

	if (!arguments_parse(arguments, question->arena, &exits.arguments, question->error) ||
	    !events_define(question, &exits, &events))
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"the system call that fails cannot be found here; name a function to start from, with --from FUNC");
	if (!search_run_once(
		    search, &trace, &events,
		    (struct sink){ .context = &calls, .take = take_exit, .end = end_exits }))
		return false;
	search->error = calls.error;
	if (calls.error)
		vec_push(question->arena, path, calls.entry);
	return true;
}

static unsigned take_return(void *context, const struct hit *hit, struct arena *scratch)
{
	(void)scratch;
	return trails_add(&((struct trail_search *)context)->trails, hit);
}

/* True if any is new. */
static bool add_suspects(struct trail_search *own, const position_vec *functions)
{
	uint32_t before = own->suspects.count;

	vec_each (function, functions) {
		bool known = false;

		vec_each (suspect, &own->suspects)
			known |= text_is(suspect->symbol, function->symbol);
		if (!known)
			vec_push(own->search->question->arena, &own->suspects, *function);
	}
	return own->suspects.count > before;
}

static void take_trail(struct trail_search *own, const struct trail *trail)
{
	struct search *search = own->search;
	struct question *question = search->question;
	const struct position *origin = &trail->links.at[trail->origin].function;
	bool further = !own->probes_all && trail->can_go_on &&
		       !text_is(origin->symbol, vec_last(&own->path)->symbol);

	search->error = trail->links.at->error;
	search->origin = lasting(question, origin);
	own->unfinished = add_suspects(own, &trail->catchable) || further;
	own->goes_on = own->unfinished && search_runs_left(search) &&
		       (!own->probes_all || search->runs < own->most_runs);
	own->path = (position_vec){ 0 };
	for (uint32_t i = 0; i <= trail->origin; i++) {
		struct position function = lasting(question, &trail->links.at[i].function);

		if (!function.owner)
			continue;
		vec_push(question->arena, &own->path, function);
		if (!address_refusal(function.owner, function.address - function.offset))
			search->caller = function;
	}
}

static bool is_failed_unloading(const struct trail *trail)
{
	return trail->links.count && trail->links.at->error == EAGAIN && trail->system_call &&
	       text_is(trail->system_call, "delete_module");
}

static void end_returns(void *context, struct summary *summary, struct arena *scratch)
{
	struct trail_search *own = context;
	struct search *search = own->search;

	search->interrupted = summary->interrupted;
	trails_conclude(&own->trails);
	if (summary->losses.lost)
		question_warn(search->question,
			      "returns were lost, so the trail may be wrong; raise --buffer");
	if (own->trails.probed->holds_modules && is_failed_unloading(&own->trails.last))
		question_warn(
			search->question,
			"probedex may have caused this failure, since its probes keep modules loaded; it probes none if the program is rmmod itself, as in --why -- rmmod MODULE");
	if (own->trails.last.links.count)
		take_trail(own, &own->trails.last);
	if (!own->goes_on)
		search->findings.trails(search->findings.context, &own->trails, scratch);
}

/* `start` is the function whose failures count, or NULL for system calls. */
static bool follow_trail(struct trail_search *own, struct probed_returns probed,
			 const struct position *start)
{
	struct search *search = own->search;
	struct trace trace;

	search_init_trace(search, &trace, true, probed.addresses);
	DEFER(trace_free, &trace);
	own->goes_on = false;
	trails_init(&own->trails, &trace, &probed, start, search->error);
	DEFER(trails_free, &own->trails);
	search->error = 0;
	search->origin = (struct position){ 0 };
	return probe_returns_by_breakpoints(trace.question, &own->suspects, &probed) &&
	       search_run_once(
		       search, &trace, &probed.events,
		       (struct sink){ .context = own, .take = take_return, .end = end_returns });
}

static bool find_start(struct trail_search *own, const char *text)
{
	struct question *question = own->search->question;
	struct definition definition;
	site_vec sites;

	if (!definition_parse(text, question->arena, &definition, question->error))
		return false;
	if (definition.point.kind != POINT_ENTRY || definition.point.glob ||
	    definition.arguments.count || definition.filter)
		return fail(question->error, ERROR_USAGE,
			    "with --why, --from takes the name of one function");
	definition.point.kind = POINT_RETURN;
	if (!point_sites(question, &definition.point, FOR_HITS, &sites))
		return false;
	if (sites.count > 1)
		question_warn(
			question, "%s has %u bodies, and only the failures of %s are followed",
			definition.point.function, sites.count, site_name(question, sites.at));
	vec_push(question->arena, &own->path,
		 position_of_address(question, sites.at->module, sites.at->at.address));
	return true;
}

static bool follow_some_returns(struct trail_search *own)
{
	struct search *search = own->search;
	struct question *question = search->question;
	struct probed_returns probed;

	question_warn(
		question,
		"not all functions can be probed at once, as %s; each run follows the direct calls of one function",
		question->error->message);
	if (!own->path.count && !find_system_call(search, &own->path))
		return false;
	if (search->runs && (!own->path.count || !search_runs_left(search))) {
		if (own->path.count)
			question_warn(question, "for the trail, add --rerun, or --from %s",
				      own->path.at->symbol);
		return true;
	}
	do {
		if (!probe_some_returns(question, &own->path, &probed) ||
		    !follow_trail(own, probed, own->path.at))
			return false;
	} while (own->goes_on);
	return true;
}

static bool follow_all_returns(struct trail_search *own, const struct probed_returns *probed)
{
	const struct position *start = own->path.at;

	own->probes_all = true;
	question_warn(
		own->search->question,
		"probing the returns of %u functions, which slows all system calls until the trace ends",
		probed->addresses.count);
	do {
		if (!follow_trail(own, *probed, start))
			return false;
		own->search->memory_held += own->run_bytes;
	} while (own->goes_on);
	return true;
}

/*
 * The kernel frees a link's pool of return slots only when the last task that slept during the
 * trace has woken, so the pools of all runs count together. A quarter of the budget is left for the
 * rest.
 */
static bool afford_probing_all(struct trail_search *own, const struct probed_returns *probed)
{
	struct search *search = own->search;
	struct question *question = search->question;
	struct budget budget = budget_of(search->kernel, question, search->options);

	own->run_bytes = budget_link_bytes(&budget, probed->addresses.count);
	own->most_runs = budget.bytes / 4 * 3 / own->run_bytes;
	return own->most_runs ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "that would take %s of the kernel's memory with %" PRIu64
		    " possible CPUs, and the budget of --max-memory is %s",
		    mebibytes(own->run_bytes, question->arena), budget.possible_cpus,
		    mebibytes(budget.bytes, question->arena));
}

/* A link keeps the modules that it probes loaded, and would make these programs fail. */
static bool unloads_modules(char *const *command)
{
	const char *program = command ? path_base(*command) : "";

	if (!text_is(program, "modprobe"))
		return text_is(program, "rmmod");
	for (char *const *word = command + 1; *word; word++) {
		bool is_short = starts_with(*word, "-") && !starts_with(*word, "--");

		if (text_is(*word, "--remove") || (is_short && strchr(*word, 'r')))
			return true;
	}
	return false;
}

bool search_run(struct search *search)
{
	struct question *question = search->question;
	struct trail_search own = { .search = search };
	struct probed_returns probed;

	/* A process is traced until it fails as asked, and again until its next failure. */
	if (!search->extent.command && search->error)
		search->extent.count = 1;
	if (!check_vmlinux(search->kernel, question) ||
	    (search->from && !find_start(&own, search->from)))
		return false;
	if (!kernel_text_start(search->kernel, question->arena))
		return fail(
			question->error, ERROR_KERNEL,
			"--why needs the kernel's addresses, which are hidden; run as root, with kernel.kptr_restrict below 2");
	if (probe_all_returns(question, search->kernel, !unloads_modules(search->extent.command),
			      &probed) &&
	    afford_probing_all(&own, &probed)) {
		if (!follow_all_returns(&own, &probed))
			return false;
	} else if (question->error->code != ERROR_UNSUPPORTED || !follow_some_returns(&own)) {
		return false;
	}
	if (!search->origin.owner || search->interrupted)
		return true;
	if (search_runs_left(search))
		return search_find_line(search);
	search->rest = own.unfinished ? SEARCH_WOULD_FOLLOW_ERROR : SEARCH_WOULD_FIND_LINE;
	return true;
}

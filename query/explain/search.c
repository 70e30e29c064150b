#include "query/explain/search.h"

#include <errno.h>
#include <inttypes.h>

#include "query/explain/line_search.h"
#include "query/explain/observe.h"
#include "query/explain/reruns.h"
#include "query/sites/points.h"
#include "query/target/checks.h"

static bool find_top(struct search *search)
{
	struct question *question = search->question;
	struct definition definition;
	site_vec sites;

	if (!definition_parse(search->from, question->arena, &definition, question->error))
		return false;
	if (definition.point.kind != POINT_ENTRY || definition.point.glob ||
	    definition.point.otherwise || definition.arguments.count || definition.filter)
		return fail(question->error, ERROR_USAGE,
			    "with --why, --from takes the name of one function");
	definition.point.kind = POINT_RETURN;
	if (!point_sites(question, &definition.point, FOR_HITS, &sites))
		return false;
	if (sites.count > 1)
		question_warn(
			question, "%s has %u bodies, and only the failures of %s are followed",
			definition.point.function, sites.count, site_name(question, sites.at));
	search->top = position_of_address(question, sites.at->module, sites.at->at.address);
	return true;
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

/*
 * The kernel frees a link's pool of return slots only when the last task that slept during the
 * trace has woken, so the pools of all runs count together. A quarter of the budget is left for the
 * rest.
 */
static bool afford_link(struct search *search, uint64_t functions)
{
	struct question *question = search->question;
	struct budget budget = budget_of(search->kernel, question, search->options);
	uint64_t bytes = budget_link_bytes(&budget, functions);

	return search->memory_held + bytes <= budget.bytes / 4 * 3 ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "that would take %s of the kernel's memory with %" PRIu64
		    " possible CPUs, and the budget of --max-memory is %s",
		    mebibytes(bytes, question->arena), budget.possible_cpus,
		    mebibytes(budget.bytes, question->arena));
}

/* A link's pool has two slots for each function and CPU, and does not say when that was too few. */
static bool link_has_room(struct search *search, uint64_t functions)
{
	enum { DEEPEST_SLEEP = 8 };
	struct budget budget = budget_of(search->kernel, search->question, search->options);

	return !budget.link_has_pool ||
	       2 * functions * budget.possible_cpus >= DEEPEST_SLEEP * budget.threads;
}

static const struct position *top_of(const struct search *search)
{
	return search->top.symbol ? &search->top : NULL;
}

static bool plan_all_returns(struct search *search, struct probed_returns *probed)
{
	return probe_all_returns(search->question, search->kernel,
				 !unloads_modules(search->extent.command), top_of(search),
				 probed) &&
	       afford_link(search, probed->addresses.count);
}

static void find_origin(struct search *search)
{
	struct origin_search evidence = { &search->bodies, &search->probed, &search->stepping,
					  &search->call_sites, search->returns_have_gaps };
	struct answer *answer = &search->answer;
	struct origin *origin = &answer->origin;

	*origin = origin_find(&evidence, search->traced->returns);
	if (search->traced->is_apart) {
		vec_detach(search->question->arena, &origin->caveats);
		vec_push(search->question->arena, &origin->caveats,
			 (struct caveat){ CAVEAT_REQUEST, "", NULL });
	}
	answer->suspects = suspects_of(search->question, origin, &search->probed);
	if (origin->body && !answer->steps)
		answer->steps =
			stepping_failed_call(&search->stepping, origin->body, origin->call->error);
}

/* Runs an observation, and takes any returns that it has seen. */
static bool observe_returns(struct search *search, struct observation *observation)
{
	struct budget budget = budget_of(search->kernel, search->question, search->options);

	if (!observe(search, observation))
		return false;
	search->memory_held +=
		budget.link_has_pool
			? budget_link_bytes(&budget, observation->probed.addresses.count)
			: 0;
	if (!observation->found || !observation->found->returns ||
	    observation->found->cause != CAUSE_RETURNED)
		return true;
	search->traced = observation->found;
	search->probed = observation->probed;
	search->returns_have_gaps = observation->has_gaps;
	find_origin(search);
	return true;
}

static bool observe_all(struct search *search, struct observation *observation)
{
	question_warn(
		search->question,
		"probing the returns of %u functions, which slows all system calls until the trace ends",
		observation->probed.addresses.count);
	if (!observe_returns(search, observation))
		return false;

	const struct failure *failure = search->answer.failure;

	if (failure && observation->probed.holds_modules && failure->error == EAGAIN &&
	    failure->call && text_is(failure->call, "delete_module"))
		question_warn(
			search->question,
			"probedex may have caused this failure, since its probes keep modules loaded; it probes none if the program is rmmod itself, as in --why -- rmmod MODULE");
	return true;
}

/* Makes the first run. Afterwards the observation has `surveyed` only if it has made a survey. */
static bool find_failure(struct search *search, struct observation *observation,
			 struct surveyed *surveyed)
{
	struct question *question = search->question;
	bool is_only_run = search_runs_left(search) == 1;

	if (is_only_run && plan_all_returns(search, &observation->probed))
		return observe_all(search, observation);
	if (is_only_run && question->error->code != ERROR_UNSUPPORTED)
		return false;
	if (is_only_run)
		question_note(question, "one run cannot follow the error, as %s",
			      question->error->message);
	if (survey_plan(&surveyed->survey, question, search->kernel, search->options)) {
		observation->surveyed = surveyed;
	} else if (question->error->code != ERROR_UNSUPPORTED) {
		return false;
	} else {
		question_warn(question, "what the failure calls cannot be surveyed, as %s",
			      question->error->message);
		if (!is_only_run && plan_all_returns(search, &observation->probed))
			return observe_all(search, observation);
	}
	if (!probe_some_returns(question, &(called_function_vec){ 0 }, false, top_of(search),
				&observation->probed))
		return false;
	observation->probed.is_complete = false;
	return observe_returns(search, observation);
}

/* A worker is surveyed only where one is known to run, since that takes in those of other programs.
 */
static bool survey_workers(struct search *search, struct observation *observation)
{
	struct surveyed surveyed = { 0 };
	struct observation again = { .surveyed = &surveyed, .with_workers = true };

	if (!survey_plan(&surveyed.survey, search->question, search->kernel, search->options) ||
	    !observe(search, &again))
		return false;
	if (again.found) {
		observation->found = again.found;
		observation->relevant = again.relevant;
	}
	return true;
}

static void warn_of_no_repeat(const struct search *search, const char *what)
{
	if (!search->interrupted)
		question_warn(search->question,
			      "the failure did not come again, so %s is not known", what);
}

static bool follow_surveyed(struct search *search, const struct observation *first)
{
	const called_function_vec *functions = &first->relevant.functions;
	struct observation observation = { 0 };
	bool by_link = can_link_returns(search->question, search->kernel) &&
		       !unloads_modules(search->extent.command) &&
		       link_has_room(search, functions->count) &&
		       afford_link(search, functions->count);

	if (!search->from && first->found->kind == REPORT_SYSTEM_CALL)
		search->top = first->relevant.entry;
	if (!probe_some_returns(search->question, functions, by_link, top_of(search),
				&observation.probed))
		return false;
	if (first->found->calls.has_gaps)
		observation.probed.is_complete = false;
	else
		search->call_sites = first->relevant.call_sites;
	if (!observe_returns(search, &observation))
		return false;
	if (!observation.found)
		warn_of_no_repeat(search, "its origin");
	search->answer.had_no_return = observation.found && !observation.found->returns;
	return true;
}

/* Gives true if one of the notrace functions that the error may have come from is new. */
static bool add_to_catch(const struct search *search, position_vec *to_catch)
{
	const struct answer *answer = &search->answer;
	const struct origin *origin = &answer->origin;
	position_vec functions = answer->suspects.unprobed;
	uint32_t before = to_catch->count;
	struct trace trace;

	/* Only a trace has debug registers. */
	search_init_trace(search, &trace, false, (u64_vec){ 0 }, 0);
	DEFER(trace_free, &trace);

	vec_detach(search->question->arena, &functions);
	if (origin->body && !origin->call->was_seen)
		vec_push(search->question->arena, &functions, origin->call->function);
	vec_each (function, &functions) {
		bool is_wanted = origin->kind == ORIGIN_UNTOLD ||
				 (origin->kind == ORIGIN_CALLED &&
				  text_is(origin->callee, function->symbol));

		vec_each (known, to_catch)
			is_wanted &= !text_is(known->symbol, function->symbol);
		if (is_wanted && can_be_caught(search->question, function))
			vec_push(search->question->arena, to_catch, *function);
	}
	return to_catch->count > before;
}

/* Without source, a notrace callee tells more than the lines of its caller would. */
static bool follow_into_notrace(struct search *search)
{
	struct probed_returns base = search->probed;
	position_vec to_catch = { 0 };

	while (add_to_catch(search, &to_catch)) {
		struct observation observation = { .probed = base, .to_catch = to_catch };

		if (search_runs_left(search) <= (search->answer.origin.has_source ? 1 : 0) ||
		    !afford_link(search, base.addresses.count)) {
			search->rest = SEARCH_WOULD_FOLLOW_ERROR;
			return true;
		}
		if (!observe_returns(search, &observation))
			return false;
	}
	return true;
}

static bool needs_following(const struct search *search)
{
	const struct failure *failure = search->answer.failure;

	if (!failure || failure->cause != CAUSE_RETURNED || failure->kind == REPORT_SOCKET_ERROR)
		return false;
	return !search->traced || !search->probed.is_complete;
}

static bool follow(struct search *search)
{
	struct observation first = { 0 };
	struct surveyed surveyed = { 0 };

	if (!find_failure(search, &first, &surveyed))
		return false;
	if (needs_following(search)) {
		if (first.surveyed && first.has_workers && first.found->kind == REPORT_COMPLETION &&
		    search_runs_left(search) > 1 && !survey_workers(search, &first))
			return false;
		if (!search_runs_left(search))
			search->rest = SEARCH_WOULD_FOLLOW_ERROR;
		else if (first.surveyed && !follow_surveyed(search, &first))
			return false;
	}
	if (!search->traced || search->rest)
		return true;
	if (!follow_into_notrace(search))
		return false;
	if (!search->answer.origin.wishes.count)
		return true;
	if (!search_runs_left(search)) {
		search->rest = search->rest ? search->rest : SEARCH_WOULD_FIND_LINE;
		return true;
	}
	if (!search_find_line(search))
		return false;
	if (!search->stepping.calls.count && !search->answer.steps)
		warn_of_no_repeat(search, "its line");
	find_origin(search);
	if (origin_is_certain(&search->answer.origin))
		search->rest = SEARCH_COMPLETE;
	return true;
}

bool search_run(struct search *search)
{
	struct question *question = search->question;

	search->bodies.question = question;
	if (!check_vmlinux(search->kernel, question) || (search->from && !find_top(search)))
		return false;
	if (!kernel_text_start(search->kernel, question->arena))
		return fail(
			question->error, ERROR_KERNEL,
			"--why needs the kernel's addresses, which are hidden; run as root, with kernel.kptr_restrict below 2");
	if (!follow(search))
		return false;
	if (search->answer.failure)
		answer_conclude(&search->answer, &search->bodies);
	if (search->bodies.refusal)
		return fail(question->error, ERROR_NOT_FOUND, "%s", search->bodies.refusal);
	return question_intact(question);
}

void search_free(struct search *search)
{
	stepping_clear(&search->stepping);
	vec_each (failure, &search->failures)
		failure_free(*failure);
}

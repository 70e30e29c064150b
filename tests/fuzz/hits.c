/*
 * Gives the hits of a recording to a tally, to steps and to trails: any of them, in any order, with
 * other threads and spoiled bytes. $PROBEDEX_SYSROOT is a directory that tests/replay/prepare made.
 */
#include <errno.h>

#include "query/events/define.h"
#include "query/explain/decision.h"
#include "query/output/trace/answers.h"
#include "query/output/trace/steps.h"
#include "query/output/trace/tallies.h"
#include "query/sites/symbols.h"
#include "schema/system.h"
#include "tests/fuzz/fuzz.h"
#include "tests/simulator/kernel.h"

struct subject {
	struct indexes indexes;
	struct kernel kernel;
	struct question question;
	struct trace trace;
	event_vec events;
	struct step_plan steps;
	struct probed_returns returns;
	struct position start;
	VEC(struct bytes) records;
	FILE *out;
};

static void plan(struct subject *subject, const char *kind)
{
	struct question *question = &subject->question;
	struct trace_options options = { .stack = *kind != 's' };
	struct definition *definition = arena_new(question->arena, struct definition);
	const struct module *vmlinux = indexes_vmlinux(&subject->indexes);
	uint64_t submit;

	if (*kind == 't') {
		options.tally =
			(struct tally_options){ .wanted = true,
						.by_callers = true,
						.measures = { "request->size", "request->id - 3" },
						.max_keys = 20,
						.of_records = true };
		vec_push(question->arena, &options.tally.by,
			 "request->name, *request, pid, $caller");
	}
	trace_init(&subject->trace, &subject->kernel, question, &options);
	if (*kind == 't') {
		require(definition_parse("prepare", question->arena, definition, question->error) &&
			events_define(question, definition, &subject->events));
	} else if (*kind == 's') {
		require(step_plan_add(question, &subject->steps, "submit") &&
			step_plan_add(question, &subject->steps, "prepare if request->id > 1") &&
			step_plan_add(question, &subject->steps, "mark"));
	} else {
		require(address_of_symbol(question, vmlinux, "submit", &submit));
		subject->start = position_of_address(question, vmlinux, submit);
		called_function_vec callees = { 0 };

		for (const char *const *name = (const char *[]){ "prepare", "check_size", NULL };
		     *name; name++) {
			require(address_of_symbol(question, vmlinux, *name, &submit));

			struct called_function callee = {
				position_of_address(question, vmlinux, submit), 0
			};

			vec_push(question->arena, &callees, callee);
		}
		require(probe_some_returns(question, &callees, false, &subject->start,
					   &subject->returns));
		subject->events = subject->returns.events;
	}
	require(trace_plan(&subject->trace,
			   *kind == 's' ? &subject->steps.events : &subject->events));
}

static void prepare(struct subject *subject, const char *kind)
{
	struct question *question = &subject->question;

	subject->kernel.root = system_root();
	indexes_init(&subject->indexes);
	question_begin(question, &subject->indexes,
		       &(struct question_options){ .backend = BACKEND_BPF, .max_probes = 128 });
	require(indexes_add(&subject->indexes,
			    store_open(arena_join(question->arena, system_root(), "/index.db"),
				       question->error),
			    question->error));
	plan(subject, kind);
	require(trace_open(&subject->trace) && trace_start(&subject->trace, &(u64_vec){ 0 }));
	simulated_play();
	vec_each (record, &simulated_vm()->ring)
		vec_push(question->arena, &subject->records, *record);
	simulated_vm()->ring.count = 0;
	require(subject->records.count && (subject->out = fopen("/dev/null", "w")));
}

/* Four bytes choose a record, its thread, and a byte of its values to change. */
static void send_records(struct subject *subject, struct cursor in, struct arena *arena)
{
	for (uint32_t next = 0; in.left >= 4;) {
		const uint8_t *choice = get_raw(&in, 4).at;
		struct bytes record =
			subject->records.at[(next += choice[0] + 1U) % subject->records.count];
		struct bpf_header *header = arena_copy(arena, record.at, record.size);
		size_t values = record.size - sizeof(*header);

		header->pid += choice[1] % 3;
		if (values)
			((uint8_t *)(header + 1))[choice[2] % values] ^= choice[3];
		vec_push(subject->question.arena, &simulated_vm()->ring,
			 (struct bytes){ (const uint8_t *)header, record.size });
	}
	trace_poll(&subject->trace);
}

static void count_hits(struct subject *subject, struct arena *arena)
{
	uint64_t hits = 0, counted = 0;
	struct tally tally;
	struct hit hit;

	tally_init(&tally, &subject->trace);
	for (; trace_next(&subject->trace, UINT64_MAX, &hit); hits++)
		tally_add(&tally, &hit, arena);

	struct tally_page page = { &tally, tally_collect(&tally, arena), 0, 80, arena };

	vec_each (row, &page.rows)
		counted += (*row)->count;
	require(counted + tally.counts.overflowed == hits);
	tally_print(subject->out, &page);
	tally_print_objects(subject->out, &page);
	tally_print_folded(subject->out, &page);
	tally_free(&tally);
}

struct printer {
	FILE *out;
	struct arena *arena;
};

static bool print_call(void *context, struct stepped_call *call)
{
	const struct printer *printer = context;

	call_print(printer->out, call, false, printer->arena);
	call_print_object(printer->out, call, false, printer->arena);
	if (call_failed_with(call, EINVAL))
		decision_of(call, EINVAL);
	return false;
}

static void follow_steps(struct subject *subject, struct arena *arena)
{
	struct stepper stepper = { .plan = &subject->steps,
				   .keeps_values = true,
				   .done = print_call,
				   .context = &(struct printer){ subject->out, arena } };
	struct hit hit;

	stepper_init(&stepper);
	while (trace_next(&subject->trace, UINT64_MAX, &hit))
		stepper_add(&stepper, &hit);
	stepper_flush(&stepper);
	stepper_free(&stepper);
}

static void explain(struct subject *subject, struct failure *failure, struct arena *arena)
{
	struct bodies bodies = { .question = &subject->question };
	struct origin_search search = { &bodies, &subject->returns, &(struct stepping){ 0 },
					&(position_vec){ 0 }, false };
	struct answer answer = { .failure = failure,
				 .origin = origin_find(&search, failure->returns) };

	require(answer.origin.chain.count);
	answer.suspects = suspects_of(&subject->question, &answer.origin, &subject->returns);
	answer_conclude(&answer, &bodies);
	answer_print(subject->out, &answer, true, arena);
	answer_print_objects(subject->out, &answer, arena);
}

static void follow_trails(struct subject *subject, struct arena *arena)
{
	struct trails trails = { .trace = &subject->trace,
				 .probed = &subject->returns,
				 .top = &subject->start };
	struct failure failure = { .kind = REPORT_FUNCTION, .call = "submit", .error = EINVAL };
	struct hit hit;

	while (trace_next(&subject->trace, UINT64_MAX, &hit)) {
		trails_add(&trails, &hit);

		const struct failed_call *call =
			trails_follow(&trails, hit.pid, EINVAL, TRAIL_OF_TOP, arena);

		failure.returns = call ? call : failure.returns;
	}

	void *mark = arena_mark(subject->question.arena);

	if (failure.returns)
		explain(subject, &failure, arena);
	arena_rewind(subject->question.arena, mark);
	trails_free(&trails);
}

/* The simulated kernel has one trace at a time, so $PROBEDEX_SINK chooses tally, steps or why. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct subject subject;
	const char *kind = getenv("PROBEDEX_SINK");
	struct arena arena;

	require(kind);
	if (!subject.out)
		prepare(&subject, kind);
	arena_init(&arena);
	DEFER(arena_free, &arena);

	send_records(&subject, cursor_over((struct bytes){ data, size }), &arena);
	if (*kind == 't')
		count_hits(&subject, &arena);
	else if (*kind == 's')
		follow_steps(&subject, &arena);
	else
		follow_trails(&subject, &arena);
	return 0;
}

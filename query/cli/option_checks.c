#include "query/cli/option_checks.h"

#include "query/cli/option_table.h"
#include "schema/base/text.h"

static bool has_role(const struct options *options, enum event_role role)
{
	vec_each (subject, &options->subjects)
		if (subject->role == role)
			return true;
	return false;
}

static bool asks_for_tally(const struct options *options)
{
	const struct tally_options *tally = &options->trace.tally;

	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (tally->measures[measure])
			return true;
	return tally->by.count || tally->max_keys || options->top || options->interval ||
	       options->format == OUTPUT_FOLDED;
}

/* Each of these gives what is wrong, or NULL. */

static const char *fault_of_subjects(const struct options *options)
{
	bool several = options->subjects.count > 1, has_spans = has_role(options, ROLE_SPAN_START);
	const char *maximum = options->trace.tally.measures[MEASURE_MAXIMUM];

	if (several && is_among(FOR(FUNCS) | FOR(LIST), options->command))
		return "--funcs and --list take one filter; join several with |, as in 'a*|b*'";
	if (several && is_among(FOR(COMPLETE) | FOR(DECODE), options->command))
		return "--complete and --decode may be given once";
	if (several && is_among(FOR(WATCH) | FOR(WHY), options->command))
		return "--watch and --why take one --from at most";
	if (options->command == COMMAND_STEP && options->question.missing != MISSING_FILL)
		return "--step shows what each line has, so it takes no --missing";
	if (options->command != COMMAND_TRACE)
		return NULL;
	if (!options->subjects.count)
		return "--trace needs a definition, as in -a vfs_read";
	if (has_spans != has_role(options, ROLE_SPAN_END))
		return "--from and --to go together";
	if (options->trace.keys.count > (has_spans ? 2 : 0))
		return "--key goes with --from and --to: once for both, or once for each";
	if (maximum && parse_number(maximum, 10, &(uint64_t){ 0 }))
		return "--max takes a value to measure; for a limit, write --max-probes or the like";
	if (options->trace.max_spans && !has_spans)
		return "--max-spans goes with --from and --to";
	if (options->trace.unpaired && (!has_spans || has_role(options, ROLE_HIT)))
		return "--unpaired goes with --from and --to, and with no other definition";
	return NULL;
}

static const char *fault_of_extent(const struct options *options)
{
	const struct trace_extent *extent = &options->extent;

	if (extent->command && !is_among(FOR_TRACES, options->command))
		return "-- PROGRAM goes with a trace, and -V runs none";
	if (extent->command && extent->pids.count)
		return "give --pid or a program, not both";
	if (options->command == COMMAND_WHY && !extent->command && !extent->pids.count)
		return "--why needs -- PROGRAM, or --pid";
	if (options->reruns && !extent->command)
		return "--rerun goes with --why and a program";
	if (options->trace.engine && options->command == COMMAND_VARS && !options->traces)
		return "--engine goes with --trace";
	if (options->trace.cgroup && options->trace.engine == ENGINE_TRACEFS)
		return "--cgroup needs the BPF engine; leave out --engine";
	return NULL;
}

static const char *fault_of_format(const struct options *options)
{
	bool is_document = options->format == OUTPUT_FOLDED || options->format == OUTPUT_PERFETTO;

	if (options->dry_run && is_among(FOR_TRACES, options->command) && options->json)
		return "--trace -n has no --json";
	if (is_document && is_among(FOR(STEP) | FOR(WHY), options->command))
		return "--format folded and perfetto go with --trace";
	if (is_document && options->json)
		return "--format and --json cannot be combined";
	if (options->format == OUTPUT_PERFETTO && asks_for_tally(options))
		return "--format perfetto shows each hit, and no tally";
	if (options->format == OUTPUT_PERFETTO && options->trace.stack)
		return "--format perfetto has no stacks; leave out --stack";
	for (enum measure measure = MEASURE_SUM + 1; measure < MEASURES; measure++)
		if (options->format == OUTPUT_FOLDED && options->trace.tally.measures[measure])
			return "--format folded has one number for a stack, its count or its --sum";
	if (options->format == OUTPUT_PERFETTO && options->trace.unpaired)
		return "--format perfetto has no spans without an end; leave out --unpaired";
	return NULL;
}

static const char *fault_of_kernel(const struct options *options)
{
	bool is_sought = options->release || options->build_id;

	if (options->release && options->build_id)
		return "give --release or --build-id, not both";
	if (is_sought && (options->indexes.count || options->vmlinux))
		return "--release and --build-id look for an index, so they do not go with -i or -k";
	if (options->command == COMMAND_FETCH && (options->indexes.count || options->vmlinux))
		return "--fetch takes the running kernel, --release or --build-id, and not -i or -k";
	if (is_sought && options->live)
		return "--live is about the running kernel; leave out --release and --build-id";
	if (options->export && !*options->export)
		return "--export needs a directory, such as /usr/lib/debug";
	return NULL;
}

bool options_check(const struct options *options, struct error *error)
{
	const char *fault = fault_of_subjects(options);

	if (!fault)
		fault = fault_of_extent(options);
	if (!fault)
		fault = fault_of_format(options);
	if (!fault)
		fault = fault_of_kernel(options);
	return !fault || fail(error, ERROR_USAGE, "%s", fault);
}

static void derive_tally(struct options *options)
{
	struct tally_options *tally = &options->trace.tally;

	tally->wanted = asks_for_tally(options);
	tally->without_lines = options->format == OUTPUT_FOLDED;
	tally->by_callers = options->trace.stack;
	if (!tally->max_keys)
		tally->max_keys = DEFAULT_MAX_KEYS;

	/* The kernel cannot stop counting at an exact number. */
	tally->of_records = options->extent.count || options->trace.unpaired;
}

void options_derive(struct options *options)
{
	struct trace_options *trace = &options->trace;

	if (options->output && text_is(options->output, "-"))
		options->output = NULL;
	if (options->command == COMMAND_WATCH && options->subjects.count)
		options->subjects.at->role = ROLE_WATCH_START;
	vec_each (subject, &options->subjects)
		if (trace->unpaired && subject->role == ROLE_SPAN_END)
			subject->role = ROLE_SPAN_QUIET_END;
	if (trace->cgroup)
		trace->engine = ENGINE_BPF;
	if (is_among(FOR_TRACES | FOR(PRINT), options->command))
		options->traces = true;
	options->question.max_probes = (uint32_t)options->max_probes;
	options->question.live = is_among(FOR_TRACES | FOR(ADD), options->command);
	options->question.hides_probes = options->command == COMMAND_WHY;
	options->extent.finds_first = is_among(FOR(STEP) | FOR(WHY), options->command);
	trace->starts_program = options->extent.command != NULL;
	trace->selects_tasks = options->extent.command || options->extent.pids.count;
	trace->dry_run = options->dry_run;
	derive_tally(options);
}

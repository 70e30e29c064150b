#include "query/cli/options_trace.h"

#include <ctype.h>
#include <getopt.h>

#include "query/values/errnos.h"
#include "schema/base/text.h"

/* One more run follows an error into notrace code, and one finds its line. */
enum { DEFAULT_RERUNS = 2 };

bool option_number(struct option_parser *parser, const char *text, uint64_t *number)
{
	return (parse_number(text, 10, number) && *number && *number <= INT32_MAX) ||
	       fail(parser->error, ERROR_USAGE, "--%s takes a positive number, not '%s'",
		    parser->name, text);
}

/* Filters are joined as text, which keeps their meanings only if each is whole by itself. */
static bool take_where(struct option_parser *parser, const char **where)
{
	if (!*where) {
		*where = optarg;
		return true;
	}
	if (!filter_parse(*where, true, parser->arena, parser->error) ||
	    !filter_parse(optarg, true, parser->arena, parser->error))
		return false;
	*where = arena_printf(parser->arena, "(%s) && (%s)", *where, optarg);
	return true;
}

static bool take_pids(struct option_parser *parser)
{
	u64_vec *pids = &parser->options->extent.pids;
	uint32_t before = pids->count;
	uint64_t pid;

	for (char *rest = arena_strdup(parser->arena, optarg), *word;
	     (word = strsep(&rest, ", \t\r\n"));) {
		if (!*word)
			continue;
		if (!option_number(parser, word, &pid))
			return false;
		vec_push(parser->arena, pids, pid);
	}
	return pids->count > before ||
	       fail(parser->error, ERROR_USAGE, "--pid takes the ids of processes, and got none");
}

static bool take_memory(struct option_parser *parser)
{
	uint64_t *bytes = &parser->options->trace.max_memory;

	if (!parse_number(optarg, 10, bytes) || !*bytes || *bytes > INT32_MAX)
		return fail(parser->error, ERROR_USAGE,
			    "--max-memory takes a number of MiB, such as 512, not '%s'", optarg);
	*bytes <<= 20;
	return true;
}

static bool take_seconds(struct option_parser *parser, uint64_t *nanoseconds)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (!(seconds >= 1e-6 && seconds < 1e9) || (*end && !text_is(end, "s")))
		return fail(parser->error, ERROR_USAGE,
			    "--%s takes seconds, such as 10 or 0.5, not '%s'", parser->name,
			    optarg);
	*nanoseconds = (uint64_t)(seconds * 1e9);
	return true;
}

static bool take_once(struct option_parser *parser, const char **value)
{
	bool first = !*value;

	*value = optarg;
	return first || fail(parser->error, ERROR_USAGE, "--%s may be given once", parser->name);
}

static bool take_layout(struct option_parser *parser)
{
	struct options *options = parser->options;

	options->layout = text_is(optarg, "folded")	? LAYOUT_FOLDED
			  : text_is(optarg, "perfetto") ? LAYOUT_PERFETTO
							: LAYOUT_TEXT;
	options->json |= text_is(optarg, "json");
	return options->layout || text_is(optarg, "text") || text_is(optarg, "json") ||
	       fail(parser->error, ERROR_USAGE,
		    "--format takes text, json, folded or perfetto, not '%s'", optarg);
}

static bool take_tally_option(struct option_parser *parser, int option)
{
	struct options *options = parser->options;
	struct tally_options *tally = &options->trace.tally;

	tally->wanted = true;
	switch (option) {
	case OPTION_BY:
		vec_push(parser->arena, &tally->by, optarg);
		return true;
	case OPTION_SUM:
		return take_once(parser, &tally->sum);
	case OPTION_HIST:
		return take_once(parser, &tally->histogram);
	case OPTION_INTERVAL:
		return take_seconds(parser, &options->interval);
	case OPTION_TOP:
		return option_number(parser, optarg, &options->top);
	default:
		return option_number(parser, optarg, &tally->max_keys);
	}
}

bool trace_option_take(struct option_parser *parser, int option)
{
	struct trace_options *trace = &parser->options->trace;

	/* Added events have a budget too. */
	if (option == OPTION_MAX_MEMORY)
		return take_memory(parser);
	parser->trace_name = parser->name;
	switch (option) {
	case OPTION_BUFFER:
		return option_number(parser, optarg, &trace->buffer_kb);
	case OPTION_CGROUP:
		return take_once(parser, &trace->cgroup);
	case OPTION_COUNT:
		return option_number(parser, optarg, &parser->options->extent.count);
	case OPTION_DURATION:
		return take_seconds(parser, &parser->options->extent.nanoseconds);
	case OPTION_MAX_ACTIVE:
		return option_number(parser, optarg, &trace->max_active) &&
		       (trace->max_active <= MAX_ACTIVE ||
			fail(parser->error, ERROR_USAGE,
			     "the kernel takes a --max-active of up to %d", MAX_ACTIVE));
	case OPTION_PID:
		return take_pids(parser);
	case OPTION_WHERE:
		return take_where(parser, &trace->where);
	case OPTION_WATCH:
		parser->options->question.backend = BACKEND_TRACEFS;
		return take_once(parser, &trace->watch);
	case OPTION_RERUN:
		parser->options->reruns = DEFAULT_RERUNS;
		return !optarg || option_number(parser, optarg, &parser->options->reruns);
	case OPTION_STACK:
		trace->stack = true;
		return true;
	case OPTION_KEY:
		vec_push(parser->arena, &trace->keys, optarg);
		return true;
	case OPTION_FORMAT:
		return take_layout(parser);
	case 'o':
		if (parser->options->output)
			return fail(parser->error, ERROR_USAGE, "-o may be given once");
		parser->options->output = text_is(optarg, "-") ? NULL : optarg;
		return true;
	default:
		return take_tally_option(parser, option);
	}
}

bool trace_option_errno(struct option_parser *parser, const char *text)
{
	char *name = arena_strdup(parser->arena, text_trimmed(parser->arena, text));
	uint64_t error;

	name += *name == '-';
	for (char *c = name; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (!parse_number(name, 10, &error))
		error = errno_named(name);
	parser->options->error = (int)error;
	return (error && error <= MAX_ERRNO) || fail(parser->error, ERROR_USAGE,
						     "--why takes an error such as EINVAL or 22, "
						     "not '%s'; put -- before the program",
						     text);
}

/* --step and --why are traces that have their own way to choose and print hits. */
static bool check_explaining(const struct option_parser *parser)
{
	const struct options *options = parser->options;
	const struct trace_options *trace = &options->trace;
	bool why = options->command == COMMAND_WHY;

	if (options->reruns && !(why && options->extent.command))
		return fail(parser->error, ERROR_USAGE, "--rerun goes with --why and a program");
	if (!why && options->command != COMMAND_STEP)
		return true;
	if (trace->tally.wanted || trace->stack || options->layout || trace->keys.count)
		return fail(parser->error, ERROR_USAGE,
			    "--%s has no tally, --stack, --key or --format; those go with --trace",
			    why ? "why" : "step");
	if (!why && options->question.missing != MISSING_FILL)
		return fail(parser->error, ERROR_USAGE,
			    "--step shows what each line has, so it takes no --missing");
	if (why && (trace->where || options->extent.count || options->dry_run ||
		    options->subjects.count > 1))
		return fail(parser->error, ERROR_USAGE,
			    "--why takes no --where, --count or -n, and one --from at most");
	return !why || options->extent.command || options->extent.pids.count ||
	       fail(parser->error, ERROR_USAGE, "--why needs -- PROGRAM, or --pid");
}

/* A watch is a trace whose one definition, if any, is no span. */
static bool check_watch(const struct option_parser *parser)
{
	struct options *options = parser->options;
	struct subject *from = options->subjects.at;

	if (options->command != COMMAND_ADD || options->deletions.count ||
	    options->subjects.count > 1 || (from && from->span != SPAN_FROM))
		return fail(parser->error, ERROR_USAGE,
			    "--watch takes no other command or definition, but for one --from");
	if (from)
		from->span = SPAN_NONE;
	return true;
}

static bool check_spans(const struct option_parser *parser)
{
	const struct options *options = parser->options;
	bool has[SPAN_TO + 1] = { false };

	vec_each (subject, &options->subjects)
		has[subject->span] = true;
	if (has[SPAN_FROM] != has[SPAN_TO] || (has[SPAN_FROM] && options->command != COMMAND_TRACE))
		return fail(parser->error, ERROR_USAGE,
			    "--from and --to go together, and with --trace");
	return options->trace.keys.count <= 2U * has[SPAN_FROM] ||
	       fail(parser->error, ERROR_USAGE,
		    "--key goes with --from and --to: once for both, or once for each");
}

static bool check_tally(const struct option_parser *parser)
{
	struct options *options = parser->options;
	struct tally_options *tally = &options->trace.tally;

	if (options->layout && options->json)
		return fail(parser->error, ERROR_USAGE, "--format and --json cannot be combined");
	if (options->layout == LAYOUT_PERFETTO && tally->wanted)
		return fail(parser->error, ERROR_USAGE,
			    "--format perfetto shows each hit, and no tally");
	if (options->layout == LAYOUT_FOLDED && tally->histogram)
		return fail(parser->error, ERROR_USAGE,
			    "--format folded has no histograms; use --sum");
	tally->without_lines = options->layout == LAYOUT_FOLDED;
	tally->wanted |= tally->without_lines;
	if (tally->wanted && (options->trace.stack || tally->without_lines))
		vec_push(parser->arena, &tally->by, "$callers");
	if (!tally->max_keys)
		tally->max_keys = DEFAULT_MAX_KEYS;

	/* Only we can stop counting at an exact number. */
	tally->of_records = options->extent.count;
	return true;
}

bool trace_options_check(const struct option_parser *parser)
{
	struct options *options = parser->options;
	bool explains = options->command == COMMAND_STEP || options->command == COMMAND_WHY;

	if (options->trace.watch && !check_watch(parser))
		return false;
	options->question.live = options->command == COMMAND_ADD || explains;
	if (options->question.backend && options->command == COMMAND_ADD &&
	    !options->deletions.count)
		options->command = COMMAND_TRACE;
	else if (options->question.backend && options->command != COMMAND_VARS && !explains)
		return fail(parser->error, ERROR_USAGE,
			    "--trace goes with definitions to add, or with --vars");
	if (options->trace.engine && !options->question.backend)
		return fail(parser->error, ERROR_USAGE, "--engine goes with --trace");
	if (!check_explaining(parser) || (!explains && !check_spans(parser)))
		return false;
	if (options->trace.max_memory && !options->question.live)
		return fail(parser->error, ERROR_USAGE,
			    "--max-memory goes with a trace, or with events to add");
	if (options->command == COMMAND_PRINT)
		options->question.backend = BACKEND_BPF;
	if (options->command != COMMAND_TRACE && !explains)
		return (!parser->trace_name && !options->extent.command) ||
		       fail(parser->error, ERROR_USAGE, "--%s goes with --trace and a definition",
			    parser->trace_name ? parser->trace_name : " PROGRAM");
	if (options->extent.command && options->extent.pids.count)
		return fail(parser->error, ERROR_USAGE, "give --pid or a program, not both");

	if (options->trace.cgroup && options->trace.engine == ENGINE_TRACEFS)
		return fail(parser->error, ERROR_USAGE,
			    "--cgroup needs the BPF engine; leave out --engine");
	if (options->trace.cgroup)
		options->trace.engine = ENGINE_BPF;
	options->extent.finds_first = explains;
	options->trace.starts_program = options->extent.command;
	options->trace.selects_tasks = options->extent.command || options->extent.pids.count;
	options->trace.dry_run = options->dry_run;
	if (options->dry_run && options->json)
		return fail(parser->error, ERROR_USAGE, "--trace -n has no --json");
	if (options->dry_run && options->output)
		return fail(parser->error, ERROR_USAGE,
			    "-o takes the hits, and -n has none; redirect its plan with >FILE");
	return check_tally(parser);
}

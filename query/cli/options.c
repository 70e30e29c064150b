#include "query/cli/options.h"

#include <getopt.h>

#include "schema/base/text.h"

enum { DEFAULT_MAX_PROBES = 128 };

enum {
	OPTION_ADDR = 256,
	OPTION_ADD_FROM,
	OPTION_BATCH,
	OPTION_CHECK,
	OPTION_COMPLETE,
	OPTION_JSON,
	OPTION_PRINT,
	OPTION_SQL,
	OPTION_TYPE,
	OPTION_INFO,
	OPTION_VERSION,
	OPTION_FILTER,
	OPTION_EXTERNS,
	OPTION_RANGE,
	OPTION_NO_INLINES,
	OPTION_MAX_PROBES,
	OPTION_MISSING,
	OPTION_LIVE,
	OPTION_CACHE,
	OPTION_IGNORED,
	OPTION_ENGINE,
	OPTION_TRACE,
	/* Those of --trace: */
	OPTION_BUFFER,
	OPTION_CGROUP,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_MAX_ACTIVE,
	OPTION_PID,
	OPTION_STACK,
	OPTION_WHERE,
};

static const struct option known[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "add-from", required_argument, NULL, OPTION_ADD_FROM },
	{ "addr", required_argument, NULL, OPTION_ADDR },
	{ "batch", required_argument, NULL, OPTION_BATCH },
	{ "buffer", required_argument, NULL, OPTION_BUFFER },
	{ "cache", no_argument, NULL, OPTION_CACHE },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "complete", required_argument, NULL, OPTION_COMPLETE },
	{ "count", required_argument, NULL, OPTION_COUNT },
	{ "definition", required_argument, NULL, 'D' },
	{ "del", required_argument, NULL, 'd' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "engine", required_argument, NULL, OPTION_ENGINE },
	{ "exec", required_argument, NULL, 'x' },
	{ "externs", no_argument, NULL, OPTION_EXTERNS },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "force", no_argument, NULL, 'f' },
	{ "funcs", optional_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	{ "index", required_argument, NULL, 'i' },
	{ "info", no_argument, NULL, OPTION_INFO },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "line", required_argument, NULL, 'L' },
	{ "list", optional_argument, NULL, 'l' },
	{ "live", no_argument, NULL, OPTION_LIVE },
	{ "max-active", required_argument, NULL, OPTION_MAX_ACTIVE },
	{ "max-probes", required_argument, NULL, OPTION_MAX_PROBES },
	{ "missing", required_argument, NULL, OPTION_MISSING },
	{ "module", required_argument, NULL, 'm' },
	{ "no-demangle", no_argument, NULL, OPTION_IGNORED },
	{ "no-demangle-kernel", no_argument, NULL, OPTION_IGNORED },
	{ "no-inlines", no_argument, NULL, OPTION_NO_INLINES },
	{ "pid", required_argument, NULL, OPTION_PID },
	{ "print", required_argument, NULL, OPTION_PRINT },
	{ "probe", required_argument, NULL, 'P' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "range", no_argument, NULL, OPTION_RANGE },
	{ "source", required_argument, NULL, 's' },
	{ "sql", required_argument, NULL, OPTION_SQL },
	{ "stack", no_argument, NULL, OPTION_STACK },
	{ "trace", no_argument, NULL, OPTION_TRACE },
	{ "type", required_argument, NULL, OPTION_TYPE },
	{ "vars", required_argument, NULL, 'V' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "where", required_argument, NULL, OPTION_WHERE },
	{ 0 },
};

struct parser {
	struct options *options;
	struct arena *arena;
	struct error *error;
	char **argv;
	bool subject_owed;  /* by a command that another option followed */
	int command_option; /* the one that chose the command */
	int trace_option;   /* one of those that need --trace, or 0 */
};

static const char *option_name(int option)
{
	const struct option *entry = known;

	while (entry->name && entry->val != option)
		entry++;
	return entry->name;
}

static bool take_command(struct parser *parser, int option, enum command command)
{
	struct options *options = parser->options;

	if (options->command && options->command != command)
		return fail(parser->error, ERROR_USAGE, "--%s and --%s cannot be combined",
			    option_name(parser->command_option), option_name(option));
	options->command = command;
	parser->command_option = option;

	/* In -V --trace POINT, the point is a loose word further on. */
	if (optarg && optarg == parser->argv[optind - 1] && *optarg == '-' && optarg[1] &&
	    (option == 'a' || option == 'D' || option == 'V' || option == 'L' ||
	     option == OPTION_ADDR)) {
		parser->subject_owed = true;
		optind--;
	} else if (optarg)
		vec_push(parser->arena, &options->subjects,
			 (struct subject){ .text = optarg,
					   .first_syntax = option == 'P',
					   .is_path = option == OPTION_ADD_FROM });
	return true;
}

static enum command command_of(int option)
{
	static const struct {
		int option;
		enum command command;
	} commands[] = {
		{ 'a', COMMAND_ADD },
		{ 'P', COMMAND_ADD },
		{ OPTION_ADD_FROM, COMMAND_ADD },
		{ 'D', COMMAND_DEFINITION },
		{ OPTION_PRINT, COMMAND_PRINT },
		{ OPTION_SQL, COMMAND_SQL },
		{ OPTION_COMPLETE, COMMAND_COMPLETE },
		{ OPTION_BATCH, COMMAND_BATCH },
		{ 'l', COMMAND_LIST },
		{ 'V', COMMAND_VARS },
		{ 'L', COMMAND_LINES },
		{ 'F', COMMAND_FUNCS },
		{ OPTION_TYPE, COMMAND_TYPE },
		{ OPTION_ADDR, COMMAND_ADDR },
		{ OPTION_INFO, COMMAND_INFO },
		{ OPTION_CHECK, COMMAND_CHECK },
	};

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].option == option)
			return commands[i].command;
	return COMMAND_NONE;
}

static bool take_number(struct parser *parser, int option, const char *text, uint64_t *number)
{
	return (parse_number(text, 10, number) && *number && *number <= INT32_MAX) ||
	       fail(parser->error, ERROR_USAGE, "--%s takes a positive number, not '%s'",
		    option_name(option), text);
}

static bool take_pids(struct parser *parser)
{
	uint64_t pid;

	for (char *rest = arena_strdup(parser->arena, optarg), *word;
	     (word = strsep(&rest, ", "));) {
		if (!*word && rest)
			continue;
		if (!take_number(parser, OPTION_PID, word, &pid))
			return false;
		vec_push(parser->arena, &parser->options->extent.pids, pid);
	}
	return true;
}

static bool take_duration(struct parser *parser)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (!(seconds >= 1e-6 && seconds < 1e9) || (*end && !text_is(end, "s")))
		return fail(parser->error, ERROR_USAGE,
			    "--duration takes seconds, such as 10 or 0.5, not '%s'", optarg);
	parser->options->extent.nanoseconds = (uint64_t)(seconds * 1e9);
	return true;
}

static bool take_trace_setting(struct parser *parser, int option)
{
	struct trace_options *trace = &parser->options->trace;

	parser->trace_option = option;
	switch (option) {
	case OPTION_BUFFER:
		return take_number(parser, option, optarg, &trace->buffer_kb);
	case OPTION_CGROUP:
		trace->cgroup = optarg;
		return true;
	case OPTION_COUNT:
		return take_number(parser, option, optarg, &parser->options->extent.count);
	case OPTION_DURATION:
		return take_duration(parser);
	case OPTION_MAX_ACTIVE:
		return take_number(parser, option, optarg, &trace->max_active) &&
		       (trace->max_active <= MAX_ACTIVE ||
			fail(parser->error, ERROR_USAGE,
			     "the kernel takes a --max-active of up to %d", MAX_ACTIVE));
	case OPTION_PID:
		return take_pids(parser);
	case OPTION_WHERE:
		trace->where = trace->where ? arena_printf(parser->arena, "(%s) && (%s)",
							   trace->where, optarg)
					    : optarg;
		return true;
	default:
		trace->stack = true;
		return true;
	}
}

static bool take_setting(struct parser *parser, int option)
{
	struct options *options = parser->options;
	uint64_t number;

	switch (option) {
	case 'i':
		vec_push(parser->arena, &options->indexes, optarg);
		break;
	case 'd':
		vec_push(parser->arena, &options->deletions, optarg);
		break;
	case 'm':
		options->question.module = optarg;
		break;
	case 's':
		options->question.source_dir = optarg;
		break;
	case OPTION_FILTER:
		options->filter = optarg;
		break;
	case OPTION_MAX_PROBES:
		if (!take_number(parser, option, optarg, &number))
			return false;
		options->question.max_probes = (uint32_t)number;
		break;
	case OPTION_MISSING:
		options->question.missing = text_is(optarg, "skip")    ? MISSING_SKIP
					    : text_is(optarg, "error") ? MISSING_ERROR
								       : MISSING_FILL;
		if (options->question.missing == MISSING_FILL && !text_is(optarg, "fill"))
			return fail(parser->error, ERROR_USAGE,
				    "--missing takes fill, skip or error, not '%s'", optarg);
		break;
	case OPTION_ENGINE:
		options->trace.engine = text_is(optarg, "bpf")	     ? ENGINE_BPF
					: text_is(optarg, "tracefs") ? ENGINE_TRACEFS
								     : ENGINE_ANY;
		return options->trace.engine ||
		       fail(parser->error, ERROR_USAGE, "--engine takes bpf or tracefs, not '%s'",
			    optarg);
	case 'x':
		return fail(parser->error, ERROR_UNSUPPORTED,
			    "-x probes user programs, and probedex probes only the kernel; use "
			    "perf probe");
	case OPTION_CACHE:
		return fail(parser->error, ERROR_UNSUPPORTED,
			    "there is no --cache, as the index answers at once; leave it out");
	case 'k':
		options->vmlinux = optarg;
		break;
	default:
		options->json |= option == OPTION_JSON;
		if (option == OPTION_TRACE)
			options->question.backend = BACKEND_TRACEFS;
		options->force |= option == 'f';
		options->dry_run |= option == 'n';
		options->quiet |= option == 'q';
		options->verbose |= option == 'v';
		options->externs |= option == OPTION_EXTERNS;
		options->ranges |= option == OPTION_RANGE;
		options->live |= option == OPTION_LIVE;
		options->question.no_inlines |= option == OPTION_NO_INLINES;
	}
	return true;
}

/* Loose words are one definition, as with perf probe, or the filter of -F or -l. */
static bool take_words(struct parser *parser, const string_vec *words)
{
	struct options *options = parser->options;

	/* As in --type struct sock. */
	if (options->command == COMMAND_TYPE) {
		struct subject *last = vec_last(&options->subjects);

		last->text = arena_printf(parser->arena, "%s %s", last->text,
					  strings_join(parser->arena, words, " ", words->count));
		return true;
	}
	if (!options->command)
		options->command = COMMAND_ADD;
	else if (!parser->subject_owed &&
		 (options->subjects.count ||
		  (options->command != COMMAND_FUNCS && options->command != COMMAND_LIST)))
		return fail(parser->error, ERROR_USAGE,
			    "'%s' is left over; put a definition and its arguments in one pair of "
			    "quotes",
			    words->at[0]);
	vec_push(parser->arena, &options->subjects,
		 (struct subject){ .text = strings_join(parser->arena, words, " ", words->count) });
	return true;
}

static bool check_combination(struct options *options, struct error *error)
{
	enum command command = options->command;

	if (options->deletions.count && command && command != COMMAND_ADD)
		return fail(error, ERROR_USAGE, "--del combines only with --add");
	if (options->deletions.count && !command)
		options->command = COMMAND_DELETE;
	if (!options->command)
		return fail(error, ERROR_USAGE, "give a definition or a command");
	if ((options->externs || options->ranges) && command != COMMAND_VARS)
		return fail(error, ERROR_USAGE, "--externs and --range go with --vars");
	if (options->live && command != COMMAND_ADDR)
		return fail(error, ERROR_USAGE, "--live goes with --addr");
	if (options->filter && command != COMMAND_VARS && command != COMMAND_FUNCS &&
	    command != COMMAND_LIST)
		return fail(error, ERROR_USAGE, "--filter goes with --funcs, --vars or --list");
	return !(options->quiet && options->verbose) ||
	       fail(error, ERROR_USAGE, "--quiet and --verbose cannot be combined");
}

static bool check_tracing(const struct parser *parser)
{
	struct options *options = parser->options;

	options->question.live = options->command == COMMAND_ADD;
	if (options->question.backend && options->command == COMMAND_ADD &&
	    !options->deletions.count)
		options->command = COMMAND_TRACE;
	else if (options->question.backend && options->command != COMMAND_VARS)
		return fail(parser->error, ERROR_USAGE,
			    "--trace goes with definitions to add, or with --vars");
	if (options->trace.engine && !options->question.backend)
		return fail(parser->error, ERROR_USAGE, "--engine goes with --trace");
	if (options->command == COMMAND_PRINT)
		options->question.backend = BACKEND_BPF;
	if (options->command != COMMAND_TRACE)
		return (!parser->trace_option && !options->extent.command) ||
		       fail(parser->error, ERROR_USAGE, "--%s goes with --trace and a definition",
			    parser->trace_option ? option_name(parser->trace_option) : " PROGRAM");
	if (options->extent.command && options->extent.pids.count)
		return fail(parser->error, ERROR_USAGE, "give --pid or a program, not both");

	if (options->trace.cgroup && options->trace.engine == ENGINE_TRACEFS)
		return fail(parser->error, ERROR_USAGE,
			    "--cgroup needs the BPF engine; leave out --engine");
	if (options->trace.cgroup)
		options->trace.engine = ENGINE_BPF;
	options->trace.starts_program = options->extent.command;
	options->trace.selects_tasks = options->extent.command || options->extent.pids.count;
	options->trace.dry_run = options->dry_run;
	return !(options->dry_run && options->json) ||
	       fail(parser->error, ERROR_USAGE, "--trace -n has no --json");
}

bool options_parse(int argc, char **argv, struct arena *arena, struct options *options,
		   struct error *error)
{
	struct parser parser = { .options = options, .arena = arena, .error = error, .argv = argv };

	*options = (struct options){ .argv = arena_copy(arena, argv,
							(size_t)(argc + 1) * sizeof(*argv)),
				     .question.max_probes = DEFAULT_MAX_PROBES };

	/* An error in an earlier option is wanted as JSON too. */
	int dashes = 1;

	for (; dashes < argc && !text_is(argv[dashes], "--"); dashes++)
		options->json |= text_is(argv[dashes], "--json");
	for (int option; (option = getopt_long(dashes, argv, ":a:d:D:fF::hi:k:l::L:m:nP:qs:vV:x:",
					       known, NULL)) != -1;) {
		if (option == 'h' || option == OPTION_VERSION) {
			options->command = option == 'h' ? COMMAND_HELP : COMMAND_VERSION;
			return true;
		}
		if (option == ':')
			return fail(error, ERROR_USAGE, "%s needs a value", argv[optind - 1]);
		if (option == '?')
			return fail(error, ERROR_USAGE, "unknown option %s",
				    optopt && optopt < 256 ? (char[]){ '-', (char)optopt, 0 }
							   : argv[optind - 1]);
		if (!(command_of(option)      ? take_command(&parser, option, command_of(option))
		      : option > OPTION_TRACE ? take_trace_setting(&parser, option)
					      : take_setting(&parser, option)))
			return false;
	}

	string_vec words = { 0 };

	if (options->question.backend && dashes + 1 < argc)
		options->extent.command = argv + dashes + 1;
	for (int i = optind; i < (options->extent.command ? dashes : argc); i++)
		if (i != dashes)
			vec_push(arena, &words, argv[i]);
	if (parser.subject_owed && !words.count)
		return fail(error, ERROR_USAGE, "--%s needs a value",
			    option_name(parser.command_option));
	return (!words.count || take_words(&parser, &words)) && check_combination(options, error) &&
	       check_tracing(&parser);
}

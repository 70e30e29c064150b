#include "query/cli/options.h"

#include "query/cli/options_trace.h"
#include "schema/base/long_options.h"
#include "schema/base/text.h"

#define LETTERS ":a:d:D:fF::hi:k:l::L:m:no:P:qs:vV:x:"

static const struct option known[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "add-from", required_argument, NULL, OPTION_ADD_FROM },
	{ "addr", required_argument, NULL, OPTION_ADDR },
	{ "batch", required_argument, NULL, OPTION_BATCH },
	{ "buffer", required_argument, NULL, OPTION_BUFFER },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "cache", no_argument, NULL, OPTION_CACHE },
	{ "callees", required_argument, NULL, OPTION_CALLEES },
	{ "callers", required_argument, NULL, OPTION_CALLERS },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "complete", required_argument, NULL, OPTION_COMPLETE },
	{ "count", required_argument, NULL, OPTION_COUNT },
	{ "decode", optional_argument, NULL, OPTION_DECODE },
	{ "definition", required_argument, NULL, 'D' },
	{ "del", required_argument, NULL, 'd' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "engine", required_argument, NULL, OPTION_ENGINE },
	{ "exec", required_argument, NULL, 'x' },
	{ "externs", no_argument, NULL, OPTION_EXTERNS },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "force", no_argument, NULL, 'f' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "funcs", optional_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	{ "hist", required_argument, NULL, OPTION_HIST },
	{ "index", required_argument, NULL, 'i' },
	{ "info", no_argument, NULL, OPTION_INFO },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "key", required_argument, NULL, OPTION_KEY },
	{ "line", required_argument, NULL, 'L' },
	{ "list", optional_argument, NULL, 'l' },
	{ "live", no_argument, NULL, OPTION_LIVE },
	{ "max-active", required_argument, NULL, OPTION_MAX_ACTIVE },
	{ "max-memory", required_argument, NULL, OPTION_MAX_MEMORY },
	{ "max-keys", required_argument, NULL, OPTION_MAX_KEYS },
	{ "max-probes", required_argument, NULL, OPTION_MAX_PROBES },
	{ "missing", required_argument, NULL, OPTION_MISSING },
	{ "module", required_argument, NULL, 'm' },
	{ "no-demangle", no_argument, NULL, OPTION_IGNORED },
	{ "no-demangle-kernel", no_argument, NULL, OPTION_IGNORED },
	{ "no-inlines", no_argument, NULL, OPTION_NO_INLINES },
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, OPTION_PID },
	{ "print", required_argument, NULL, OPTION_PRINT },
	{ "probe", required_argument, NULL, 'P' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "range", no_argument, NULL, OPTION_RANGE },
	{ "rerun", optional_argument, NULL, OPTION_RERUN },
	{ "return", no_argument, NULL, OPTION_RETURN },
	{ "source", required_argument, NULL, 's' },
	{ "sql", required_argument, NULL, OPTION_SQL },
	{ "stack", no_argument, NULL, OPTION_STACK },
	{ "step", required_argument, NULL, OPTION_STEP },
	{ "sum", required_argument, NULL, OPTION_SUM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "trace", no_argument, NULL, OPTION_TRACE },
	{ "type", required_argument, NULL, OPTION_TYPE },
	{ "vars", required_argument, NULL, 'V' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "watch", required_argument, NULL, OPTION_WATCH },
	{ "where", required_argument, NULL, OPTION_WHERE },
	{ "why", optional_argument, NULL, OPTION_WHY },
	{ 0 },
};

static const char *name_of(int option)
{
	const struct option *entry = known;

	while (entry->name && entry->val != option)
		entry++;
	return entry->name;
}

static bool take_command(struct option_parser *parser, int option, enum command command)
{
	struct options *options = parser->options;

	/* --from also names the function that --why starts from. */
	if (option == OPTION_FROM && options->command == COMMAND_WHY)
		command = COMMAND_WHY;
	if (option == OPTION_WHY && options->subjects.count == 1 &&
	    options->subjects.at->span == SPAN_FROM)
		options->command = COMMAND_WHY;
	if (options->command && options->command != command)
		return fail(parser->error, ERROR_USAGE, "--%s and --%s cannot be combined",
			    parser->command_name, parser->name);
	options->command = command;
	parser->command_name = parser->name;

	if (command == COMMAND_STEP || command == COMMAND_WHY)
		options->question.backend = BACKEND_TRACEFS;
	if (option == OPTION_WHY)
		return !optarg || trace_option_errno(parser, optarg);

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
					   .is_path = option == OPTION_ADD_FROM,
					   .span = option == OPTION_FROM ? SPAN_FROM
						   : option == OPTION_TO ? SPAN_TO
									 : SPAN_NONE });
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
		{ OPTION_FROM, COMMAND_ADD },
		{ OPTION_TO, COMMAND_ADD },
		{ 'D', COMMAND_DEFINITION },
		{ OPTION_PRINT, COMMAND_PRINT },
		{ OPTION_STEP, COMMAND_STEP },
		{ OPTION_WHY, COMMAND_WHY },
		{ OPTION_SQL, COMMAND_SQL },
		{ OPTION_COMPLETE, COMMAND_COMPLETE },
		{ OPTION_BATCH, COMMAND_BATCH },
		{ 'l', COMMAND_LIST },
		{ 'V', COMMAND_VARS },
		{ 'L', COMMAND_LINES },
		{ 'F', COMMAND_FUNCS },
		{ OPTION_TYPE, COMMAND_TYPE },
		{ OPTION_CALLERS, COMMAND_CALLERS },
		{ OPTION_CALLEES, COMMAND_CALLEES },
		{ OPTION_ADDR, COMMAND_ADDR },
		{ OPTION_DECODE, COMMAND_DECODE },
		{ OPTION_INFO, COMMAND_INFO },
		{ OPTION_CHECK, COMMAND_CHECK },
	};

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].option == option)
			return commands[i].command;
	return COMMAND_NONE;
}

/* A setting holds for the whole command line, so a second value would replace the first unseen. */
static bool take_sole_value(struct option_parser *parser, const char **value)
{
	if (*value && !text_is(*value, optarg))
		return fail(parser->error, ERROR_USAGE,
			    "--%s is given as both '%s' and '%s'; give it once", parser->name,
			    *value, optarg);
	*value = optarg;
	return true;
}

static bool take_setting(struct option_parser *parser, int option)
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
		return take_sole_value(parser, &options->question.module);
	case 's':
		return take_sole_value(parser, &options->question.source_dir);
	case OPTION_FILTER:
		return take_sole_value(parser, &options->filter);
	case OPTION_MAX_PROBES:
		if (!option_number(parser, optarg, &number))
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
		return take_sole_value(parser, &options->vmlinux);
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
		options->returns |= option == OPTION_RETURN;
		options->live |= option == OPTION_LIVE;
		options->question.no_inlines |= option == OPTION_NO_INLINES;
	}
	return true;
}

/* Loose words are one definition, as with perf probe, or the filter of -F or -l. */
static bool take_words(struct option_parser *parser, const string_vec *words)
{
	struct options *options = parser->options;

	/* As in --type struct sock. */
	if (options->command == COMMAND_TYPE) {
		struct subject *last = vec_last(&options->subjects);

		last->text = arena_printf(parser->arena, "%s %s", last->text,
					  strings_join(parser->arena, words, " ", words->count));
		return true;
	}
	if (options->command == COMMAND_WHY && !options->error && words->count == 1)
		return trace_option_errno(parser, words->at[0]);
	if (options->command == COMMAND_WHY)
		return fail(parser->error, ERROR_USAGE,
			    "'%s' is left over; put -- before the program",
			    words->at[!options->error]);
	if (options->command == COMMAND_DECODE && options->subjects.count + words->count > 1)
		return fail(parser->error, ERROR_USAGE,
			    "--decode takes one file; join several with cat");
	if (!options->command)
		options->command = COMMAND_ADD;
	else if (!parser->subject_owed &&
		 (options->subjects.count ||
		  (options->command != COMMAND_FUNCS && options->command != COMMAND_LIST &&
		   options->command != COMMAND_DECODE)))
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
	if (!options->command && options->trace.watch)
		options->command = COMMAND_ADD;
	if (!options->command)
		return fail(error, ERROR_USAGE, "give a definition or a command");
	if ((options->externs || options->ranges) && command != COMMAND_VARS)
		return fail(error, ERROR_USAGE, "--externs and --range go with --vars");
	if (options->live && command != COMMAND_ADDR)
		return fail(error, ERROR_USAGE, "--live goes with --addr");
	if (options->returns && command != COMMAND_ADDR)
		return fail(error, ERROR_USAGE, "--return goes with --addr");
	if (options->filter && command != COMMAND_VARS && command != COMMAND_FUNCS &&
	    command != COMMAND_LIST)
		return fail(error, ERROR_USAGE, "--filter goes with --funcs, --vars or --list");
	return !(options->quiet && options->verbose) ||
	       fail(error, ERROR_USAGE, "--quiet and --verbose cannot be combined");
}

/* These commands would pass over any subject after their first. */
static bool check_subjects(const struct option_parser *parser)
{
	const struct options *options = parser->options;

	if (options->subjects.count <= 1)
		return true;
	switch (options->command) {
	case COMMAND_FUNCS:
	case COMMAND_LIST:
		return fail(parser->error, ERROR_USAGE,
			    "--%s takes one filter; join several with |, as in 'a*|b*'",
			    parser->command_name);
	case COMMAND_COMPLETE:
	case COMMAND_DECODE:
		return fail(parser->error, ERROR_USAGE, "--%s may be given once",
			    parser->command_name);
	default:
		return true;
	}
}

static bool is_negated_error(const char *word)
{
	return *word == '-' && strspn(word + 1, "E123456789") > 0;
}

bool options_parse(int argc, char **argv, struct arena *arena, struct options *options,
		   struct error *error)
{
	struct option_parser parser = {
		.options = options, .arena = arena, .error = error, .argv = argv
	};

	*options = (struct options){ .argv = arena_copy(arena, argv,
							(size_t)(argc + 1) * sizeof(*argv)),
				     .question.max_probes = DEFAULT_MAX_PROBES };

	/* An error in an earlier option is wanted as JSON too. */
	int dashes = 1;

	for (; dashes < argc && !text_is(argv[dashes], "--"); dashes++) {
		options->json |= text_is(argv[dashes], "--json");

		/* A trace shows an error as -EINVAL, which getopt would take for options. */
		if (text_is(argv[dashes - 1], "--why") && is_negated_error(argv[dashes]))
			argv[dashes]++;
	}
	for (int option;
	     (option = options_next(dashes, argv, LETTERS, known, arena, error)) != OPTIONS_END;) {
		if (option == OPTIONS_FAILED)
			return false;
		if (option == 'h' || option == OPTION_VERSION) {
			options->command = option == 'h' ? COMMAND_HELP : COMMAND_VERSION;
			return true;
		}
		parser.name = name_of(option);
		if (!(command_of(option) ? take_command(&parser, option, command_of(option))
		      : option > OPTION_TRACE || option == 'o' ? trace_option_take(&parser, option)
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
		return fail(error, ERROR_USAGE, "--%s needs a value", parser.command_name);
	return (!words.count || take_words(&parser, &words)) && check_subjects(&parser) &&
	       check_combination(options, error) && trace_options_check(&parser);
}

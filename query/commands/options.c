#include "query/commands/options.h"

#include <getopt.h>

#include "schema/base/text.h"

enum { DEFAULT_MAX_PROBES = 128 };

const char options_help[] =
	"Usage: probedex [OPTION...] [-a] DEF\n"
	"       probedex [OPTION...] COMMAND\n"
	"\n"
	"Probes the kernel by function, line and variable, from an index of its DWARF.\n"
	"\n"
	"Commands:\n"
	"  -a, --add DEF         add a probe; may be repeated\n"
	"      --add-from FILE   add the definitions in FILE, one a line; all or none\n"
	"  -D, --definition DEF  print the lines that -a would write\n"
	"      --batch FILE      -D for each line of FILE; - is standard input\n"
	"  -P, --probe DEF       add, in the syntax 'p|r:[GROUP/]NAME POINT [ARG...]'\n"
	"  -d, --del PATTERN     delete events; [GROUP:]EVENT, with globs\n"
	"  -l, --list [PATTERN]  list the kernel's kprobe events\n"
	"  -V, --vars POINT      list the variables that can be fetched\n"
	"  -L, --line RANGE      list source lines; FUNC[:N[-M|+COUNT]] or FILE[:N...]\n"
	"  -F, --funcs [FILTER]  list functions\n"
	"      --addr ADDRESS    show an address's symbol, file, line and inline chain;\n"
	"                        hexadecimal, as is the offset of SYMBOL+OFFSET here\n"
	"      --sql SELECT      query the tables subprograms, inline_instances, lines,\n"
	"                        variables and variable_locations\n"
	"      --complete WHAT   list names for a shell; function=PREFIX or module=PREFIX\n"
	"      --info            show what an index is of, and where its bytes go\n"
	"      --check           verify all of an index\n"
	"  -h, --help            show this text\n"
	"      --version         show the version\n"
	"\n"
	"Options:\n"
	"  -i, --index INDEX     the index (default: the running kernel's); may be\n"
	"                        repeated, for more modules\n"
	"  -k, --vmlinux FILE    use this kernel's index, and build it if there is none\n"
	"  -m, --module NAME     look in this module; a name or a path\n"
	"  -s, --source DIR      the kernel's source, for -L and patterns\n"
	"  -f, --force           number an event whose name is taken\n"
	"  -n, --dry-run         change nothing\n"
	"  -q, --quiet           print only results and errors\n"
	"  -v, --verbose         also say what was left out, and why\n"
	"      --json            print one JSON object a line\n"
	"      --filter FILTER   for -F, -V and -l: globs with !, &, | and parentheses\n"
	"      --externs         -V also lists the file's globals\n"
	"      --range           -V also shows where each can be fetched\n"
	"      --no-inlines      leave out inlined copies\n"
	"      --max-probes N    allow N sites for a definition (default 128)\n"
	"      --missing WHAT    fill (default), skip or error at a site that lacks a value\n"
	"      --live            --addr takes an address of the running kernel\n"
	"\n"
	"DEF    [[GROUP:]EVENT=]POINT [[NAME=]ARG[:TYPE][@user]...]\n"
	"POINT  FUNC[@FILE][:LINE|+OFFSET|%return|;PATTERN], FILE:LINE or FILE;PATTERN\n"
	"ARG    var, a->b.c[2], *p, ((struct x *)p)->m, $params, $vars, $retval,\n"
	"       or the kernel's own %di, @symbol, +8(%si), $arg1, $stack, $comm\n"
	"TYPE   s, u, x, s8 to x64, string, ustring, symbol, symstr, char; TYPE[N]\n"
	"\n"
	"Exit status: 0 done; 1 not found or refused; 2 usage; 3 index missing, damaged\n"
	"or of another kernel; 4 the kernel refused.\n";

enum {
	OPTION_ADDR = 256,
	OPTION_ADD_FROM,
	OPTION_BATCH,
	OPTION_CHECK,
	OPTION_COMPLETE,
	OPTION_JSON,
	OPTION_SQL,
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
};

static const struct option known[] = {
	{ "add", required_argument, NULL, 'a' },
	{ "add-from", required_argument, NULL, OPTION_ADD_FROM },
	{ "addr", required_argument, NULL, OPTION_ADDR },
	{ "batch", required_argument, NULL, OPTION_BATCH },
	{ "cache", no_argument, NULL, OPTION_CACHE },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "complete", required_argument, NULL, OPTION_COMPLETE },
	{ "definition", required_argument, NULL, 'D' },
	{ "del", required_argument, NULL, 'd' },
	{ "dry-run", no_argument, NULL, 'n' },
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
	{ "max-probes", required_argument, NULL, OPTION_MAX_PROBES },
	{ "missing", required_argument, NULL, OPTION_MISSING },
	{ "module", required_argument, NULL, 'm' },
	{ "no-demangle", no_argument, NULL, OPTION_IGNORED },
	{ "no-demangle-kernel", no_argument, NULL, OPTION_IGNORED },
	{ "no-inlines", no_argument, NULL, OPTION_NO_INLINES },
	{ "probe", required_argument, NULL, 'P' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "range", no_argument, NULL, OPTION_RANGE },
	{ "source", required_argument, NULL, 's' },
	{ "sql", required_argument, NULL, OPTION_SQL },
	{ "vars", required_argument, NULL, 'V' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ 0 },
};

struct parser {
	struct options *options;
	struct arena *arena;
	struct error *error;
	int command_option; /* the one that chose the command */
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
	if (optarg)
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
		{ OPTION_SQL, COMMAND_SQL },
		{ OPTION_COMPLETE, COMMAND_COMPLETE },
		{ OPTION_BATCH, COMMAND_BATCH },
		{ 'l', COMMAND_LIST },
		{ 'V', COMMAND_VARS },
		{ 'L', COMMAND_LINES },
		{ 'F', COMMAND_FUNCS },
		{ OPTION_ADDR, COMMAND_ADDR },
		{ OPTION_INFO, COMMAND_INFO },
		{ OPTION_CHECK, COMMAND_CHECK },
	};

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].option == option)
			return commands[i].command;
	return COMMAND_NONE;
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
		options->query.module = optarg;
		break;
	case 's':
		options->query.source_dir = optarg;
		break;
	case OPTION_FILTER:
		options->filter = optarg;
		break;
	case OPTION_MAX_PROBES:
		if (!parse_number(optarg, 10, &number) || !number || number > INT32_MAX)
			return fail(parser->error, ERROR_USAGE,
				    "--max-probes takes a positive number, not '%s'", optarg);
		options->query.max_probes = (uint32_t)number;
		break;
	case OPTION_MISSING:
		options->query.missing = text_is(optarg, "skip")    ? MISSING_SKIP
					 : text_is(optarg, "error") ? MISSING_ERROR
								    : MISSING_FILL;
		if (options->query.missing == MISSING_FILL && !text_is(optarg, "fill"))
			return fail(parser->error, ERROR_USAGE,
				    "--missing takes fill, skip or error, not '%s'", optarg);
		break;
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
		options->force |= option == 'f';
		options->dry_run |= option == 'n';
		options->quiet |= option == 'q';
		options->verbose |= option == 'v';
		options->externs |= option == OPTION_EXTERNS;
		options->ranges |= option == OPTION_RANGE;
		options->live |= option == OPTION_LIVE;
		options->query.no_inlines |= option == OPTION_NO_INLINES;
	}
	return true;
}

/* Loose words are one definition, as with perf probe, or the filter of -F or -l. */
static bool take_words(struct parser *parser, const string_vec *words)
{
	struct options *options = parser->options;

	if (!options->command)
		options->command = COMMAND_ADD;
	else if (options->subjects.count ||
		 (options->command != COMMAND_FUNCS && options->command != COMMAND_LIST))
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

bool options_parse(int argc, char **argv, struct arena *arena, struct options *options,
		   struct error *error)
{
	struct parser parser = { .options = options, .arena = arena, .error = error };

	*options = (struct options){ .query.max_probes = DEFAULT_MAX_PROBES };

	/* An error in an earlier option is wanted as JSON too. */
	for (int i = 1; i < argc && !text_is(argv[i], "--"); i++)
		options->json |= text_is(argv[i], "--json");
	for (int option; (option = getopt_long(argc, argv, ":a:d:D:fF::hi:k:l::L:m:nP:qs:vV:x:",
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
		if (!(command_of(option) ? take_command(&parser, option, command_of(option))
					 : take_setting(&parser, option)))
			return false;
	}

	string_vec words = { (const char **)argv + optind, (uint32_t)(argc - optind), 0 };

	return (!words.count || take_words(&parser, &words)) && check_combination(options, error);
}

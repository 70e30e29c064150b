/* probedex-index: options, progress and the last word. */
#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <time.h>

#include "indexer/indexing.h"
#include "indexer/packages/package.h"
#include "schema/base/long_options.h"
#include "schema/base/meter.h"
#include "schema/base/text.h"
#include "schema/format.h"

enum { MAX_THREADS = 1024 };

static const char usage[] =
	"Usage: probedex-index [OPTION...] [PATH...]\n"
	"\n"
	"Reads a kernel build's DWARF and writes the index that probedex answers from.\n"
	"A PATH is vmlinux, a module, a .deb, .rpm or tar file, or a directory to search:\n"
	"a build tree or a tree of installed modules. Packages of the kernel's headers and\n"
	"source add those. Without a PATH, it takes the running kernel's debug files, from\n"
	"the disk or $DEBUGINFOD_URLS. Each DIR below may be a package too.\n"
	"\n"
	"  -o, --output INDEX      the file to write (default: where probedex looks)\n"
	"  -j, --jobs N            threads to use (default: one for each core)\n"
	"      --release RELEASE   take the debug files of this installed kernel\n"
	"  -u, --update            do nothing if the index is of the same build and options\n"
	"      --embed-source DIR  store the source files that have code; may be repeated\n"
	"      --embed-statements DIR\n"
	"                          store only their functions that have code, without\n"
	"                          comments; may be repeated\n"
	"      --headers DIR       store the macros of the kernel's headers, which are\n"
	"                          found without it in a build tree or if installed\n"
	"      --config FILE       the kernel's .config, to override what is inferred\n"
	"      --best              make the file smaller, which takes longer\n"
	"      --strict            fail on a unit, module or source that cannot be read\n"
	"  -q, --quiet             no progress, warnings or summary\n"
	"  -v, --verbose           also say how far more threads would help\n"
	"  -h, --help              show this text\n"
	"      --version           show the version\n"
	"\n"
	"Exit status: 0 done, 1 failed, 2 usage.\n";

struct console {
	bool quiet, verbose;
	struct meter meter;
};

static void show_progress(void *listener, uint32_t done, uint32_t total)
{
	struct console *console = listener;

	meter_show(&console->meter, "Indexing: %3" PRIu64 "%%", (uint64_t)done * 100 / total);
}

static void show_warning(void *listener, const char *message)
{
	struct console *console = listener;

	meter_clear(&console->meter);
	if (!console->quiet)
		print_line(stderr, "probedex-index: warning: %s", message);
}

static bool add_source_tree(struct indexing_options *options, const char *tree,
			    bool statements_only, struct arena *arena, struct error *error)
{
	if (options->source_trees.count && options->statements_only != statements_only)
		return fail(error, ERROR_USAGE,
			    "give either --embed-source or --embed-statements, and not both");
	if (!g_file_test(tree, G_FILE_TEST_IS_DIR) && !package_kind(tree))
		return fail(error, ERROR_USAGE,
			    "--embed-%s takes a directory or a package, and %s is neither",
			    statements_only ? "statements" : "source", tree);
	options->statements_only = statements_only;
	vec_push(arena, &options->source_trees, tree);
	return true;
}

/* `*done` is set if an option was all there was to do. */
static bool parse_options(int argc, char **argv, struct indexing_options *options,
			  struct console *console, struct arena *arena, bool *done,
			  struct error *error)
{
	enum {
		OPTION_CONFIG = 256,
		OPTION_STRICT,
		OPTION_VERSION,
		OPTION_RELEASE,
		OPTION_SOURCE,
		OPTION_STATEMENTS,
		OPTION_HEADERS,
		OPTION_BEST
	};
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "jobs", required_argument, NULL, 'j' },
		{ "config", required_argument, NULL, OPTION_CONFIG },
		{ "strict", no_argument, NULL, OPTION_STRICT },
		{ "release", required_argument, NULL, OPTION_RELEASE },
		{ "update", no_argument, NULL, 'u' },
		{ "embed-source", required_argument, NULL, OPTION_SOURCE },
		{ "embed-statements", required_argument, NULL, OPTION_STATEMENTS },
		{ "headers", required_argument, NULL, OPTION_HEADERS },
		{ "best", no_argument, NULL, OPTION_BEST },
		{ "verbose", no_argument, NULL, 'v' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, OPTION_VERSION },
		{ 0 },
	};
	uint64_t threads;

	for (int option; (option = options_next(argc, argv, ":o:j:quvh", known, arena, error)) !=
			 OPTIONS_END;) {
		switch (option) {
		case 'o':
			options->output = optarg;
			break;
		case 'j':
			if (!parse_number(optarg, 10, &threads) || threads < 1 ||
			    threads > MAX_THREADS)
				return fail(error, ERROR_USAGE,
					    "-j takes a number from 1 to %d, not '%s'", MAX_THREADS,
					    optarg);
			options->threads = (uint32_t)threads;
			break;
		case OPTION_CONFIG:
			options->config = optarg;
			break;
		case OPTION_STRICT:
			options->strict = true;
			break;
		case OPTION_BEST:
			options->best = true;
			break;
		case OPTION_RELEASE:
			options->release = optarg;
			break;
		case 'u':
			options->update = true;
			break;
		case OPTION_SOURCE:
		case OPTION_STATEMENTS:
			if (!add_source_tree(options, optarg, option == OPTION_STATEMENTS, arena,
					     error))
				return false;
			break;
		case OPTION_HEADERS:
			if (package_kind(optarg))
				vec_push(arena, &options->header_packages, optarg);
			else if (g_file_test(optarg, G_FILE_TEST_IS_DIR))
				options->headers = optarg;
			else
				return fail(
					error, ERROR_USAGE,
					"--headers takes a directory or a package, and %s is neither",
					optarg);
			break;
		case 'v':
			console->verbose = true;
			break;
		case 'q':
			console->quiet = true;
			console->meter = meter_begin(false);
			break;
		case 'h':
		case OPTION_VERSION:
			fputs(option == 'h' ? usage : "probedex-index " PROBEDEX_VERSION "\n",
			      stdout);
			*done = true;
			return true;
		default:
			return false;
		}
	}
	options->paths = (string_vec){ (const char **)argv + optind, (uint32_t)(argc - optind), 0 };
	if (options->release && (options->paths.count || strchr(options->release, '/')))
		return fail(error, ERROR_USAGE,
			    "--release takes what uname -r prints, and no PATH");
	return !options->output || *options->output ||
	       fail(error, ERROR_USAGE, "give the file to write with -o");
}

static void show_summary(const struct console *console, const struct indexing_summary *summary,
			 struct arena *arena, double seconds)
{
	if (summary->current) {
		print_line(stderr, "%s: up to date", summary->output);
		return;
	}
	print_line(stderr,
		   "%s: %s%s%s, %u module%s, %" PRIu64 " functions, %" PRIu64
		   " inline instances, %u types%s; %s%s in %.1f s",
		   summary->output, summary->release, *summary->release ? " " : "", summary->arch,
		   summary->modules, plural(summary->modules), summary->bodies,
		   summary->inline_instances, summary->types,
		   summary->macros ? arena_printf(arena, ", %u macros", summary->macros) : "",
		   size_text(arena, summary->size),
		   summary->source_files
			   ? arena_printf(arena, ", of which %u source file%s take %s,",
					  summary->source_files, plural(summary->source_files),
					  size_text(arena, summary->source_size))
			   : "",
		   seconds);
	if (console->verbose)
		print_line(stderr,
			   "%.2f s of processor time; no number of threads takes less than %.2f s",
			   (double)clock() / CLOCKS_PER_SEC, summary->unshared);
}

int main(int argc, char **argv)
{
	struct arena arena;
	struct console console = { .meter = meter_begin(true) };
	struct indexing_options options = { .threads = g_get_num_processors(),
					    .progress = show_progress,
					    .warn = show_warning,
					    .listener = &console };
	gint64 started = g_get_monotonic_time();
	struct indexing_summary summary;
	struct error error;
	bool done = false;

	/* A limit on file size is then a failed write like any other, and is cleaned up after. */
	signal(SIGXFSZ, SIG_IGN);
	arena_init(&arena);
	DEFER(arena_free, &arena);

	bool ok = parse_options(argc, argv, &options, &console, &arena, &done, &error) &&
		  (done || index_build(&options, &arena, &summary, &error));

	meter_clear(&console.meter);
	if (!ok) {
		print_line(stderr, "probedex-index: %s%s", error.message,
			   error.code == ERROR_USAGE ? "; see probedex-index --help" : "");
		return error.code == ERROR_USAGE ? 2 : 1;
	}
	if (!done && !console.quiet)
		show_summary(&console, &summary, &arena,
			     (double)(g_get_monotonic_time() - started) / 1e6);
	return 0;
}

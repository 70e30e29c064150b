#include "query/cli/option_table.h"

#include "query/cli/option_values.h"

#define AT(member) offsetof(struct options, member)
#define SUBJECT take_subject, 0

#define FOR_HITS (FOR(TRACE) | FOR(WATCH))
#define FOR_OFFLINE (~(FOR_TRACES | FOR(ADD) | FOR(PRINT) | FOR(DELETE) | FOR(LIST)))
#define FOR_DEFINITIONS (FOR(ADD) | FOR(TRACE))

static const char *const engines[] = {
	[ENGINE_ANY] = "", [ENGINE_TRACEFS] = "tracefs", [ENGINE_BPF] = "bpf", NULL
};
static const char *const formats[] = { [OUTPUT_TEXT] = "text",
				       [OUTPUT_JSON] = "json",
				       [OUTPUT_FOLDED] = "folded",
				       [OUTPUT_PERFETTO] = "perfetto",
				       NULL };
static const char *const policies[] = {
	[MISSING_FILL] = "fill", [MISSING_SKIP] = "skip", [MISSING_ERROR] = "error", NULL
};

const struct option_row option_table[] = {
	{ .help = "Find what there is to probe" },
	{ "vars", 'V', "POINT", SUBJECT, .help = "list the variables that can be fetched",
	  .command = COMMAND_VARS },
	{ "line", 'L', "RANGE", SUBJECT,
	  .help = "list source lines; FUNC[:N[-M|+COUNT]] or FILE[:N...]",
	  .command = COMMAND_LINES },
	{ "funcs", 'F', "[FILTER]", SUBJECT, .help = "list functions", .command = COMMAND_FUNCS },
	{ "type", 0, "TYPE", SUBJECT,
	  .help = "print a struct, union, enum or typedef, with its layout",
	  .command = COMMAND_TYPE },
	{ "callers", 0, "FUNC", SUBJECT, .help = "list its calls, with their files and lines",
	  .command = COMMAND_CALLERS },
	{ "callees", 0, "FUNC", SUBJECT, .help = "list what it calls", .command = COMMAND_CALLEES },
	{ "filter", 0, "FILTER", take_text, AT(filter),
	  .help = "for -F, -V and -l: globs with !, &, | and parentheses",
	  .commands = FOR(FUNCS) | FOR(VARS) | FOR(LIST) },
	{ "externs", 0, NULL, take_flag, AT(externs), .help = "-V also lists the file's globals",
	  .commands = FOR(VARS) },
	{ "range", 0, NULL, take_flag, AT(ranges),
	  .help = "-V also shows where each can be fetched", .commands = FOR(VARS) },

	{ .help = "Trace PROGRAM and its children, or else all tasks" },
	{ "trace", 0, NULL, take_flag, AT(traces),
	  .help = "print each hit of the definitions, then remove them;\n"
		  "with -V, list what it can show",
	  .command = COMMAND_TRACE, .commands = FOR_TRACES | FOR(VARS) },
	{ "watch", 0, "EXPR", take_text, AT(trace.watch),
	  .help = "print each write to a variable or member; with\n"
		  "--from DEF, to what EXPR is at the first hit of DEF",
	  .command = COMMAND_WATCH },
	{ "print", 0, "EXPR[:TYPE]", SUBJECT,
	  .help = "read a value of the running kernel; may be repeated", .command = COMMAND_PRINT },
	{ "pid", 0, "PID[,PID]", take_pids, 0,
	  .help = "trace these processes and their new children", .commands = FOR_TRACES },
	{ "cgroup", 0, "PATH", take_text, AT(trace.cgroup),
	  .help = "trace only the tasks in this cgroup and below it", .commands = FOR_TRACES },
	{ "duration", 0, "SECS", take_seconds, AT(extent.nanoseconds),
	  .help = "stop after this long", .commands = FOR_TRACES },
	{ "count", 0, "N", take_number, AT(extent.count), .help = "stop after N hits",
	  .commands = FOR_HITS | FOR(STEP) },
	{ "where", 0, "EXPR", take_list, AT(trace.where),
	  .help = "only hits that match, as 'count > 100 && comm == dd'",
	  .commands = FOR_HITS | FOR(STEP) },
	{ "stack", 0, NULL, take_flag, AT(trace.stack), .help = "show each hit's callers",
	  .commands = FOR_HITS },
	{ "buffer", 0, "KB", take_number, AT(trace.buffer_kb),
	  .help = "the kernel's buffer for each CPU", .commands = FOR_TRACES },
	{ "max-active", 0, "N", take_number, AT(trace.max_active),
	  .help = "calls that a return probe can wait for at once", .most = MAX_ACTIVE,
	  .commands = FOR_TRACES },
	{ "max-memory", 0, "MIB", take_mebibytes, AT(trace.max_memory),
	  .help = "the budget of kernel memory (default 256, and at most\n"
		  "a tenth of what is available)",
	  .commands = FOR_TRACES | FOR(ADD) },
	{ "engine", 0, "ENGINE", take_choice, AT(trace.engine),
	  .help = "bpf or tracefs (default: bpf wherever it can be used)",
	  .commands = FOR_TRACES | FOR(VARS), .choices = engines },
	{ "output", 'o', "FILE", take_text, AT(output),
	  .help = "print the results there, apart from PROGRAM's output", .commands = FOR_TRACES,
	  .excludes = "dry-run" },
	{ "format", 0, "FORMAT", take_choice, AT(format),
	  .help = "text, json, folded (for flame graphs) or perfetto", .commands = FOR_TRACES,
	  .choices = formats },

	{ .help = "Count and time, with --trace" },
	{ "by", 0, "EXPR[,EXPR]", take_list, AT(trace.tally.by),
	  .help = "count for each key; also comm, pid, cpu, $site,\n"
		  "$caller and $callers",
	  .commands = FOR_HITS },
	{ "sum", 0, "EXPR", take_text, AT(trace.tally.measures[MEASURE_SUM]), .help = "add this up",
	  .commands = FOR_HITS },
	{ "hist", 0, "EXPR", take_text, AT(trace.tally.measures[MEASURE_HISTOGRAM]),
	  .help = "show a histogram of this", .commands = FOR_HITS },
	{ "top", 0, "N", take_number, AT(top), .help = "show only the N largest keys",
	  .commands = FOR_HITS },
	{ "interval", 0, "SECS", take_seconds, AT(interval),
	  .help = "print it, and start again, this often", .commands = FOR_HITS },
	{ "max-keys", 0, "N", take_number, AT(trace.tally.max_keys),
	  .help = "allow N keys (default 10000)", .commands = FOR_HITS },
	{ "from", 0, "DEF", SUBJECT, .help = "start a span of time at each hit of DEF, and",
	  .subject.role = ROLE_SPAN_START, .commands = FOR_HITS | FOR(WHY) },
	{ "to", 0, "DEF", SUBJECT, .help = "end it here, with its $duration",
	  .subject.role = ROLE_SPAN_END, .commands = FOR(TRACE) },
	{ "key", 0, "EXPR", take_list, AT(trace.keys),
	  .help = "pair the two by this, not by task; or one for each", .commands = FOR(TRACE) },

	{ .help = "Explain a failure or a crash" },
	{ "why", 0, "[ERRNO]", take_errno, 0,
	  .help = "explain why a system call of PROGRAM or --pid failed", .command = COMMAND_WHY },
	{ "rerun", 0, "[=N]", take_reruns, AT(reruns),
	  .help = "let --why run PROGRAM twice more, or N times, for the\n"
		  "line that decided",
	  .commands = FOR(WHY) },
	{ "step", 0, "FUNC[:N-M] [if EXPR]", SUBJECT,
	  .help = "print the lines of each call, and what they changed", .command = COMMAND_STEP },
	{ "decode", 0, "[FILE]", SUBJECT,
	  .help = "add lines and variables to the oopses and stacks in a log",
	  .command = COMMAND_DECODE },
	{ "addr", 0, "ADDRESS", SUBJECT,
	  .help = "show an address's symbol, file, line and inline chain;\n"
		  "hexadecimal, as is the offset of SYMBOL+OFFSET here;\n"
		  "- reads many from standard input",
	  .command = COMMAND_ADDR },
	{ "live", 0, NULL, take_flag, AT(live),
	  .help = "--addr takes an address of the running kernel", .commands = FOR(ADDR) },
	{ "return", 0, NULL, take_flag, AT(returns),
	  .help = "--addr takes a return address, and shows its call", .commands = FOR(ADDR) },

	{ .help = "Add events, for perf or tracefs" },
	{ "add", 'a', "DEF", SUBJECT,
	  .help = "add a probe, or give one to --trace; may be repeated", .command = COMMAND_ADD,
	  .commands = FOR_DEFINITIONS },
	{ "add-from", 0, "FILE", SUBJECT,
	  .help = "add the definitions in FILE, one a line; all or none", .subject.is_path = true,
	  .command = COMMAND_ADD, .commands = FOR_DEFINITIONS },
	{ "probe", 'P', "LINE", SUBJECT,
	  .help = "add, in the syntax 'p|r:[GROUP/]NAME POINT [ARG...]'",
	  .subject.first_syntax = true, .command = COMMAND_ADD, .commands = FOR_DEFINITIONS },
	{ "del", 'd', "PATTERN", take_list, AT(deletions),
	  .help = "delete events; [GROUP:]EVENT, with globs", .command = COMMAND_DELETE,
	  .commands = FOR(DELETE) | FOR(ADD) },
	{ "list", 'l', "[PATTERN]", SUBJECT, .help = "list the kernel's kprobe events",
	  .command = COMMAND_LIST },
	{ "force", 'f', NULL, take_flag, AT(force), .help = "number an event whose name is taken" },
	{ "dry-run", 'n', NULL, take_flag, AT(dry_run), .help = "change nothing",
	  .excludes = "why" },

	{ .help = "Answer programs" },
	{ "definition", 'D', "DEF", SUBJECT, .help = "print the lines that -a would write",
	  .command = COMMAND_DEFINITION },
	{ "batch", 0, "FILE", SUBJECT, .help = "-D for each line of FILE; - is standard input",
	  .command = COMMAND_BATCH },
	{ "compare", 0, "OLD", take_list, AT(compared),
	  .help = "with -D, --batch or --type: say what has changed since\n"
		  "that index or release; may be repeated",
	  .commands = FOR(DEFINITION) | FOR(BATCH) | FOR(TYPE) },
	{ "sql", 0, "SELECT", SUBJECT,
	  .help = "query the tables subprograms, inline_instances, lines,\n"
		  "variables, variable_locations, calls, types, members,\n"
		  "symbols and modules",
	  .command = COMMAND_SQL },
	{ "complete", 0, "KIND=PREFIX", SUBJECT,
	  .help = "list names for a shell; KIND is function, module, type,\n"
		  "macro, tracepoint or option; value=OPTION lists its values",
	  .command = COMMAND_COMPLETE },
	{ "json", 0, NULL, take_flag, AT(json), .help = "print one JSON object a line" },

	{ .help = "Write debug files for drgn, crash, gdb and perf" },
	{ "export", 0, "DIR", take_text, AT(export),
	  .help = "write those of vmlinux and its modules, or of -m NAME,...",
	  .command = COMMAND_EXPORT },
	{ "image", 0, "FILE", take_text, AT(image),
	  .help = "the boot image, whose code crash needs (default: in /boot)",
	  .commands = FOR(EXPORT) },
	{ "no-image", 0, NULL, take_flag, AT(no_image), .help = "leave the code out",
	  .commands = FOR(EXPORT), .excludes = "image" },

	{ .help = "Choose sites" },
	{ "module", 'm', "MODULE", take_text, AT(question.module),
	  .help = "look in this module; a name or a path" },
	{ "source", 's', "DIR", take_text, AT(question.source_dir),
	  .help = "the kernel's source, for -L and patterns" },
	{ "no-inlines", 0, NULL, take_flag, AT(question.no_inlines),
	  .help = "leave out inlined copies" },
	{ "max-probes", 0, "N", take_number, AT(max_probes),
	  .help = "allow N sites for a definition (default 128)" },
	{ "missing", 0, "WHAT", take_choice, AT(question.missing),
	  .help = "fill (default), skip or error where a value is lacking", .choices = policies },

	{ .help = "Choose and inspect the index" },
	{ "index", 'i', "INDEX", take_list, AT(indexes),
	  .help = "the index (default: the running kernel's); may be\n"
		  "repeated, for more modules" },
	{ "vmlinux", 'k', "FILE", take_text, AT(vmlinux),
	  .help = "use this kernel's index, and build it if there is none" },
	{ "release", 0, "RELEASE", take_text, AT(release),
	  .help = "use the index of this kernel, as uname -r names it", .commands = FOR_OFFLINE },
	{ "build-id", 0, "HEX", take_text, AT(build_id),
	  .help = "use the index of this build of the kernel", .commands = FOR_OFFLINE },
	{ "fetch", .help = "only fetch the index from the servers, and say where it is",
	  .command = COMMAND_FETCH },
	{ "info", .help = "show what an index is of, and where its bytes go",
	  .command = COMMAND_INFO },
	{ "check", .help = "verify all of an index", .command = COMMAND_CHECK },

	{ .help = "With anything" },
	{ "quiet", 'q', NULL, take_flag, AT(quiet), .help = "print only results and errors",
	  .excludes = "verbose" },
	{ "verbose", 'v', NULL, take_flag, AT(verbose),
	  .help = "also say what was left out, and why" },
	{ "help", 'h', .help = "show this text", .command = COMMAND_HELP },
	{ "version", .help = "show the version", .command = COMMAND_VERSION },

	/* perf probe has these. */
	{ .name = "no-demangle" },
	{ .name = "no-demangle-kernel" },
	{ .name = "cache",
	  .refusal = "there is no --cache, as the index answers at once; leave it out" },
	{ "exec", 'x', "FILE",
	  .refusal =
		  "-x probes user programs, and probedex probes only the kernel; use perf probe" },
	{ 0 },
};

/* The command line, as plain data. */
#ifndef QUERY_CLI_OPTIONS_H
#define QUERY_CLI_OPTIONS_H

#include "query/plan/options.h"

enum command {
	COMMAND_NONE,
	COMMAND_ADD,
	COMMAND_DEFINITION,
	COMMAND_BATCH,
	COMMAND_TRACE,
	COMMAND_WATCH,
	COMMAND_STEP,
	COMMAND_WHY,
	COMMAND_PRINT,
	COMMAND_DELETE,
	COMMAND_LIST,
	COMMAND_VARS,
	COMMAND_LINES,
	COMMAND_FUNCS,
	COMMAND_TYPE,
	COMMAND_CALLERS,
	COMMAND_CALLEES,
	COMMAND_ADDR,
	COMMAND_DECODE,
	COMMAND_EXPORT,
	COMMAND_FETCH,
	COMMAND_INFO,
	COMMAND_CHECK,
	COMMAND_SQL,
	COMMAND_COMPLETE,
	COMMAND_HELP,
	COMMAND_VERSION,
	COMMANDS
};

/* What the command is applied to: a definition, a point, an address. */
struct subject {
	const char *text;
	bool first_syntax; /* given with -P */
	bool is_path;	   /* given with --add-from */
	enum event_role role;
	const char *file; /* that it was read from, or NULL */
	uint64_t line;
};

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_FOLDED, OUTPUT_PERFETTO };

struct options {
	char *const *argv;
	enum command command;
	VEC(struct subject) subjects;
	string_vec deletions; /* -d, which may also come before an add */
	string_vec indexes;
	string_vec compared;		/* the old kernels of --compare */
	const char *vmlinux;		/* -k, or NULL */
	const char *release, *build_id; /* of the kernel to look for, or NULL */
	const char *export, *image;	/* or NULL */
	struct question_options question;
	struct trace_options trace;
	struct trace_extent extent;
	enum output_format format;
	uint64_t top, interval; /* of a tally, or 0; `interval` is in nanoseconds */
	uint64_t max_probes;
	int error;	    /* that --why asks about, or 0 */
	uint64_t reruns;    /* how often --why may run the program again */
	const char *output; /* -o, or NULL */
	const char *filter; /* or NULL */
	bool traces;	    /* values are resolved as for a trace */
	bool force, dry_run, quiet, verbose, json;
	bool no_image;
	bool externs, ranges, live, returns;
};

/* After a failure, `argv` and `json` are still set. */
bool options_parse(int argc, char *const *argv, struct arena *arena, struct options *options,
		   struct error *error);

#endif

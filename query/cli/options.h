/* The command line, as plain data. */
#ifndef QUERY_CLI_OPTIONS_H
#define QUERY_CLI_OPTIONS_H

#include "query/trace/engine.h"

enum command {
	COMMAND_NONE,
	COMMAND_ADD,
	COMMAND_DEFINITION,
	COMMAND_BATCH,
	COMMAND_TRACE,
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
	COMMAND_INFO,
	COMMAND_CHECK,
	COMMAND_SQL,
	COMMAND_COMPLETE,
	COMMAND_HELP,
	COMMAND_VERSION,
};

/* What the command is applied to: a definition, a point, an address. */
struct subject {
	const char *text;
	bool first_syntax; /* given with -P */
	bool is_path;	   /* given with --add-from */
	enum span_role span;
	const char *file; /* that it was read from, or NULL */
	uint64_t line;
};

/* What is traced, and until when. */
struct trace_extent {
	char **command;	  /* ends with NULL; or is NULL */
	bool finds_first; /* the search for it in PATH is not traced */
	u64_vec pids;
	uint64_t count, nanoseconds; /* 0 if not given */
};

/* How a trace prints, unless that is JSON. */
enum layout_choice { LAYOUT_TEXT, LAYOUT_FOLDED, LAYOUT_PERFETTO };

struct options {
	char **argv;
	enum command command;
	VEC(struct subject) subjects;
	string_vec deletions; /* -d, which may also come before an add */
	string_vec indexes;
	const char *vmlinux; /* -k, or NULL */
	struct question_options question;
	struct trace_options trace;
	struct trace_extent extent;
	enum layout_choice layout;
	uint64_t top, interval; /* of a tally, the second in nanoseconds; 0 if not given */
	int error;		/* that --why asks about, or 0 */
	uint64_t reruns;	/* how often --why may run the program again */
	const char *output;	/* -o, or NULL */
	const char *filter;	/* or NULL */
	bool force, dry_run, quiet, verbose, json;
	bool externs, ranges, live, returns;
};

bool options_parse(int argc, char **argv, struct arena *arena, struct options *options,
		   struct error *error);

extern const char options_help[];

#endif

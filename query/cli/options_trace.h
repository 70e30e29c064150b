/* The options of a trace, and what reading them shares with reading the others. */
#ifndef QUERY_CLI_OPTIONS_TRACE_H
#define QUERY_CLI_OPTIONS_TRACE_H

#include "query/cli/options.h"

enum {
	OPTION_ADDR = 256,
	OPTION_ADD_FROM,
	OPTION_BATCH,
	OPTION_CALLEES,
	OPTION_CALLERS,
	OPTION_CHECK,
	OPTION_COMPLETE,
	OPTION_DECODE,
	OPTION_RETURN,
	OPTION_FROM,
	OPTION_TO,
	OPTION_JSON,
	OPTION_PRINT,
	OPTION_STEP,
	OPTION_WHY,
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
	OPTION_BY,
	OPTION_CGROUP,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_FORMAT,
	OPTION_HIST,
	OPTION_INTERVAL,
	OPTION_KEY,
	OPTION_MAX_ACTIVE,
	OPTION_MAX_KEYS,
	OPTION_MAX_MEMORY,
	OPTION_PID,
	OPTION_RERUN,
	OPTION_STACK,
	OPTION_SUM,
	OPTION_TOP,
	OPTION_WATCH,
	OPTION_WHERE,
};

struct option_parser {
	struct options *options;
	struct arena *arena;
	struct error *error;
	char **argv;
	bool subject_owed;	  /* by a command that another option followed */
	const char *name;	  /* the long one of the option that is being read */
	const char *command_name; /* of the one that chose the command */
	const char *trace_name;	  /* of one of those that need --trace, or NULL */
};

/* A positive number, as the value of the option that is being read. */
bool option_number(struct option_parser *parser, const char *text, uint64_t *number);

/* For -o and those after OPTION_TRACE. The value is in `optarg`. */
bool trace_option_take(struct option_parser *parser, int option);

/* The ERRNO of --why. */
bool trace_option_errno(struct option_parser *parser, const char *text);

/* Once all options are read: checks those of a trace against each other, and completes them. */
bool trace_options_check(const struct option_parser *parser);

#endif

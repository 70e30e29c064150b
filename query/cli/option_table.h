/* The one table of options. Parsing, the checks, --help and completion all come from it. */
#ifndef QUERY_CLI_OPTION_TABLE_H
#define QUERY_CLI_OPTION_TABLE_H

#include "query/cli/options.h"

/* One option of the command line, as it is being read. */
struct given_option {
	const struct option_row *row;
	const char *value; /* or NULL */
	void *member;	   /* of the options, if the row names one */
	struct options *options;
	struct arena *arena;
	struct error *error;
};

#define FOR(command) (UINT32_C(1) << COMMAND_##command)
#define FOR_TRACES (FOR(TRACE) | FOR(WATCH) | FOR(STEP) | FOR(WHY))

static inline bool is_among(uint32_t commands, enum command command)
{
	return commands >> command & 1;
}

/* A row without a name is a heading in --help, and a row without help is left out there. */
struct option_row {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* its name in --help, in brackets if it is optional; or NULL */
	bool (*take)(const struct given_option *given); /* or NULL; see option_values.h */
	size_t member;	  /* the offset in struct options that `take` writes to */
	const char *help; /* with a newline where it is to be wrapped */

	enum command command;	/* that it asks for, or COMMAND_NONE */
	uint32_t commands;	/* that take it; 0 means `command`, or all if it has none */
	const char *excludes;	/* the name of an option that cannot be given with it, or NULL */
	struct subject subject; /* for take_subject(), but for its text */
	uint64_t most;		/* for take_number(), if that is less than INT32_MAX */
	const char *refusal;	/* why probedex does not have it, or NULL */
	const char *const *choices; /* for take_choice(), by their numbers and up to a NULL */
};

/* The table ends with a row of zeros. */
extern const struct option_row option_table[];

#define each_option(row) \
	for (const struct option_row *row = option_table; (row)->name || (row)->help; (row)++)

#endif

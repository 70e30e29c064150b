/*
 * Errors are returned, and printed once by the program's command layer.
 *
 * A function that can fail takes a struct error, returns false or NULL, and
 * leaves there a message that names the cause and, if there is one, the next
 * step. After a success the struct's content is unspecified.
 */
#ifndef SCHEMA_BASE_ERROR_H
#define SCHEMA_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_code {
	ERROR_USAGE = 1,    /* bad options */
	ERROR_SYNTAX,	    /* a definition or filter that does not parse */
	ERROR_NOT_FOUND,    /* no such function, file, line, variable, member or event */
	ERROR_AMBIGUOUS,    /* a name that means several things */
	ERROR_UNAVAILABLE,  /* a value that cannot be fetched exactly */
	ERROR_UNPROBEABLE,  /* a site that the kernel would not take */
	ERROR_LIMIT,	    /* past a limit of ours or of the kernel */
	ERROR_EXISTS,	    /* an event name that is taken */
	ERROR_UNSUPPORTED,  /* a feature that probedex does not have */
	ERROR_INPUT,	    /* a file that cannot be used */
	ERROR_OUTPUT,	    /* a file that cannot be written */
	ERROR_NO_INDEX,	    /* no index at the path */
	ERROR_BAD_INDEX,    /* a damaged, foreign or newer index */
	ERROR_WRONG_KERNEL, /* an index of another build */
	ERROR_KERNEL,	    /* the running kernel refused */
	ERROR_MEMORY,	    /* it ran out */
};

/* As the JSON has it, such as "not_found". */
const char *error_code_name(enum error_code code);

struct error {
	enum error_code code;
	char message[1024];
};

/* The arguments may include error->message itself, to add context to it. */
PRINTF_LIKE(3)
void error_set(struct error *error, enum error_code code, const char *format, ...);

/* error_set() as an expression that is false, for `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

#endif

#include "schema/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, enum error_code code, const char *format, ...)
{
	struct error made = { .code = code };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(made.message, sizeof(made.message), format, arguments);
	va_end(arguments);
	*error = made;
}

/* Scripts rely on these. */
const char *error_code_name(enum error_code code)
{
	static const char *const names[] = { "ok",	    "usage",	 "syntax",
					     "not_found",   "ambiguous", "unavailable",
					     "unprobeable", "limit",	 "exists",
					     "unsupported", "input",	 "output",
					     "no_index",    "bad_index", "wrong_kernel",
					     "kernel",	    "no_memory" };

	return code <= ERROR_MEMORY ? names[code] : "unknown";
}

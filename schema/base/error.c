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

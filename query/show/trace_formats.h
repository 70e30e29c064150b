/* The formats that only a trace has, such as :ip4, :flags and :path. */
#ifndef QUERY_SHOW_TRACE_FORMATS_H
#define QUERY_SHOW_TRACE_FORMATS_H

#include "query/show/formatted.h"

/* Does the work of format_apply() for one of them. */
bool trace_format_apply(struct question *question, const struct site *site,
			const struct argument *argument, struct formatted *formatted);

#endif

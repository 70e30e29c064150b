/* The statement that decided a failure, with its operands, as text. */
#ifndef QUERY_OUTPUT_TRACE_QUOTES_H
#define QUERY_OUTPUT_TRACE_QUOTES_H

#include "query/explain/answer.h"

void quote_print(FILE *out, const struct quote *quote, struct arena *arena);

#endif

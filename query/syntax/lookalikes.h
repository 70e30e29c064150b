/* Characters that word processors, chat programs and web pages put in place of plain ones. */
#ifndef QUERY_SYNTAX_LOOKALIKES_H
#define QUERY_SYNTAX_LOOKALIKES_H

#include <stdbool.h>

#include "schema/base/error.h"

/* A sentence that names the first such character in the text and what to type for it; or NULL. */
const char *lookalike_advice(const char *text);

/* Fails if the text has one. For words in which it would otherwise just match nothing. */
bool lookalikes_refuse(const char *text, struct error *error);

#endif

/*
 * NAME OPERATOR WORD in a filter, where the name is an argument's or one of the task's. The word is
 * a value as a trace shows it, so port == 80 holds for a __be16 that shows as 80.
 */
#ifndef QUERY_VALUES_COMPARISON_H
#define QUERY_VALUES_COMPARISON_H

#include "query/values/condition.h"
#include "query/values/operators.h"

/* Whether its number is shown with a sign. */
bool display_is_signed(const struct display *display);

/* The number that a display shows, in the width and sign that it is shown in. */
struct integer display_number(struct arena *arena, const struct display *display);

/* Whether comparison_understand() would take its word for text. */
bool comparison_is_of_text(const struct comparison *comparison);

enum word_meaning { WORD_UNDERSTOOD, WORD_IS_NO_VALUE, WORD_FAILS };

/*
 * Fills in what the word of a comparison means, and its term, which may be NULL. Unless it is
 * understood, the error says why; a word that is no value may still be an expression.
 */
enum word_meaning comparison_understand(struct question *question, struct comparison *comparison,
					const struct term **term);

#endif

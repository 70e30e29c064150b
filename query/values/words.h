/*
 * A word without quotes that a filter compares with text. In comm == dd it is text, but in
 * buf != 0L or name == p->name it is C. So it is text only if it is a lone word that names nothing.
 */
#ifndef QUERY_VALUES_WORDS_H
#define QUERY_VALUES_WORDS_H

#include "query/values/condition.h"
#include "query/values/resolve.h"

enum word_reading { READ_AS_TEXT, READ_AS_C, READ_AS_NEITHER };

/*
 * `test` is NAME OPERATOR WORD, and `subject` is the argument of that name, or NULL for the task's
 * name. With READ_AS_NEITHER, the error says why.
 */
enum word_reading word_read(struct resolver *resolver, const struct expression *test,
			    const struct shown *subject);

#endif

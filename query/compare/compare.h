/* Whether a definition means the same in this kernel as in an old one. */
#ifndef QUERY_COMPARE_COMPARE_H
#define QUERY_COMPARE_COMPARE_H

#include "query/compare/successor.h"

enum verdict { VERDICT_SAME, VERDICT_MOVED, VERDICT_CHANGED, VERDICT_BROKEN, VERDICT_UNKNOWN };

const char *verdict_name(enum verdict verdict);

struct comparison {
	enum verdict verdict;
	string_vec reasons; /* clauses; they also tell of another alternative */

	/* The definition as this kernel needs it, or with its likeliest successor; or NULL. */
	const char *spelling;

	/* For a line, a definition without a line number that suits both kernels; or NULL. */
	const char *lasting;
};

struct kernel_pair {
	struct question *old, *new;
	struct function_files *files; /* of the new kernel */
};

/* Fails only if the definition does not parse. The result lives as long as both questions do. */
bool definition_compare(const struct kernel_pair *kernels, const char *text,
			struct comparison *comparison);

#endif

/* The nearest names to one that does not exist. */
#ifndef QUERY_STORE_SUGGEST_H
#define QUERY_STORE_SUGGEST_H

#include "query/store/question.h"

enum { SUGGESTIONS = 3 };

/* Set the members up to `takes_decorated`, and leave the rest zero. */
struct suggestions {
	struct arena *arena;
	const char *wanted;
	bool takes_decorated; /* __NAME, NAME_noprof and a system call's entry match best */
	unsigned count;
	struct {
		const char *text;
		unsigned distance;
	} best[SUGGESTIONS];
};

/* Considers `prefix` followed by `name`, judged by `name` alone. */
void suggestions_consider(struct suggestions *suggestions, const char *prefix, const char *name);

/* "; did you mean a or b?", or `otherwise` if nothing is near. */
const char *suggestions_text(const struct suggestions *suggestions, const char *otherwise);

/* Considers the indexes' names that have one of these kinds, a bit for each. */
void suggestions_consider_names(struct suggestions *suggestions, struct question *question,
				uint32_t kinds);

/* Gives the text that suggests the nearest names of those kinds in the indexes. */
const char *suggest_name(struct question *question, const char *wanted, uint32_t kinds,
			 const char *otherwise);

#endif

/* The indexes of whichever kernel a log is speaking of. */
#ifndef QUERY_OOPS_KERNELS_H
#define QUERY_OOPS_KERNELS_H

#include "query/kernel/kernel.h"
#include "query/store/question.h"

/* What a log has said of its kernel. Both are "" until it has. */
struct kernel_name {
	char release[128];
	char build_id[41];
};

/* It must not be moved. */
struct kernels {
	const struct kernel *host;
	const struct indexes *given; /* by -i, or else the running kernel's; there may be none */
	bool only_given;

	struct kernel_name name; /* that these were looked for by: */
	struct indexes found;
	bool searched;

	uint64_t said[64]; /* hashes of what has been warned of */
	unsigned warnings;
};

void kernels_init(struct kernels *kernels, const struct kernel *host, const struct indexes *given,
		  bool only_given);
void kernels_free(struct kernels *kernels);

/* Gives the question that kernel's indexes. If there are none, it warns once and gives false. */
bool kernels_choose(struct kernels *kernels, const struct kernel_name *name,
		    struct question *question);

/* True the first time that it is asked about a subject of a kernel. */
bool kernels_is_news(struct kernels *kernels, const struct kernel_name *name, const char *subject);

#endif

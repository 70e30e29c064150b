/* The indexes of whichever kernel a log is speaking of. */
#ifndef QUERY_OOPS_KERNELS_H
#define QUERY_OOPS_KERNELS_H

#include "query/discovery/servers.h"
#include "query/target/kernel.h"

/* What a log has said of its kernel. The texts are "" until it has. */
struct kernel_name {
	char release[128];
	char build_id[41];
	bool has_offset;
	uint64_t offset; /* by which KASLR moved it in this boot */
};

/* The hashes of the last few subjects of a kernel, such as its modules. */
struct recent_subjects {
	uint64_t hashes[64];
	unsigned count;
};

/* This struct must not be moved. */
struct kernels {
	const struct kernel *host;
	const struct indexes *given; /* by -i, or else the running kernel's; there may be none */
	bool only_given;
	struct fetcher fetcher;
	unsigned failed_fetches;
	bool has_refused_file; /* that a server gave */

	struct kernel_name name; /* that these were looked for by: */
	struct indexes found;
	bool searched;

	struct recent_subjects warned_of, distrusted;
};

void kernels_init(struct kernels *kernels, const struct kernel *host, const struct indexes *given,
		  bool only_given);
void kernels_free(struct kernels *kernels);

/* Gives the question that kernel's indexes. If there are none, it warns once and gives false. */
bool kernels_choose(struct kernels *kernels, const struct kernel_name *name,
		    struct question *question);

/* True the first time that it is asked about a subject of a kernel. */
bool kernels_is_news(struct kernels *kernels, const struct kernel_name *name, const char *subject);

/*
 * Notes that a frame of vmlinux or a module did not fit the index. Its other frames may then fit by
 * chance, and have other lines. A kernel that the log names by its build id is never distrusted.
 */
void kernels_distrust(struct kernels *kernels, const struct kernel_name *name, const char *object);
bool kernels_distrusts(const struct kernels *kernels, const struct kernel_name *name,
		       const char *object);

#endif

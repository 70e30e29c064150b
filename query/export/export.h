/* Debug files for other tools, laid out in a directory as Debian's debug packages have them. */
#ifndef QUERY_EXPORT_EXPORT_H
#define QUERY_EXPORT_EXPORT_H

#include "query/export/debug_info.h"
#include "query/store/question.h"

struct export_options {
	const char *directory;
	const char *image; /* the boot image, or NULL to look for it under: */
	const char *root;
	bool is_without_code;
	struct progress progress;
};

/* Modules are named, since their records do not outlive the export of the next. */
struct export_subject {
	struct store *store;
	uint32_t object;
};

typedef VEC(struct export_subject) export_subjects;

/* vmlinux, and the modules that match any of the names or globs in the question's -m, or else all.
 */
bool export_choose(struct question *question, export_subjects *subjects);

enum export_outcome {
	EXPORT_WRITTEN,
	EXPORT_CURRENT, /* an earlier export of the same index is there */
	EXPORT_KEPT,	/* the debug package's file is there */
};

struct exported {
	enum export_outcome outcome;
	const char *name, *build_id, *path;
	uint64_t size;
};

/* Writes one file and its links. A failure leaves what was there. */
bool export_object(struct question *question, const struct export_options *options,
		   struct export_subject subject, struct exported *exported);

#endif

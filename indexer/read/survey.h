/* A first look at a file: enough to tell what it is and which others belong with it. */
#ifndef INDEXER_READ_SURVEY_H
#define INDEXER_READ_SURVEY_H

#include "schema/arch.h"
#include "schema/base/bytes.h"

struct survey {
	const char *path;     /* as messages name it */
	const char *location; /* where it is opened */
	const struct arch *arch;
	bool module;
	bool has_code, has_symbols;
	bool has_shared_dwarf; /* in a dwz file */
	uint64_t file_size;
	uint64_t dwarf_size;	/* 0 if it has none */
	struct bytes build_id;	/* may be empty */
	const char *identity;	/* the build id in hexadecimal, or else a hash of the file */
	const char *name;	/* "vmlinux", the module's, or "" if the file does not tell */
	const char *place;	/* of a module in the kernel's tree, or else its name */
	const char *release;	/* a module's, or NULL */
	const char *debug_link; /* the name of its debug file, or NULL */
	uint32_t debug_link_crc;
};

/* Safe to call from several threads, each with its own arena. */
bool survey_file(const char *path, struct arena *arena, struct survey *survey, struct error *error);

/* Whether `debug` is the file that `stripped` names in its debug link. */
bool survey_is_linked_twin(const struct survey *stripped, const struct survey *debug);

/* The order of an index's objects: vmlinux, and the modules as a walk of the tree would meet them.
 */
int objects_order(const struct survey *a, const struct survey *b);

/* One object to index. The two files are the same unless it was split. */
struct input {
	const struct survey *debug; /* DWARF and symbols */
	const struct survey *image; /* code and tables */
};

#endif

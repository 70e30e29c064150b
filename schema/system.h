/* What both programs must agree on about a machine: which kernel it runs, and where indexes go. */
#ifndef SCHEMA_SYSTEM_H
#define SCHEMA_SYSTEM_H

#include "schema/base/bytes.h"

#define SYSTEM_INDEXES "/var/lib/probedex"

/* The directory that stands for /: $PROBEDEX_SYSROOT, or "". */
const char *system_root(void);

/* The GNU build id among ELF notes, or nothing. */
struct bytes notes_build_id(struct bytes notes, bool big_endian);

/*
 * From one of /sys's files of notes. Nothing if it has none; with `at` NULL if it cannot be read.
 */
struct bytes system_build_id(const char *path, struct arena *arena);

struct running {
	struct bytes build_id; /* as system_build_id() gives it */
	const char *release;   /* "" if it is not known */
};

struct running system_running(const char *root, struct arena *arena);

/* The user's own directory of indexes, which may not exist yet. NULL if the user has no home. */
const char *system_user_cache(struct arena *arena);

/* Where this user puts an index: that directory, or the system's for root. */
const char *system_own_indexes(struct arena *arena);

/* Whether a file that starts so is an ELF core file, or a dump in one of makedumpfile's formats. */
bool is_memory_dump(struct bytes start);

#define DUMP_ADVICE                                                                               \
	"For the crash, give the log from vmcore-dmesg or makedumpfile --dump-dmesg to probedex " \
	"--decode; for the memory, use drgn or crash"

#endif

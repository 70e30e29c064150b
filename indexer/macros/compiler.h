/* Running a C compiler on a kernel's headers, much as the kernel's build does. */
#ifndef INDEXER_MACROS_COMPILER_H
#define INDEXER_MACROS_COMPILER_H

#include "indexer/macros/headers.h"
#include "schema/arch.h"

struct compiler {
	struct arena *arena;
	const struct arch *arch;
	string_vec command;	/* the program, and the options of every run */
	string_vec directories; /* where headers are looked for */
	string_vec prelude;	/* the options with which a file sees the kernel's headers */
	char *scratch;		/* a directory of our own */
};

/* The words of $CC, or else an installed compiler for the architecture. */
bool compiler_find(const struct headers *headers, const struct arch *arch, struct arena *arena,
		   string_vec *command, struct error *error);

/* After a failure too, the compiler must be closed. */
bool compiler_open(struct compiler *compiler, const struct headers *headers,
		   const struct arch *arch, struct arena *arena, struct error *error);
void compiler_close(struct compiler *compiler);

enum compiler_task {
	COMPILER_DEFINITIONS, /* preprocess with the headers, and keep each #define */
	COMPILER_EXPAND,      /* preprocess without them */
	COMPILER_CHECK,	      /* parse what is preprocessed */
	COMPILER_BUILD,	      /* optimise that into an object file */
};

struct compiled {
	char *output;		 /* the text, or the object's path */
	const char *diagnostics; /* also after a failure */
};

/* The source is `first` and then `rest`. The error quotes the compiler's first. */
bool compiler_run(const struct compiler *compiler, enum compiler_task task, struct bytes first,
		  struct bytes rest, struct compiled *result, struct error *error);

/* Starts the lines of a source that may be in error. They are dropped, and it is tried again. */
#define NUMBERED_FILE "<trial>"
#define NUMBERED_LINES "# 1 \"" NUMBERED_FILE "\"\n"

enum { MAX_ROUNDS = 6 };

/* Marks those of `count` such lines that have an error. False if all were marked before. */
bool compiler_blames(const struct compiled *compiled, uint32_t count, bool *dropped);

/* Appends to a source. */
PRINTF_LIKE(2) void put_source(struct buffer *source, const char *format, ...);

#endif

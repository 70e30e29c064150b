/*
 * What the source declares, apart from the code made of it: files, functions
 * and compilation units. A function is stored once, however often it was
 * inlined, and its bodies refer to its variables by position.
 */
#ifndef SCHEMA_SOURCE_H
#define SCHEMA_SOURCE_H

#include "schema/codec.h"

enum variable_flag {
	VARIABLE_PARAMETER = 1,
	VARIABLE_EXTERNAL = 2, /* visible to other units */
	VARIABLE_DECLARED = 4, /* `extern`: defined elsewhere */
	VARIABLE_FIXED = 8,    /* has `location` */
};

struct variable {
	const char *name;
	uint32_t flags, type;
	uint32_t line;
	/*
	 * Which of its function's blocks declares it; 0 is the outermost. For a global
	 * that link-time optimisation moved here, 1 + the unit that declares it.
	 */
	uint32_t block;
	struct bytes location; /* of a global, static or constant: the same at every address */
};

typedef VEC(struct variable) variable_vec;

struct function {
	const char *name;
	uint32_t file, line;
	uint32_t return_type;
	variable_vec variables; /* of all its blocks; parameters in their order */
};

/* A function is stored in two parts, since a question passes many that it does not look into. */
struct declaration {
	uint32_t name; /* its number among the names */
	uint32_t file, line;
};

/* A record of either part is keyed by its first function's number. Only the last is shorter. */
enum { DECLARATIONS_PER_PAGE = 64, LOCALS_PER_PAGE = 16 };

typedef VEC(struct declaration) declaration_vec;

void code_declarations(struct codec *codec, declaration_vec *page);

/*
 * The return type and the variables; the function's line must be set. A record
 * holds those of a page of functions, one after another.
 */
void code_locals(struct codec *codec, struct function *function);

enum unit_flag {
	UNIT_ASSEMBLY = 1,
	UNIT_FOREIGN = 2, /* neither C nor assembly */
	UNIT_REDUCED = 4, /* C without types or variables, as -g1 gives */
};

struct unit {
	uint32_t flags, file;
	variable_vec globals;
};

void code_unit(struct codec *codec, struct unit *unit);

/* A body that has statements from a file, and between which lines. */
struct file_use {
	uint64_t body;
	uint32_t first_line, last_line;
};

struct file {
	const char *path; /* relative to the source tree */
	VEC(struct file_use) uses;
};

/* A reader that wants only the path may stop after code_file_path(). */
void code_file_path(struct codec *codec, struct file *file);
void code_file(struct codec *codec, struct file *file);

/* A file's text, as it was on disk. */
void code_source(struct codec *codec, struct bytes *source);

/* No longer file is embedded. */
enum { MAX_SOURCE_LINES = 1 << 20 };

/* Neighbouring lines of a file. */
struct excerpt {
	uint32_t gap;	  /* how many lines before it are left out */
	const char *text; /* with a newline after each line but the last */
};

/* A file's statements. */
struct excerpts {
	uint32_t lines; /* of the whole file */
	VEC(struct excerpt) list;
};

void code_excerpts(struct codec *codec, struct excerpts *excerpts);

/* Whether they lie within their file, and that is within the limit. A reader must ask. */
bool excerpts_fit(const struct excerpts *excerpts);

#endif

/*
 * An open index. The file is not trusted: every block is verified when it is
 * read, and every number is checked where it is used.
 *
 * Like a cursor, a store remembers its first failure and gives empty records
 * from then on, so the resolver need not check each look-up. No answer may be
 * shown or acted on before store_ok() has been asked.
 *
 * Records belong to the store, and live until store_trim() or store_close().
 */
#ifndef QUERY_STORE_STORE_H
#define QUERY_STORE_STORE_H

#include "schema/arch.h"
#include "schema/body.h"
#include "schema/call.h"
#include "schema/detail.h"
#include "schema/doubt.h"
#include "schema/enumerator.h"
#include "schema/hazard.h"
#include "schema/label.h"
#include "schema/line_map.h"
#include "schema/macro.h"
#include "schema/name.h"
#include "schema/object.h"
#include "schema/source.h"
#include "schema/tracepoint.h"
#include "schema/type.h"
#include "schema/unwind.h"

struct store;

/* vmlinux or a module, and the index that has it. */
struct module {
	struct store *store;
	uint32_t number;
	struct object object;
};

static inline bool is_vmlinux(const struct module *module)
{
	return !(module->object.flags & OBJECT_MODULE);
}

/* For a program, which calls it once and first: sets SQLite up for one thread. */
void store_configure(void);

/* NULL on failure. The path must outlive the store. */
struct store *store_open(const char *path, struct error *error);
void store_close(struct store *store);

/* For DEFER(): closes the store, unless the pointer to it has been set to NULL. */
void store_release(struct store **store);

bool store_ok(const struct store *store, struct error *error);

/* Call between questions: forgets what it has read if that is much. */
void store_trim(struct store *store);

/* Sets how many bytes store_trim() lets it keep, up to 512 MiB. */
void store_limit(struct store *store, size_t bytes);

/* Forgets all records, and allocates nothing. It makes the store sound after abandoned work. */
void store_forget(struct store *store);

/* One of an index's modules, and the later index that has a module of the same name. */
struct replacement {
	uint32_t object;
	struct store *by;
};

typedef VEC(struct replacement) replacement_vec;

/* From here on, no name leads to that module. The arena must outlive the store. */
void store_replace(struct store *store, struct replacement replacement, struct arena *arena);
const replacement_vec *store_replacements(const struct store *store);

/* Whoever goes through the objects by number must pass over those for which this is true. */
bool store_is_replaced(const struct store *store, uint32_t object);

const char *store_path(const struct store *store);
const struct build *store_build(const struct store *store);
const struct arch *store_arch(const struct store *store);

/* These never give NULL. Number 0 is an empty function, void, and a file without a name. */
const struct module *store_module(struct store *store, uint32_t number);
const struct function *store_function(struct store *store, uint64_t number);
struct declaration store_declaration(struct store *store, uint64_t function);
const char *store_name_text(struct store *store, uint32_t number);
const struct type *store_type(struct store *store, uint64_t number);
const struct file *store_file(struct store *store, uint64_t number);
const char *store_path_of(struct store *store, uint64_t file);
const struct unit *store_unit(const struct module *module, uint64_t number);

/* False unless the file's text was embedded. */
bool store_source(struct store *store, uint64_t file, struct bytes *text);

/* NULL unless the file's statements were embedded. They fit their file. */
const struct excerpts *store_statements(struct store *store, uint64_t file);

/* A body may be decoded anew, into `arena`, so it lives as long as both that and the records. */
const struct body *store_body(const struct module *module, uint64_t number, struct arena *arena);
const struct line_map *store_line_map(const struct module *module, uint64_t number,
				      struct arena *scratch);

/* The symbols at the last address that has any, up to this one, or NULL. */
const struct aliases *store_aliases(const struct module *module, uint64_t address);

/* Those at every address, rising, and then NULL. */
const struct aliases **store_all_aliases(const struct module *module, struct arena *arena);

enum nokprobe_reason store_nokprobe(const struct module *module, uint64_t address);

/* The enums that may have a name with this hash. NULL if the index has no enumerators. */
const struct enum_bucket *store_enum_bucket(struct store *store, uint32_t hash);

/* In an index that has enumerators, locations also name the registers of their entry values. */
static inline bool store_has_enumerators(struct store *store)
{
	return store_enum_bucket(store, 0) != NULL;
}

/* The units that define an enum. Ask only for one that schema/enumerator.h says has them. */
const u64_vec *store_enum_units(struct store *store, uint64_t type);

/* The same for any enum. NULL if the index does not say, as it does not for most. */
const u64_vec *store_any_enum_units(struct store *store, uint64_t type);

/* The enums that no header defines, rising. NULL if the index does not say. */
const u64_vec *store_local_enums(struct store *store);

/* All lists are empty if the index lacks the name. */
struct name store_name(struct store *store, const char *text, struct arena *arena);

/* The number for which store_name_text() gives a text, or 0. */
uint32_t store_name_number(struct store *store, const char *text);

/* Walks the names that start with a prefix, in order. Set `store` and `prefix`. */
struct name_walk {
	struct store *store;
	const char *prefix;
	struct name_reader at; /* the current name; store_walk_name() gives its lists */
	uint64_t page;
	bool started;
};

bool store_walk_next(struct name_walk *walk);
struct name store_walk_name(const struct name_walk *walk, struct arena *arena);

bool store_has_macros(struct store *store);

/* Walks in order the macros that start with `prefix`. Set that, and a `store` that has macros. */
struct macro_walk {
	struct store *store;
	const char *prefix;
	uint32_t page, next;
};

/* NULL at the end. */
const struct macro *store_next_macro(struct macro_walk *walk);

const char *store_macro_header(struct store *store, const struct macro *constant);

/*
 * False for an index of an earlier release, in which any statement may be in doubt. Any address
 * gives the same answer, but one that store_doubt() is asked about too costs no further block.
 */
bool store_has_doubts(const struct module *module, uint64_t address);

/* NULL if nothing is held against the statement at this address and view. */
const struct doubt *store_doubt(const struct module *module, struct view_address at);

/* The page that has those of an address. NULL for an index of release 1.0. */
const u64_vec *store_hazards(const struct module *module, uint64_t address);

/* Gives a function's labels, by line. False if the index is of release 1.0, and has none. */
bool store_labels(struct store *store, uint64_t function, label_vec *labels);

/* NULL for an index of release 1.0. */
const struct tracepoints *store_tracepoints(const struct module *module);

bool store_has_calls(const struct module *module);

/* Walks the pages of calls that cover a range of addresses, from the last. Set all but `page`. */
struct call_walk {
	const struct module *module;
	uint64_t start, end;
	const u64_vec *callees; /* if not NULL, a page that has none of these comes out empty */
	struct call_page page;
};

/* With `callees`, it decodes the page anew, into `arena`. False at the end. */
bool store_previous_calls(struct call_walk *walk, struct arena *arena);

/* NULL for an index of release 1.0. In that, the details of types and functions are all zeros. */
const struct object_detail *store_object_detail(const struct module *module);
const struct type_detail *store_type_detail(struct store *store, uint64_t type);
const struct function_detail *store_function_detail(struct store *store, uint64_t function);

/* NULL if the place is not known. */
const char *store_place_path(struct store *store, struct type_place place);

/* NULL past the object's last page. */
const struct unwind_page *store_unwind_page(const struct module *module, uint64_t number);

struct stream_size {
	uint64_t blocks, stored, plain;
};

struct store_sizes {
	uint64_t file;
	struct stream_size streams[STREAM_END]; /* [0] is for streams that we do not know */
};

void store_measure(struct store *store, struct store_sizes *sizes);

/* The digest that the index states, which store_check() verifies. */
const char *store_digest(struct store *store, struct arena *arena);

/* Verifies SQLite's structure, the digest and every record. */
void store_check(struct store *store);

#endif

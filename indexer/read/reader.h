/* What the files of read/ share while they turn one batch's DWARF into records. */
#ifndef INDEXER_READ_READER_H
#define INDEXER_READ_READER_H

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>

#include "indexer/read/binary.h"
#include "indexer/read/elf_file.h"
#include "schema/expression.h"

/* The sections that we decode ourselves, because libdw drops their views. */
struct debug_sections {
	struct bytes info, line, str, line_str, loc, loclists, addr, frame;
};

struct debug_sections debug_sections_of(Elf *elf);

struct binary {
	const struct input *input;
	struct arena arena;
	struct image image;
	struct elf_file debug_file, image_file;
	Dwfl *dwfl; /* relocates a module's DWARF */
	Elf *elf;   /* the debug file, or what the Dwfl made of it */
	struct debug_sections sections;
	u64_vec units;	     /* the offsets of their DIEs */
	const char *problem; /* why there are no more units, or NULL */
	bool is_export;

	pthread_mutex_t lock; /* for making a Dwarf, and for: */
	GSList *idle_frames;  /* Dwarfs that only read frame rules, kept for their index of them */
};

/* A new handle, or NULL. */
Dwarf *binary_dwarf(struct binary *binary);

struct source_file {
	const char *directory, *name;
	const char *path; /* in the source tree; NULL until it is needed */
	uint32_t number;  /* in the batch; 0 until it is first used */
};

/* The fields of a line program's header that running it takes. */
struct line_program {
	struct bytes code, operand_counts;
	uint8_t address_step, line_range, opcode_base;
	int8_t line_base;
	bool default_is_statement;
};

/* What a compiler or its options take from its DWARF. */
enum flaw {
	FLAW_UNTRACKED = 1,   /* a variable has one location, wherever the optimiser moves it */
	FLAW_UNOPTIMISED = 2, /* a variable has one slot, which the prologue fills */
	FLAW_FEW_STRUCTS = 4, /* most structs that the unit uses are only declared */
	FLAW_PREMATURE = 8,   /* a location may start before its register is filled */
	FLAW_UNTOLD_CONVENTIONS = 16, /* it changes those of static functions without a word */
};

/* The modules and types around a Rust function. */
struct rust_path {
	uint64_t offset; /* of its DIE */
	const char *path;
};

/* One DWARF unit: the one being read, or one that it refers into. */
struct context {
	Dwarf_Die die;
	Dwarf_Die skeleton; /* the same DIE, unless the unit is split */
	Dwarf_Half version;
	uint8_t unit_type, address_size, offset_size;
	uint32_t number; /* among the object's units; that of the unit being read if it has none */
	bool numbered;
	struct debug_sections sections;
	uint64_t base_address, addr_base, loclists_base;
	const char *directory, *name;
	const char *roots[3]; /* where its paths may be relative to */
	unsigned flaws;
	bool is_rust;
	VEC(struct rust_path) paths; /* by offset; empty until one is needed */
	bool has_files, scanned;
	VEC(struct source_file) files;
	struct line_program program;
};

/* Which variable or block of which function a DIE declares. */
struct origin {
	uint32_t function, position;
};

struct reader {
	struct binary *binary;
	const struct image *image;
	struct batch *batch;
	Dwarf *dwarf;
	Dwarf *frames;
	Dwarf_CFI *eh_frame;
	bool looked_for_eh_frame;
	GHashTable *files, *types, *functions; /* the batch's records, by identity */
	GHashTable *repeats;		       /* types with members, by a cheaper identity */
	struct arena lasting;		       /* as long as the reader */
	struct buffer content;		       /* what is being hashed */
	VEC(struct member) members;	       /* a stack: those of the types being read */
	VEC(struct location) locations;	       /* of the list being read */

	uint32_t *memo; /* by a DIE's offset in the unit; all zeros between units */
	size_t memo_size;
	VEC(uint32_t) memo_used;

	/* These four are emptied after each unit. */
	struct arena scratch, layout_arena;
	GHashTable *contexts;	  /* by Dwarf_CU */
	GHashTable *foreign_memo; /* by the address of a DIE in another unit */

	/* The rest, from here on, is zeroed after each unit. */
	struct context *context;
	struct unit_record unit;
	size_t unit_size; /* from its DIE on; no more than the memo covers */

	VEC(struct layout *) layouts; /* by abbreviation code */
	VEC(struct origin) origins;
	VEC(Dwarf_Die) pending_tags, pending_bodies;
	VEC(Dwarf_Die) codeless; /* functions that are defined, but have no body */
	row_vec rows;		 /* by address, with DWARF's file numbers */
	bool *row_taken;
	unsigned depth;
	const char *failure; /* the first thing that went wrong */
};

/* Notes that the unit cannot be read; NULL for libdw's own reason. Returns 0. */
uint32_t reader_fail(struct reader *reader, const char *reason);

/* die.c: attributes, and what is remembered about a DIE. */

enum attribute {
	AT_NAME,
	AT_TYPE,
	AT_ORIGIN,
	AT_SPECIFICATION,
	AT_DECLARATION,
	AT_EXTERNAL,
	AT_FILE,
	AT_LINE,
	AT_COLUMN,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_CALL_COLUMN,
	AT_LOCATION,
	AT_VIEWS,
	AT_CONSTANT,
	AT_LOW_PC,
	AT_RANGES,
	AT_ENTRY_PC,
	AT_ENTRY_VIEW,
	AT_FRAME_BASE,
	AT_BYTE_SIZE,
	AT_BIT_SIZE,
	AT_BIT_OFFSET,
	AT_DATA_BIT_OFFSET,
	AT_MEMBER_LOCATION,
	AT_ENCODING,
	AT_COUNT,
	AT_UPPER_BOUND,
	AT_ALIGNMENT,
	AT_PROTOTYPED,
	AT_INLINE,
	AT_NORETURN,
	ATTRIBUTES
};

/* A DIE's attributes, found in one pass. */
struct attributes {
	uint32_t present;
	Dwarf_Attribute at[ATTRIBUTES];
};

void attributes_read(struct reader *reader, Dwarf_Die *die, struct attributes *attributes);

/* Fills in what a definition leaves to the declaration that it completes. */
void attributes_complete(struct reader *reader, struct attributes *attributes);

static inline Dwarf_Attribute *attribute(struct attributes *attributes, enum attribute which)
{
	return attributes->present >> which & 1 ? &attributes->at[which] : NULL;
}

/* 0 or "" if the attribute is absent, or not a constant. The text is libdw's. */
uint64_t attribute_number(struct attributes *attributes, enum attribute which);
const char *attribute_name(struct reader *reader, struct attributes *attributes);

/* False if the attribute is absent; a broken reference fails the unit too. */
bool attribute_die(struct reader *reader, struct attributes *attributes, enum attribute which,
		   Dwarf_Die *die);

/* A constant as a signed number. Only DW_FORM_sdata and its like are ever negative. */
bool form_constant(Dwarf_Attribute *attribute, uint64_t *value);

int die_tag(struct reader *reader, Dwarf_Die *die);
bool die_first_child(struct reader *reader, Dwarf_Die *parent, Dwarf_Die *child);
bool die_next_sibling(struct reader *reader, Dwarf_Die *die);

#define die_each_child(reader, child, parent)                               \
	for (bool more_ = die_first_child(reader, parent, &(child)); more_; \
	     more_ = die_next_sibling(reader, &(child)))

/* One number for each DIE, 0 at first, and forgotten with the unit. */
uint32_t memo_get(const struct reader *reader, const Dwarf_Die *die);
void memo_set(struct reader *reader, const Dwarf_Die *die, uint32_t value);

void memo_clear(struct reader *reader);

/*
 * Bounds recursion on DIEs that nest or refer without end. Pair a true result with reader_leave().
 */
bool reader_enter(struct reader *reader);
void reader_leave(struct reader *reader);

/* layouts.c */

/* Where every DIE of one abbreviation has its attributes. */
struct layout {
	int tag;
	bool has_children;
	uint32_t size; /* of such a DIE; 0 if that varies, and then nothing below is set */

	uint32_t sibling; /* the offset in the DIE of its DW_AT_sibling, if that is a ref4 */
	uint32_t present, count;
	struct placed_attribute {
		Dwarf_Attribute attribute;
		uint32_t slot;
		uint32_t offset; /* in the DIE; 0 if the value is in the abbreviation */
	} at[];
};

/* 1 + the enum attribute for a DW_AT code, or 0. */
unsigned attribute_slot(unsigned code);

/* NULL for a DIE that is not in the unit being read, or too close to its end. */
const struct layout *layout_of(struct reader *reader, Dwarf_Die *die);

/* context.c */

struct context *context_of(struct reader *reader, Dwarf_CU *cu);

/* Makes a unit the one being read. False if its split part is missing. */
bool context_begin(struct reader *reader, Dwarf_Die *unit, uint32_t number);

/* An entry of .debug_addr. */
uint64_t context_address(struct reader *reader, const struct context *context, uint64_t index);

/* producer.c: a set of enum flaw, from a unit's DW_AT_producer. */

unsigned producer_flaws(const char *producer, const struct debug_sections *sections);

/* The compiler's name and version, and of its options only those that FLAW_FEW_STRUCTS is about. */
const char *producer_compiler(const char *producer, struct arena *arena);

/* files.c: the batch's number for a file, or 0. */

void files_read_header(struct reader *reader, struct context *context);
uint32_t file_numbered(struct reader *reader, struct context *context, uint64_t index);
uint32_t file_of_attribute(struct reader *reader, struct attributes *attributes,
			   enum attribute which);
uint32_t file_of_unit(struct reader *reader);

/* Only the name as the DWARF spells it, or "". The file does not come into the index for this. */
const char *file_name_of_attribute(struct reader *reader, struct attributes *attributes,
				   enum attribute which);

/* Where a DIE is declared, with the path in the batch's arena. Nor does the file come in for this.
 */
struct source_place place_of(struct reader *reader, struct attributes *attributes);

/* lines.c */

void lines_read(struct reader *reader);

/* Gives a body the unit's rows that lie in its ranges. */
void lines_take(struct reader *reader, struct body *body);

/* types.c: the batch's number for a type. */

/* The type that a DIE's DW_AT_type names. */
uint32_t type_of(struct reader *reader, struct attributes *attributes);

/* The index's encoding for a DW_ATE value. */
uint32_t type_encoding_of(uint64_t encoding);

/* Call for each tag at file scope, before any type is read. */
void type_note_file_scope(struct reader *reader, Dwarf_Die *die);
void type_read_named(struct reader *reader, Dwarf_Die *die);

/* Call for each enum in any scope: its enumerators count though nothing has its type. */
void type_read_enum(struct reader *reader, Dwarf_Die *die);

/* Makes the definition that a DW_TAG_imported_declaration refers to this unit's too. */
void type_read_imported(struct reader *reader, Dwarf_Die *import);

/* Reads the definitions of the tags that were met. */
void types_finish_unit(struct reader *reader);

/* For the hash of something that refers to a type. */
void content_add_type(struct reader *reader, uint32_t type);

/* Ends the content begun at `start`, and looks it up. NULL if it is new; then `hash` is set. */
struct identity *content_find(struct reader *reader, size_t start, GHashTable *set,
			      XXH128_hash_t *hash);

/* functions.c */

/* Reads a variable's declaration. False if it has no name. */
bool variable_read(struct reader *reader, Dwarf_Die *die, struct attributes *attributes,
		   struct variable *variable);

struct instance {
	uint32_t function, unit;
};

/* The function that a subprogram or an inline instance is the code of. */
struct instance function_of(struct reader *reader, Dwarf_Die *die, struct attributes *attributes);

/* What a variable or block of a function that has been read stands for, or NULL. */
const struct origin *origin_of(struct reader *reader, Dwarf_Die *die,
			       struct attributes *attributes);

/* rust.c: the name in the index of the function that a DIE declares. It lasts for the unit. */

const char *rust_function_name(struct reader *reader, Dwarf_Die *die, const char *name);

/* locations.c */

/* For each binding of a body, the address of its DIE. May be NULL. */
typedef VEC(const void *) bindings_by_die;

/* Reads a location, a list of them or a constant. Lists without a usable entry give none. */
void locations_read(struct reader *reader, Dwarf_Attribute *location, Dwarf_Attribute *views,
		    bindings_by_die *bindings, struct binding *binding);

/* expressions.c: the result is in the batch's arena. */

struct bytes expression_read(struct reader *reader, struct context *context, struct bytes dwarf,
			     bindings_by_die *bindings);
struct bytes expression_of_constant(struct reader *reader, Dwarf_Attribute *constant);
struct bytes expression_of_op(struct reader *reader, struct op op);

enum expression_need {
	NEEDS_REGISTERS = 1,
	NEEDS_FRAME = 2, /* the frame base, the CFA or the stack pointer */
	NEEDS_ENTRY = 4, /* a value from the function's entry */
};

unsigned expression_needs(struct bytes expression, const struct arch *arch);

/* convention.c */

/* Where a parameter is when its function is entered. */
struct arrival {
	uint32_t variable; /* its position in the function */
	struct bytes expression;
};

typedef VEC(struct arrival) arrival_vec;

/* Those that are certain, for a function that has been read. The vector lasts for the unit. */
arrival_vec convention_arrivals(struct reader *reader, Dwarf_Die *declaration);

/* untracked.c: both take a body that has its rows. */

/* For FLAW_UNTRACKED: replaces each location that may be false. */
void untracked_mend(struct reader *reader, struct body *body, Dwarf_Die *declaration,
		    uint64_t stated_entry);

/* For FLAW_UNOPTIMISED: takes the frame base away from the prologue. */
void unoptimised_mend(struct body *body);

/* premature.c: for FLAW_PREMATURE, drops the locations that the parameters' own put in doubt. */

void premature_mend(struct body *body);

/* exported.c */

/* Stands in for the analysis of a body's statements. Its rows' columns hold enum row_verdict. */
void exported_take_verdicts(struct reader *reader, struct body *body);

/* A label in an inline instance is a further entry. */
void exported_add_entry(struct reader *reader, Dwarf_Die *label, struct scope *scope);

/* bodies.c */

/* Reads a subprogram, if it has code. */
void body_read(struct reader *reader, Dwarf_Die *die);

/* Makes bodies for the rows that no subprogram took. */
void bodies_from_alias_groups(struct reader *reader);

/* frames.c */

void frame_rules_read(struct reader *reader, struct body *body);
void frames_release(struct reader *reader);

#endif

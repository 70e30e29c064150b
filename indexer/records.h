/*
 * What the reader hands to the writer.
 *
 * A batch is a run of one object's units. It numbers its own files, types and
 * functions from 1; the writer gives them their numbers in the index, and
 * knows the ones that it has already by a hash of their content.
 */
#ifndef INDEXER_RECORDS_H
#define INDEXER_RECORDS_H

#include <glib.h>
#include <xxhash.h>

#include "schema/body.h"
#include "schema/detail.h"
#include "schema/doubt.h"
#include "schema/label.h"
#include "schema/object.h"
#include "schema/source.h"
#include "schema/tracepoint.h"
#include "schema/type.h"
#include "schema/unwind.h"

struct identity {
	XXH128_hash_t hash; /* of the content, with other records given by their hashes */
	uint32_t number;    /* in the batch; once that is merged, in the index */
};

/* A set of struct identity pointers, by hash. */
GHashTable *identity_set_new(void);

/*
 * Gives a record its number among those of a set. If it is new, adds and returns
 * `size` zeroed bytes that begin with its identity; otherwise NULL.
 */
void *identity_admit(struct arena *arena, GHashTable *set, struct identity *identity, size_t size);

struct file_record {
	struct identity identity;
	const char *path;
};

/* Where a type is declared. */
struct source_place {
	const char *path; /* or NULL */
	uint32_t line;
};

struct type_record {
	struct identity identity;
	struct type type;	   /* an enum's target is its integer type */
	struct type_detail detail; /* without places */
	struct source_place place; /* of a typedef */
	uint32_t placed;	   /* for a tag: the last definition whose place was noted */
	bool named;		   /* at file scope, so that it can be asked for by name */
	bool defined;		   /* it is an enum, a definition, or a tag that has one */
	bool at_file_scope;	   /* for an anonymous enum */
};

struct function_record {
	struct identity identity;
	struct function function;
	struct function_detail detail;
	uint32_t column;
	u64_vec labels;		/* the lines of its labels, in order */
	label_vec named_labels; /* those that are stored, by line, without their function */
};

struct unit_tag {
	uint32_t tag, definition;
	struct source_place place; /* at least the first time that the batch has the two */
};

struct unit_enum {
	uint32_t type;
	bool is_local; /* a .c file defines it, and no header */
};

struct unit_record {
	uint32_t number;
	struct unit unit;
	bool untracked;		     /* it has variables that the compiler did not track */
	bool only_shares;	     /* it holds an export's types for the other units */
	u64_vec header_globals;	     /* the positions of those that a header defines */
	VEC(struct unit_tag) tags;   /* the structs, unions and enums that it defines */
	VEC(struct unit_enum) enums; /* C's that it defines, named or not, in any scope */
};

/* The lines of one file that a body has statements for. */
struct line_span {
	uint32_t file, first, last;
};

struct body_record {
	struct body body;
	VEC(struct line_span) spans;
	u64_vec alias_groups; /* the positions, among its object's, of the aliases in its code */
};

enum call_kind { CALL_INDIRECT, CALL_ADDRESS, CALL_IMPORT };

/* It is packed, since all of a build's are held until the end. */
struct call_record {
	uint64_t address : 40;
	bool tail : 1;
	enum call_kind kind : 2;
	union {
		uint64_t target;
		const char *import;
	};
};

typedef VEC(struct call_record) call_record_vec;

/* What an object holds apart from DWARF. Shared by its batches. */
struct object_record {
	struct object object;
	aliases_vec alias_groups; /* by address; the writer fills in their bodies */
	nokprobe_vec nokprobe;
	struct tracepoints tracepoints;
	struct object_detail detail; /* the writer fills in its types and globals */
	struct unwind_page unwind;   /* all of them */
};

struct batch {
	struct arena arena;
	uint64_t first_body; /* its reference; set by the writer */
	struct object_record *object;
	bool last; /* of its object */
	VEC(struct file_record *) files;
	VEC(struct type_record *) types; /* each after all that it refers to */
	VEC(struct function_record *) functions;
	VEC(struct unit_record) units;
	VEC(struct body_record) bodies;
	bool has_calls;	       /* the object's code is at hand, and understood */
	call_record_vec calls; /* by address */
	doubt_vec doubts;
	u64_vec hazards;
	string_vec problems; /* what could not be read */
};

#endif

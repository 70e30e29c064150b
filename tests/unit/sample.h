/* Seeded random records of every stream, for the unit tests and the fuzzers. */
#ifndef TESTS_UNIT_SAMPLE_H
#define TESTS_UNIT_SAMPLE_H

#include "schema/body.h"
#include "schema/call.h"
#include "schema/detail.h"
#include "schema/doubt.h"
#include "schema/enumerator.h"
#include "schema/expression.h"
#include "schema/hazard.h"
#include "schema/label.h"
#include "schema/macro.h"
#include "schema/name.h"
#include "schema/object.h"
#include "schema/source.h"
#include "schema/tracepoint.h"
#include "schema/type.h"
#include "schema/unwind.h"

/* `state` starts as the seed. What is rolled lives in `arena`. */
struct dice {
	uint64_t state;
	struct arena *arena;
};

/* Below `limit`. */
uint32_t roll(struct dice *dice, uint32_t limit);

/* Of up to `bits` bits. Every length is as likely as another, and extremes are common. */
uint64_t roll_bits(struct dice *dice, unsigned bits);

struct bytes roll_bytes(struct dice *dice, uint32_t size_limit);

/* Any operation, in its general form. */
struct op roll_op(struct dice *dice);

union sample {
	struct body body;
	struct unit unit;
	aliases_vec alias_groups;
	nokprobe_vec nokprobe_ranges;
	declaration_vec declarations;
	struct function locals;
	struct bytes source;
	struct excerpts excerpts;
	struct type type;
	struct file file;
	VEC(struct name) names;
	struct object object;
	struct build build;
	struct enum_bucket enum_bucket;
	u64_vec enum_units;
	macro_vec macro_page;
	struct call_page call_page;
	u64_vec local_enums;
	doubt_vec doubts;
	type_detail_vec type_details;
	function_detail_vec function_details;
	struct object_detail object_detail;
	struct unwind_page unwind_page;
	label_vec labels;
	u64_vec hazards;
	struct tracepoints tracepoints;
};

union sample sample_make(enum stream stream, uint64_t seed, struct arena *arena);

/* A block whose records are the samples of `count` seeds, each numbered by its seed. */
struct plain_block sample_block(enum stream stream, uint64_t first_seed, uint32_t count,
				struct arena *arena);

/* False on damage. */
bool sample_decode(enum stream stream, struct record record, struct arena *arena,
		   union sample *sample);

#endif

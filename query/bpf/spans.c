#include "query/bpf/spans.h"

#include "query/bpf/guard.h"
#include "query/bpf/terms.h"

/* The first value that a start carries is its time. No end pairs with a start whose time is 0. */
#define START_TIME ((long)offsetof(struct bpf_entry_value, number))

static bool compile_key(struct compiler *compiler, const struct term *key)
{
	compiler->variable = "the key";
	if (!compile_term(compiler, key, 64))
		return false;
	asm_store(compiler->out, 8, REG_SCRATCH, SCRATCH(key), R0);
	return true;
}

/*
 * Counts a hit that could not change the table. The start that the table has under its key must not
 * pair with a later end. A lookup takes no lock.
 */
static void miss_hit(struct compiler *compiler, struct label next)
{
	struct assembler *out = compiler->out;

	asm_count(out, REG_SHARED, SHARED(nested));
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, next);
	asm_store_constant(out, 8, R0, START_TIME, 0);
	asm_jump(out, next);
}

bool compile_span_start(struct compiler *compiler, const struct term *key, const term_vec *carried)
{
	struct assembler *out = compiler->out;
	struct label missed = asm_label(out), done = asm_label(out);

	if (!compile_key(compiler, key))
		return false;
	for (uint32_t i = 0; i < carried->count; i++)
		if (!compile_save(compiler, carried->at[i], 64,
				  SCRATCH(carried) + (long)(i * sizeof(struct bpf_entry_value))))
			return false;
	guarded_update(compiler, MAP_SPANS, SCRATCH(key), SCRATCH(carried), BPF_ANY, missed);
	asm_jump_if(out, R0, BPF_JNE, 0, missed);
	asm_count(out, REG_SHARED, SHARED(starts));
	asm_jump(out, done);
	asm_place(out, missed);
	miss_hit(compiler, done);
	asm_place(out, done);
	return true;
}

/* A new task may have a dead one's address or id, and so find a start from before its own birth. */
static bool check_start_time(struct compiler *compiler, const struct term *born, struct label stale)
{
	struct assembler *out = compiler->out;

	asm_constant(out, R0, 0);
	if (born && !compile_term(compiler, born, 64))
		return false;
	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(carried) + START_TIME);
	asm_jump_if_register(out, R1, BPF_JLE, R0, stale);
	return true;
}

bool compile_span_end(struct compiler *compiler, const struct term *key, const struct term *born,
		      uint32_t carried, struct label alone)
{
	struct assembler *out = compiler->out;
	struct label missed = asm_label(out), unpaired = asm_label(out), paired = asm_label(out);

	if (!compile_key(compiler, key))
		return false;
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, unpaired);
	for (long at = 0; at < (long)(carried * sizeof(struct bpf_entry_value)); at += 8) {
		asm_load(out, 8, R1, R0, at);
		asm_store(out, 8, REG_SCRATCH, SCRATCH(carried) + at, R1);
	}

	/* If two CPUs have found the start, only one can delete it. */
	guarded_delete(compiler, MAP_SPANS, SCRATCH(key), missed);
	asm_jump_if(out, R0, BPF_JNE, 0, unpaired);
	if (!check_start_time(compiler, born, unpaired))
		return false;
	asm_jump(out, paired);
	asm_place(out, missed);
	miss_hit(compiler, alone);
	asm_place(out, unpaired);
	asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(selected));
	asm_jump_if(out, R0, BPF_JEQ, 0, alone);
	asm_count(out, REG_SHARED, SHARED(lone_ends));
	asm_jump(out, alone);
	asm_place(out, paired);
	asm_count(out, REG_SHARED, SHARED(pairs));
	return true;
}

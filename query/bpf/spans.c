#include "query/bpf/spans.h"

#include "query/bpf/terms.h"

static bool compile_key(struct compiler *compiler, const struct term *key)
{
	compiler->variable = "the key";
	if (!compile_term(compiler, key, 64))
		return false;
	asm_store(compiler->out, 8, REG_SCRATCH, SCRATCH(key), R0);
	return true;
}

bool compile_span_start(struct compiler *compiler, const struct term *key, const term_vec *carried)
{
	struct assembler *out = compiler->out;
	struct label stored = asm_label(out);

	if (!compile_key(compiler, key))
		return false;
	for (uint32_t i = 0; i < carried->count; i++)
		if (!compile_save(compiler, carried->at[i], 64,
				  SCRATCH(carried) + (long)(i * sizeof(struct bpf_entry_value))))
			return false;
	asm_count(out, REG_SHARED, SHARED(starts));
	asm_address(out, R3, REG_SCRATCH, SCRATCH(carried));
	asm_constant(out, R4, BPF_ANY);
	compile_map_call(compiler, BPF_FUNC_map_update_elem, MAP_SPANS, SCRATCH(key));

	/* An earlier start with this key must not pass for this one. */
	asm_jump_if(out, R0, BPF_JEQ, 0, stored);
	compile_map_call(compiler, BPF_FUNC_map_delete_elem, MAP_SPANS, SCRATCH(key));
	asm_place(out, stored);
	return true;
}

bool compile_span_end(struct compiler *compiler, const struct term *key, uint32_t carried,
		      struct label alone)
{
	struct assembler *out = compiler->out;
	struct label unpaired = asm_label(out), paired = asm_label(out);

	if (!compile_key(compiler, key))
		return false;
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, unpaired);
	for (long at = 0; at < (long)(carried * sizeof(struct bpf_entry_value)); at += 8) {
		asm_load(out, 8, R1, R0, at);
		asm_store(out, 8, REG_SCRATCH, SCRATCH(carried) + at, R1);
	}

	/* Of two CPUs that have found it, one can delete it. */
	compile_map_call(compiler, BPF_FUNC_map_delete_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, paired);
	asm_place(out, unpaired);
	asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(selected));
	asm_jump_if(out, R0, BPF_JEQ, 0, alone);
	asm_count(out, REG_SHARED, SHARED(lone_ends));
	asm_jump(out, alone);
	asm_place(out, paired);
	asm_count(out, REG_SHARED, SHARED(pairs));
	return true;
}

#include "query/bpf/system_calls.h"

#include "query/bpf/guard.h"
#include "query/bpf/terms.h"
#include "query/scope/tracepoints.h"

/* In MAP_ENTRIES, this tells a site's number from that of a function. */
#define OF_SYSTEM_CALL (UINT32_C(1) << 31)

bool compile_call_sieve(struct compiler *compiler, const struct wanted_calls *calls,
			struct label other)
{
	struct assembler *out = compiler->out;
	struct label wanted = asm_label(out);

	compiler->fault = compiler->unknown = other;
	if (!compile_term(compiler, calls->number, 32))
		return false;
	asm_extend(out, R0, 32, false);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(system_call), R0);
	vec_each (number, &calls->numbers)
		asm_jump_if(out, R0, BPF_JEQ, (int32_t)*number, wanted);
	asm_jump(out, other);
	asm_place(out, wanted);
	if (!compile_term(compiler, calls->is_foreign, 64))
		return false;
	asm_jump_if(out, R0, BPF_JNE, 0, other);
	return true;
}

void compile_call_test(struct compiler *compiler, struct label other)
{
	asm_load(compiler->out, 8, R0, REG_SCRATCH, SCRATCH(system_call));
	asm_jump_if(compiler->out, R0, BPF_JNE, (int32_t)compiler->site->system_call->number,
		    other);
}

static bool try_text(struct compiler *compiler, const struct term *text, struct label unreadable)
{
	struct assembler *out = compiler->out;
	struct attempt outer = attempt_begin(compiler);
	struct label next = compiler->fault;

	compiler->unknown = next;
	if (!compile_pointer(compiler, text))
		return false;
	asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, next);
	asm_move(out, R3, R0);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(path));
	asm_constant(out, R2, MAX_STRING);
	asm_call(out, BPF_FUNC_probe_read_str);
	asm_jump_if(out, R0, BPF_JSLT, 0, unreadable);
	asm_place(out, next);
	compiler->fault = outer.outer_fault;
	compiler->unknown = outer.outer_unknown;
	return true;
}

/* If the arguments cannot be kept, the hit goes on, and shows the fault. */
bool compile_putting_off(struct compiler *compiler, const term_vec *texts,
			 const term_vec *arguments, uint32_t entry, struct label put_off)
{
	struct assembler *out = compiler->out;
	struct label unreadable = asm_label(out), now = asm_label(out);

	vec_each (text, texts)
		if (!try_text(compiler, *text, unreadable))
			return false;
	asm_jump(out, now);
	asm_place(out, unreadable);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(faults), 1);
	for (uint32_t i = 0; i < arguments->count; i++)
		if (!compile_save(compiler, arguments->at[i], 64,
				  SCRATCH(entry) + (long)(i * sizeof(struct bpf_entry_value))))
			return false;
	compile_call_of_task(compiler, OF_SYSTEM_CALL | entry);
	guarded_update(compiler, MAP_ENTRIES, SCRATCH(call), SCRATCH(entry), BPF_ANY, now);
	asm_jump_if(out, R0, BPF_JNE, 0, now);
	asm_count(out, REG_SHARED, SHARED(put_off));
	asm_jump(out, put_off);
	asm_place(out, now);
	compiler->data->puts_off = true;
	return true;
}

void compile_taking_up(struct compiler *compiler, uint32_t entry, struct label none)
{
	struct assembler *out = compiler->out;

	compile_call_of_task(compiler, OF_SYSTEM_CALL | entry);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_ENTRIES, SCRATCH(call));
	asm_jump_if(out, R0, BPF_JEQ, 0, none);
	compile_carried_from(compiler, R0, 0, SYSTEM_CALL_ARGUMENTS);
	guarded_delete(compiler, MAP_ENTRIES, SCRATCH(call), none);
	asm_count(out, REG_SHARED, SHARED(taken_up));
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(has_same_memory), 1);
	compiler->data->puts_off = true;
}

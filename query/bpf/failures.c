/*
 * A result that looks like an error is recorded. So is any other whose stack pointer is not below
 * that of the task's last record. Those are the later calls of the function that got the error, and
 * its own return, which show whether it passed the error on.
 *
 * For each task, MAP_SPANS keeps that stack pointer, and where the last return of all went.
 */
#include "query/bpf/failures.h"

#include "query/bpf/guard.h"
#include "query/bpf/terms.h"
#include "query/term/errnos.h"

enum { LAST_RECORD = 0, LAST_RETURN = 8 };

/* Leaves the task's value in R0. */
static void find_task(struct compiler *compiler, struct label none)
{
	struct assembler *out = compiler->out;
	struct label found = asm_label(out);

	asm_call(out, BPF_FUNC_get_current_task);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(key), R0);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JNE, 0, found);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(carried) + LAST_RECORD, -1);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(carried) + LAST_RETURN, 0);
	guarded_update(compiler, MAP_SPANS, SCRATCH(key), SCRATCH(carried), BPF_ANY, none);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, none);
	asm_place(out, found);
}

bool compile_failure_gate(struct compiler *compiler, const struct term *in_interrupt,
			  struct label skip)
{
	const struct bpf_machine *machine = compiler->data->machine;
	struct assembler *out = compiler->out;
	struct label recorded = asm_label(out);

	if (in_interrupt && !compile_term(compiler, in_interrupt, 64))
		return false;
	if (in_interrupt)
		asm_jump_if(out, R0, BPF_JNE, 0, skip);
	find_task(compiler, skip);

	/* The hit gets the return before its own as the first carried value. */
	asm_load(out, 8, R1, R0, LAST_RETURN);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(carried[0].number), R1);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(carried[0].status), STATUS_KNOWN);
	compile_saved_register(compiler, R1, machine->instruction_pointer);
	asm_store(out, 8, R0, LAST_RETURN, R1);

	compile_saved_register(compiler, R2, "sp");
	compile_saved_register(compiler, R1, machine->result);
	asm_extend(out, R1, 32, true);
	asm_jump_if(out, R1, BPF_JGE, -MAX_ERRNO, recorded);
	asm_load(out, 8, R1, R0, LAST_RECORD);
	asm_jump_if_register(out, R2, BPF_JLT, R1, skip);
	asm_place(out, recorded);
	asm_store(out, 8, R0, LAST_RECORD, R2);
	return true;
}

#include "query/bpf/guard.h"

#include "query/bpf/terms.h"

/*
 * A mark is a counter of 16 bits. Where programs can be preempted, several may have entered at
 * once, and they may leave in any order.
 */
#define MARK_OF_TASK UINT64_C(1)
#define MARK_OF_SOFT_INTERRUPT (UINT64_C(1) << 16)
#define MARK_OF_HARD_INTERRUPT (UINT64_C(1) << 32)
#define ALL_MARKS (MARK_OF_TASK | MARK_OF_SOFT_INTERRUPT | MARK_OF_HARD_INTERRUPT)
enum { COUNTER_MASK = 0xffff };

/* Places in the program's stack. */
enum { KEY = -4, WORD_ADDRESS = -16 };

/* Leaves the interrupt bits of the preemption count in R0, or goes to `unknown`. */
static void compile_interrupt_bits(struct compiler *compiler, struct label unknown)
{
	const struct term *bits = compiler->data->guard.interrupt_bits;
	struct compiler before = *compiler;

	compiler->fault = compiler->unknown = unknown;

	/* With ATTACH_NOTHING, terms mean the task and the CPU of a span's start. */
	if (!bits || compiler->site->attachment == ATTACH_NOTHING ||
	    !compile_term(compiler, bits, 32)) {
		*compiler = before;
		asm_jump(compiler->out, unknown);
	}
	asm_extend(compiler->out, R0, 32, false);
	compiler->fault = before.fault;
	compiler->unknown = before.unknown;
}

static void choose_marks(struct compiler *compiler)
{
	struct assembler *out = compiler->out;
	struct label all = asm_label(out), chosen = asm_label(out);

	compile_interrupt_bits(compiler, all);
	asm_constant(out, R1, MARK_OF_TASK);
	asm_jump_if(out, R0, BPF_JEQ, 0, chosen);
	asm_constant(out, R1, MARK_OF_SOFT_INTERRUPT);
	asm_jump_if(out, R0, BPF_JEQ, SOFT_INTERRUPT_BIT, chosen);
	asm_constant(out, R1, MARK_OF_HARD_INTERRUPT);
	asm_jump_if(out, R0, BPF_JLT, (int32_t)compiler->data->guard.lowest_nmi_bit, chosen);
	asm_place(out, all);
	asm_constant(out, R1, ALL_MARKS);
	asm_place(out, chosen);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(marks), R1);
}

/*
 * Looking and marking need not be one step. A program that interrupts between them has left again
 * before this one goes on.
 */
void guard_enter(struct compiler *compiler, struct label nested)
{
	struct assembler *out = compiler->out;

	if (!compiler->data->guard.needed)
		return;
	choose_marks(compiler);
	asm_store_constant(out, 4, REG_FRAME, KEY, 0);
	asm_map(out, R1, MAP_GUARD);
	asm_move(out, R2, REG_FRAME);
	asm_add(out, R2, KEY, R2);
	asm_call(out, BPF_FUNC_map_lookup_elem);
	asm_jump_if(out, R0, BPF_JEQ, 0, nested);
	asm_store(out, 8, REG_FRAME, WORD_ADDRESS, R0);

	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(marks));
	asm_load(out, 8, R2, R0, 0);
	asm_move(out, R3, R1);
	asm_operate_with(out, BPF_MUL, R3, COUNTER_MASK);
	asm_operate(out, BPF_AND, R2, R3);
	asm_jump_if(out, R2, BPF_JNE, 0, nested);
	asm_add_atomically(out, R0, 0, R1);
}

void guard_leave(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	if (!compiler->data->guard.needed)
		return;
	asm_load(out, 8, R2, REG_FRAME, WORD_ADDRESS);
	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(marks));
	asm_operate_with(out, BPF_NEG, R1, 0);
	asm_add_atomically(out, R2, 0, R1);
}

void guarded_update(struct compiler *compiler, enum map map, long key, long value, int32_t flags,
		    struct label nested)
{
	guard_enter(compiler, nested);
	asm_address(compiler->out, R3, REG_SCRATCH, (size_t)value);
	asm_constant(compiler->out, R4, (uint64_t)flags);
	compile_map_call(compiler, BPF_FUNC_map_update_elem, map, key);
	guard_leave(compiler);
}

void guarded_delete(struct compiler *compiler, enum map map, long key, struct label nested)
{
	guard_enter(compiler, nested);
	compile_map_call(compiler, BPF_FUNC_map_delete_elem, map, key);
	guard_leave(compiler);
}

#include "query/bpf/watch.h"

enum { RESUME_FLAG_BIT = 16 };

#define WATCHED(member) ((long)offsetof(struct bpf_watched, member))

const struct term *watched_before(struct arena *arena)
{
	return term_new(arena, (struct term){ .kind = TERM_KEPT, .number = SCRATCH(watched) });
}

const struct term *watched_after(struct arena *arena)
{
	return term_plus(arena, watched_before(arena), SCRATCH(after) - SCRATCH(before));
}

/* Leaves the address of this CPU's struct bpf_watched in REG_KEPT. */
static void find_copy(struct compiler *compiler, struct label none)
{
	struct assembler *out = compiler->out;
	uint32_t copies = compiler->data->watched.copies;

	asm_address(out, REG_KEPT, REG_SHARED, compiler->data->watched.table);
	if (copies == 1)
		return;
	asm_call(out, BPF_FUNC_get_smp_processor_id);
	asm_jump_if(out, R0, BPF_JGE, (int32_t)copies, none);
	asm_operate_with(out, BPF_MUL, R0, sizeof(struct bpf_watched));
	asm_operate(out, BPF_ADD, REG_KEPT, R0);
}

/*
 * The kernel runs the program for each piece of the object that a store touched. Those runs have
 * the same registers, and the next store's first run has the same piece again, or other registers.
 */
static void skip_further_pieces(struct compiler *compiler, struct label skip)
{
	/* The context has the registers, the sample's period, and the breakpoint's address. */
	long last = bpf_register_offset(compiler->data->machine, "ss"), piece = last + 16;
	struct assembler *out = compiler->out;
	struct label first = asm_label(out);

	asm_constant(out, R0, 0);
	for (long offset = 0; offset <= last; offset += 8) {
		asm_load(out, 8, R1, REG_CONTEXT, offset);
		asm_operate_with(out, BPF_MUL, R0, 1000003);
		asm_operate(out, BPF_ADD, R0, R1);
	}
	asm_load(out, 8, R2, REG_CONTEXT, piece);
	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(last_store));
	asm_jump_if_register(out, R0, BPF_JNE, R1, first);
	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(last_piece));
	asm_jump_if_register(out, R2, BPF_JNE, R1, skip);
	asm_place(out, first);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(last_store), R0);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(last_piece), R2);
}

void compile_watch_update(struct compiler *compiler, struct label skip)
{
	struct assembler *out = compiler->out;
	uint32_t size = compiler->data->watched.size;

	skip_further_pieces(compiler, skip);
	find_copy(compiler, skip);
	asm_load(out, 8, R3, REG_KEPT, WATCHED(address));
	asm_jump_if(out, R3, BPF_JEQ, 0, skip);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(after));
	asm_constant(out, R2, size);
	asm_call(out, BPF_FUNC_probe_read_kernel);
	for (long at = 0; at < (long)size; at += 8) {
		asm_load(out, 8, R0, REG_KEPT, WATCHED(bytes) + at);
		asm_store(out, 8, REG_SCRATCH, SCRATCH(before) + at, R0);
		asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(after) + at);
		asm_store(out, 8, REG_KEPT, WATCHED(bytes) + at, R0);
	}
	asm_address(out, R0, REG_SCRATCH, SCRATCH(before));
	asm_store(out, 8, REG_SCRATCH, SCRATCH(watched), R0);
}

/* The trap comes after the store. A string instruction with rounds to go sets the resume flag. */
void compile_store_address(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	compile_saved_register(compiler, R0, "flags");
	asm_operate_with(out, BPF_RSH, R0, RESUME_FLAG_BIT);
	asm_operate_with(out, BPF_AND, R0, 1);
	compile_saved_register(compiler, R1, "ip");
	asm_operate(out, BPF_ADD, R0, R1);
	asm_add(out, R0, -1, R1);
}

void watch_start_program(struct compiler *compiler, uint32_t copy, uint64_t address)
{
	struct assembler *out = compiler->out;
	struct label exit = asm_label(out);

	asm_map_value(out, REG_SHARED, MAP_SHARED);
	asm_address(out, REG_KEPT, REG_SHARED,
		    compiler->data->watched.table + copy * sizeof(struct bpf_watched));
	asm_address(out, R1, REG_KEPT, WATCHED(bytes));
	asm_constant(out, R2, compiler->data->watched.size);
	asm_constant(out, R3, address);
	asm_call(out, BPF_FUNC_probe_read_kernel);
	asm_jump_if(out, R0, BPF_JNE, 0, exit);
	asm_constant(out, R0, address);
	asm_store(out, 8, REG_KEPT, WATCHED(address), R0);
	asm_place(out, exit);
	asm_finish(out);
}

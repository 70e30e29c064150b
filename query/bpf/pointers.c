#include "query/bpf/pointers.h"

/* Whether the term is a variable's address or the like, perhaps indexed, and so no pointer. */
static bool is_direct(const struct arch *arch, const struct term *term)
{
	while (term->kind == TERM_OPERATION &&
	       (term->number == OP_CONVERT || term->number == OP_PLUS))
		term = term->left;
	switch (term->kind) {
	case TERM_ADDRESS:
	case TERM_SYMBOL:
	case TERM_CONTEXT:
	case TERM_PER_CPU:
	case TERM_PATH:
	case TERM_KEPT:
	case TERM_EVENT:
	case TERM_CARRIED_TEXT:
	case TERM_STACK:
		return true;
	case TERM_REGISTER:
		return term->number == arch->stack_pointer;
	default:
		return false;
	}
}

static bool kernel_has_tags(struct bpf_data *data)
{
	const struct module *vmlinux = indexes_vmlinux(data->question->indexes);
	const char *needed = data->machine->tags.symbol;

	if (!needed)
		return true;
	if (!data->tags.looked_up && vmlinux) {
		struct name name = store_name(vmlinux->store, needed, data->question->arena);

		data->tags.exist = name.refs[NAMED_DATA].count;
		data->tags.looked_up = true;
	}
	return data->tags.exist;
}

/* The helpers would take a tagged pointer for the kernel's. A kernel pointer keeps all its bits. */
static void remove_tag(struct assembler *out, const struct bpf_machine *machine)
{
	asm_move(out, R1, R0);
	asm_extend(out, R1, machine->tags.kernel_bit + 1U, true);
	asm_operate_with(out, BPF_ARSH, R1, 63);
	asm_constant(out, R2, low_bits(UINT64_MAX, machine->tags.lowest_bit));
	asm_operate(out, BPF_OR, R1, R2);
	asm_operate(out, BPF_AND, R0, R1);
}

/* A span may end in another program, or after an exec, where a user's address means other data. */
static void check_memory(struct compiler *compiler)
{
	struct assembler *out = compiler->out;
	struct label followed = asm_label(out);

	asm_jump_if(out, R0, BPF_JSLT, SMALLEST_PAGE, followed);
	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(has_same_memory));
	asm_jump_if(out, R1, BPF_JEQ, 0, compiler->unknown);
	asm_place(out, followed);
}

void compile_following(struct compiler *compiler, const struct term *pointer)
{
	struct assembler *out = compiler->out;
	struct range per_cpu = compiler->data->per_cpu_pointers;

	if (is_direct(compiler->question->indexes->arch, pointer))
		return;
	if (kernel_has_tags(compiler->data))
		remove_tag(out, compiler->data->machine);
	if (term_has(pointer, TERM_CARRIED))
		check_memory(compiler);
	if (per_cpu.start == per_cpu.end)
		return;
	asm_constant(out, R1, -per_cpu.start);
	asm_operate(out, BPF_ADD, R1, R0);
	asm_jump_if(out, R1, BPF_JLT, (int32_t)(per_cpu.end - per_cpu.start), compiler->unknown);
}

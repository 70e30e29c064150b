#include "query/bpf/compiler.h"

/* A jump reaches 32,767 instructions, and the verifier keeps 8,192 open branches. */
enum { MAX_INSTRUCTIONS = 30000, MAX_BRANCHES = 7000 };

/* DWARF may use a term many times, so a tree can be far larger than the memory that it takes. */
enum { MOST_TERMS = 1 << 16 };

uint32_t bpf_data_reserve(struct bpf_data *data, size_t size)
{
	size_t offset = sizeof(struct bpf_shared) + data->constants.size;

	data->constants.arena = data->question->arena;
	memset(buffer_reserve(&data->constants, size), 0, size);
	data->constants.size += size;
	return (uint32_t)offset;
}

void *bpf_data_at(struct bpf_data *data, uint32_t offset)
{
	return data->constants.at + (offset - sizeof(struct bpf_shared));
}

struct compiler compiler_new(struct bpf_data *data, const struct site *site)
{
	struct compiler compiler = { .question = data->question,
				     .data = data,
				     .site = site,
				     .variable = "a value",
				     .tracepoint = !site_has_registers(site),
				     .out = { { .arena = data->question->arena } } };

	compiler.fault = asm_label(compiler.out);
	compiler.unknown = asm_label(compiler.out);
	return compiler;
}

bool compiler_refuse(const struct compiler *compiler, const char *why)
{
	return fail(compiler->question->error, ERROR_UNAVAILABLE, "%s %s", compiler->variable, why);
}

bool compiler_has_room(struct compiler *compiler)
{
	/* A read takes one more. */
	if (compiler->temporaries + 1 >= MAX_TEMPORARIES)
		return fail(compiler->question->error, ERROR_LIMIT,
			    "an expression may keep %d results waiting; simplify it",
			    MAX_TEMPORARIES - 2);
	if (++compiler->terms <= MOST_TERMS && compiler->out->code.count <= MAX_INSTRUCTIONS &&
	    compiler->out->jumps.count <= MAX_BRANCHES)
		return true;
	return fail(
		compiler->question->error, ERROR_LIMIT,
		"one probe may take %d instructions and %d branches; show fewer or simpler values",
		MAX_INSTRUCTIONS, MAX_BRANCHES);
}

long compiler_temporary(struct compiler *compiler)
{
	return SCRATCH(temporaries) + 8L * compiler->temporaries++;
}

struct attempt attempt_begin(struct compiler *compiler)
{
	struct attempt attempt = { compiler->fault, compiler->unknown };

	compiler->fault = asm_label(compiler->out);
	compiler->unknown = asm_label(compiler->out);
	return attempt;
}

void attempt_end(struct compiler *compiler, struct attempt attempt, long status)
{
	struct assembler *out = compiler->out;
	struct label done = asm_label(out);

	asm_store_constant(out, 1, REG_SCRATCH, status, STATUS_KNOWN);
	if (out->targets.at[compiler->fault.number].named)
		asm_jump(out, done);
	if (out->unreachable) {
		asm_place(out, compiler->fault);
		asm_store_constant(out, 1, REG_SCRATCH, status, STATUS_FAULT);
		asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(faults), 1);
	}
	if (out->targets.at[compiler->unknown.number].named) {
		asm_jump(out, done);
		asm_place(out, compiler->unknown);
		asm_store_constant(out, 1, REG_SCRATCH, status, STATUS_UNKNOWN);
	}
	asm_place(out, done);
	compiler->fault = attempt.outer_fault;
	compiler->unknown = attempt.outer_unknown;
}

void compile_map_call(struct compiler *compiler, enum bpf_func_id helper, enum map map, long key)
{
	asm_map(compiler->out, R1, map);
	asm_address(compiler->out, R2, REG_SCRATCH, (size_t)key);
	asm_call(compiler->out, helper);
}

void compile_saved_register(struct compiler *compiler, enum reg to, const char *name)
{
	asm_load(compiler->out, 8, to, REG_CONTEXT,
		 bpf_register_offset(compiler->data->machine, name));
}

void compile_cookie(struct compiler *compiler, int32_t shift)
{
	asm_load(compiler->out, 8, R0, REG_SCRATCH, SCRATCH(cookie));
	asm_operate_with(compiler->out, BPF_RSH, R0, shift);
	asm_operate_with(compiler->out, BPF_AND, R0, (1 << COOKIE_BITS) - 1);
}

void compile_as_number(struct compiler *compiler)
{
	long temporary = compiler_temporary(compiler);

	asm_store(compiler->out, 8, REG_SCRATCH, temporary, R0);
	asm_load(compiler->out, 8, R0, REG_SCRATCH, temporary);
	compiler->temporaries--;
}

void compile_carried_from(struct compiler *compiler, enum reg base, long offset, uint32_t count)
{
	for (long at = 0; at < (long)(count * sizeof(struct bpf_entry_value)); at += 8) {
		asm_load(compiler->out, 8, R1, base, offset + at);
		asm_store(compiler->out, 8, REG_SCRATCH, SCRATCH(carried) + at, R1);
	}
}

void compile_time(struct compiler *compiler)
{
	struct assembler *out = compiler->out;
	struct label known = asm_label(out);

	asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(now));
	asm_jump_if(out, R0, BPF_JNE, 0, known);
	asm_call(out, BPF_FUNC_ktime_get_ns);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(now), R0);
	asm_place(out, known);
}

/* On these architectures an address tells whether it is a user's, and this helper goes by that. */
void compile_read(struct compiler *compiler, long offset, uint32_t size)
{
	struct assembler *out = compiler->out;

	/* NULL is common, and a page fault is slow. */
	asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, compiler->fault);
	asm_move(out, R3, R0);
	asm_address(out, R1, REG_SCRATCH, (size_t)offset);
	asm_constant(out, R2, size);
	asm_call(out, BPF_FUNC_probe_read);
	asm_jump_if(out, R0, BPF_JNE, 0, compiler->fault);
}

/*
 * Resolves any arguments and filter at a site that the first byte chooses, and compiles them to
 * BPF. No kernel sees the programs; they are held to the verifier's rules on jumps and registers.
 */
#include "query/engine/bpf/plan.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/plan.h"

static const char *const index_names[] = { "traced", "x86_64", "arm64" };

static const struct {
	unsigned index;
	const char *point;
} sites[] = {
	{ 0, "readable" }, { 0, "readable%return" }, { 0, "arithmetic" }, { 0, "by_value" },
	{ 1, "pointers" }, { 1, "scalars%return" },  { 1, "frame:9" },	  { 2, "pointers" },
};

/* Sets of registers. The bit after the last says that some path leads to an instruction. */
enum { OF_HELPERS = 1 << R1 | 1 << R2 | 1 << R3 | 1 << R4 | 1 << R5, REACHED = 2 << REG_FRAME };

static bool is_wide(struct bpf_insn insn)
{
	return insn.code == (BPF_LD | BPF_DW);
}

static unsigned registers_read(struct bpf_insn insn)
{
	unsigned to = 1U << insn.dst_reg, from = 1U << insn.src_reg, op = BPF_OP(insn.code);
	unsigned operand = BPF_SRC(insn.code) == BPF_X ? from : 0;

	switch (BPF_CLASS(insn.code)) {
	case BPF_LD:
		return 0;
	case BPF_LDX:
		return from;
	case BPF_ST:
		return to;
	case BPF_STX:
		return to | from;
	case BPF_ALU:
	case BPF_ALU64:
		if (op == BPF_MOV)
			return operand;
		return op == BPF_END ? to : to | operand;
	default:
		if (op == BPF_EXIT)
			return 1U << R0;
		return op == BPF_CALL || op == BPF_JA ? 0 : to | operand;
	}
}

static void check_arithmetic(struct bpf_insn insn)
{
	unsigned op = BPF_OP(insn.code);

	if (BPF_SRC(insn.code) == BPF_X)
		return;
	if (op == BPF_DIV || op == BPF_MOD)
		require(insn.imm);
	if (op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH)
		require(insn.imm >= 0 && insn.imm < (BPF_CLASS(insn.code) == BPF_ALU ? 32 : 64));
}

/* An instruction has the registers that every path to it has written. */
static void flow(unsigned *to, unsigned written)
{
	*to = *to ? *to & written : written;
}

static void check_program(const struct assembler *program, const struct bpf_data *data)
{
	const struct bpf_insn *code = program->code.at;
	long count = program->code.count;
	unsigned *written = arena_array(program->arena, unsigned, program->code.count + 1);

	require(count && count <= INT16_MAX && code[count - 1].code == (BPF_JMP | BPF_EXIT));
	*written = REACHED | 1 << R1 | 1 << REG_FRAME;
	for (long at = 0; at < count; at += 1 + is_wide(code[at])) {
		struct bpf_insn insn = code[at];
		unsigned class = BPF_CLASS(insn.code), op = BPF_OP(insn.code), now = written[at];
		unsigned base = class == BPF_LDX ? insn.src_reg : insn.dst_reg;
		bool accesses = class == BPF_LDX || class == BPF_ST || class == BPF_STX;
		bool jumps = class == BPF_JMP || class == BPF_JMP32;

		require(now && !(registers_read(insn) & ~now));
		if (accesses && base == REG_SCRATCH)
			require(insn.off >= 0 &&
				insn.off < (long)sizeof(struct bpf_scratch) + data->record_size);
		if (class == BPF_ALU || class == BPF_ALU64)
			check_arithmetic(insn);
		if (jumps && op == BPF_CALL) {
			now = (now & ~(unsigned)OF_HELPERS) | 1 << R0;
		} else if (jumps && op != BPF_EXIT) {
			long target = at + 1 + insn.off;

			require(target >= 0 && target < count &&
				(!target || !is_wide(code[target - 1])));
			require(target > at || !(written[target] & ~now));
			flow(&written[target], now);
		} else if (!jumps && class != BPF_ST && class != BPF_STX) {
			require(insn.dst_reg < REG_FRAME);
			now |= 1U << insn.dst_reg;
		}
		if (!jumps || (op != BPF_JA && op != BPF_EXIT))
			flow(&written[at + 1 + is_wide(insn)], now);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct indexes indexes[COUNT_OF(index_names)];
	static const struct kernel kernel = { .root = "/nonexistent" };

	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		if (!indexes[i].arch)
			indexes_of_release(&indexes[i], index_names[i]);
	if (!size)
		return 0;

	struct plan plan = { 0 };
	struct bpf_plan programs = { 0 };
	struct trace_options options = { .dry_run = true,
					 .stack = *data & 8,
					 .selects_tasks = *data & 16 };
	struct engine engine = { .kernel = &kernel, .options = &options, .sites = &plan.sites };
	size_t site = *data % COUNT_OF(sites);

	struct question *question = next_question(&indexes[sites[site].index], TRACE_OPTIONS);

	engine.question = question;
	question->options.backend = BACKEND_BPF;

	const char *definition =
		arena_printf(question->arena, "%s %s", sites[site].point,
			     arena_strndup(question->arena, (const char *)data + 1, size - 1));

	if (plan_define(question, definition, &plan) && plan_sites(question, &plan, NULL) &&
	    bpf_plan_make(&engine, &programs)) {
		require(programs.probes.count);
		vec_each (probe, &programs.probes)
			check_program(&probe->program, &programs.data);
	} else {
		require(*question->error->message);
	}
	return 0;
}

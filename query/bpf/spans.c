#include "query/bpf/spans.h"

#include "query/bpf/digest.h"
#include "query/bpf/guard.h"
#include "query/bpf/terms.h"
#include "query/bpf/text.h"

#define START_TIME ((long)offsetof(struct bpf_entry_value, number))
#define STATUS ((long)offsetof(struct bpf_entry_value, status))

/* A start has no record, so its stack is put together where that would be. */
enum { STACK_IN_RECORD = sizeof(struct bpf_header) + sizeof(struct bpf_digest) };
#define STACK(member) (SCRATCH(header) + STACK_IN_RECORD + (long)offsetof(struct bpf_stack, member))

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

static bool save_text(struct compiler *compiler, const struct term *copy, uint32_t place)
{
	struct attempt attempt = attempt_begin(compiler);

	if (!term_is_text(copy->left) && !compile_pointer(compiler, copy->left))
		return false;
	asm_address(compiler->out, R1, REG_SCRATCH, (size_t)carried_at(place + 1));
	compile_text(compiler, copy->left, copy->size);
	if (copy->byte)
		asm_jump_if(compiler->out, R0, BPF_JGE, (int32_t)copy->size, compiler->unknown);
	attempt_end(compiler, attempt, carried_at(place) + STATUS);
	return true;
}

/* The address of the probe, or on return that of the caller. It is 0 where there is none. */
static void save_address(struct compiler *compiler)
{
	const struct term *caller = caller_at_entry(compiler);
	struct compiler before = *compiler;

	asm_store_constant(compiler->out, 8, REG_SCRATCH, STACK(address), 0);
	if (compiler->tracepoint || (caller && compile_save(compiler, caller, 64, STACK(address))))
		return;
	*compiler = before;
	compile_saved_register(compiler, R0, compiler->data->machine->instruction_pointer);
	asm_store(compiler->out, 8, REG_SCRATCH, STACK(address), R0);
}

/* A stack that finds no room in the table is unknown. */
static void save_stack(struct compiler *compiler, uint32_t site)
{
	struct assembler *out = compiler->out;
	struct label kept = asm_label(out), tried = asm_label(out);

	save_address(compiler);

	struct attempt attempt = attempt_begin(compiler);

	asm_store_constant(out, 8, REG_SCRATCH, STACK(site), (int32_t)site);
	asm_move(out, R1, REG_CONTEXT);
	asm_address(out, R2, REG_SCRATCH, (size_t)STACK(frames));
	asm_constant(out, R3, MAX_STACK_BYTES);
	asm_constant(out, R4, 0);
	asm_call(out, BPF_FUNC_get_stack);
	asm_jump_if(out, R0, BPF_JSLE, 0, compiler->unknown);
	asm_add(out, R0, offsetof(struct bpf_stack, frames), R1);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(tail), STACK_IN_RECORD);
	digest_begin(compiler, 0);
	digest_tail(compiler, sizeof(struct bpf_stack));
	asm_load(out, 8, R0, REG_SCRATCH, DIGEST(words[1]));
	asm_store(out, 8, REG_SCRATCH, carried_at(CARRIED_STACK), R0);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_STACKS, DIGEST(words[1]));
	asm_jump_if(out, R0, BPF_JNE, 0, kept);
	guarded_update(compiler, MAP_STACKS, DIGEST(words[1]), STACK(site), BPF_NOEXIST, tried);
	asm_place(out, tried);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_STACKS, DIGEST(words[1]));
	asm_jump_if(out, R0, BPF_JNE, 0, kept);
	asm_count(out, REG_SHARED, SHARED(unkept_stacks));
	asm_jump(out, compiler->unknown);
	asm_place(out, kept);
	attempt_end(compiler, attempt, carried_at(CARRIED_STACK) + STATUS);
	compiler->data->record_size = MAX_RECORD;
}

static bool save_carried(struct compiler *compiler, const term_vec *carried, uint32_t site)
{
	for (uint32_t place = 0; place < carried->count; place++) {
		const struct term *term = carried->at[place];

		if (term && !(term->kind == TERM_CARRIED_TEXT
				      ? save_text(compiler, term, place)
				      : compile_save(compiler, term, 64, carried_at(place))))
			return false;
	}
	if (compiler->data->saves_stacks)
		save_stack(compiler, site);
	return true;
}

bool compile_span_start(struct compiler *compiler, const struct term *key, const term_vec *carried,
			uint32_t site)
{
	struct assembler *out = compiler->out;
	struct label missed = asm_label(out), done = asm_label(out);

	if (!compile_key(compiler, key) || !save_carried(compiler, carried, site))
		return false;
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_move(out, REG_KEPT, R0);
	guarded_update(compiler, MAP_SPANS, SCRATCH(key), SCRATCH(carried), BPF_ANY, missed);
	asm_jump_if(out, R0, BPF_JNE, 0, missed);
	asm_count(out, REG_SHARED, SHARED(starts));
	asm_jump_if(out, REG_KEPT, BPF_JEQ, 0, done);
	asm_count(out, REG_SHARED, SHARED(replaced));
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
	struct label stale = asm_label(out);

	if (!compile_key(compiler, key))
		return false;
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_SPANS, SCRATCH(key));
	asm_jump_if(out, R0, BPF_JEQ, 0, unpaired);
	compile_carried_from(compiler, R0, 0, carried);

	/* If two CPUs have found the start, only one can delete it. */
	guarded_delete(compiler, MAP_SPANS, SCRATCH(key), missed);
	asm_jump_if(out, R0, BPF_JNE, 0, unpaired);
	if (!check_start_time(compiler, born, stale))
		return false;
	asm_jump(out, paired);
	asm_place(out, missed);
	miss_hit(compiler, alone);
	asm_place(out, stale);
	asm_count(out, REG_SHARED, SHARED(replaced));
	asm_place(out, unpaired);
	asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(selected));
	asm_jump_if(out, R0, BPF_JEQ, 0, alone);
	asm_count(out, REG_SHARED, SHARED(lone_ends));
	asm_jump(out, alone);
	asm_place(out, paired);
	asm_count(out, REG_SHARED, SHARED(pairs));
	return true;
}

void compile_unpaired(struct compiler *compiler, uint32_t start, uint32_t carried,
		      struct label other)
{
	asm_load(compiler->out, 8, R0, REG_SHARED, SHARED(unpaired[CARRIED_SITE].number));
	asm_jump_if(compiler->out, R0, BPF_JNE, (int32_t)start, other);
	compile_carried_from(compiler, REG_SHARED, SHARED(unpaired), carried);
}

bool compile_memory_test(struct compiler *compiler, const struct term *memory)
{
	struct assembler *out = compiler->out;
	struct attempt outer = attempt_begin(compiler);
	struct label done = compiler->fault;

	compiler->unknown = done;
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(has_same_memory), 0);
	if (memory) {
		if (!compile_term(compiler, memory, 64))
			return false;
		asm_load(out, 8, R1, REG_SCRATCH, carried_at(CARRIED_MEMORY));
		asm_jump_if_register(out, R0, BPF_JNE, R1, done);
		asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(has_same_memory), 1);
	}
	asm_place(out, done);
	compiler->fault = outer.outer_fault;
	compiler->unknown = outer.outer_unknown;
	return true;
}

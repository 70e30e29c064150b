#include "query/bpf/programs.h"

#include "query/bpf/terms.h"

enum { STACK_SIZE = 512 };

static const struct term thread_id = { .kind = TERM_CONTEXT, .number = CONTEXT_PID };

/* Code that has no number goes on at the label. */
static bool compile_or(struct compiler *compiler, const struct term *term, struct label otherwise)
{
	compiler->fault = compiler->unknown = otherwise;
	if (!compile_term(compiler, term, 32))
		return false;
	asm_extend(compiler->out, R0, 32, false);
	return true;
}

/* Puts into R1 the address of the byte of the thread whose id is in R0. */
static void find_thread(struct assembler *out, const struct bpf_selection *selection,
			struct label beyond)
{
	asm_jump_if(out, R0, BPF_JGE, (int32_t)selection->threads, beyond);
	asm_address(out, R1, REG_SHARED, selection->table);
	asm_operate(out, BPF_ADD, R1, R0);
}

static bool compile_selection(struct compiler *compiler, const struct bpf_selection *selection,
			      struct label exit)
{
	struct assembler *out = compiler->out;
	struct label selected = asm_label(out), has_id = asm_label(out);

	if (selection->cgroup) {
		asm_map(out, R1, MAP_CGROUP);
		asm_constant(out, R2, 0);
		asm_call(out, BPF_FUNC_current_task_under_cgroup);
		asm_jump_if(out, R0, BPF_JNE, 1, exit);
	}

	/* In a namespace, a task that is being released has no id any more. */
	struct label no_id = asm_label(out);

	if (!compile_or(compiler, &thread_id, no_id))
		return false;
	if (compiler->data->pid) {
		asm_jump(out, has_id);
		asm_place(out, no_id);
		asm_constant(out, R0, 0);
		asm_place(out, has_id);
	}
	asm_store(out, 4, REG_SCRATCH, SCRATCH(header.pid), R0);
	if (selection->threads) {
		find_thread(out, selection, exit);
		asm_load(out, 1, R0, R1, 0);
		asm_jump_if(out, R0, BPF_JNE, 0, selected);
	} else {
		asm_jump_if(out, R0, BPF_JNE, (int32_t)selection->self, selected);
		if (selection->in_interrupt &&
		    !compile_or(compiler, selection->in_interrupt, selected))
			return false;
		if (selection->in_interrupt)
			asm_jump_if(out, R0, BPF_JNE, 0, selected);
	}
	asm_jump(out, exit);
	asm_place(out, selected);
	return true;
}

static void program_begin(struct probe_program *program, struct bpf_data *data, const struct site *site)
{
	struct assembler *out = program->compiler.out;

	*program = (struct probe_program){ .compiler = compiler_new(data, site) };
	program->exit = asm_label(out);
	asm_move(out, REG_CONTEXT, R1);
	asm_store_constant(out, 4, REG_FRAME, -4, 0);
	asm_map(out, R1, MAP_SCRATCH);
	asm_move(out, R2, REG_FRAME);
	asm_add(out, R2, -4, R2);
	asm_call(out, BPF_FUNC_map_lookup_elem);
	asm_jump_if(out, R0, BPF_JEQ, 0, program->exit);
	asm_move(out, REG_SCRATCH, R0);
	asm_map_value(out, REG_SHARED, MAP_SHARED);
}

bool probe_program_begin(struct probe_program *program, struct bpf_data *data,
			 const struct site *site, const struct bpf_selection *selection)
{
	struct assembler *out = program->compiler.out;

	program_begin(program, data, site);
	asm_load(out, 8, R0, REG_SCRATCH, SCRATCH(runs));
	asm_add(out, R0, 1, R1);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(runs), R0);
	asm_load(out, 8, R0, REG_SHARED, SHARED(enabled));
	asm_jump_if(out, R0, BPF_JEQ, 0, program->exit);
	return compile_selection(&program->compiler, selection, program->exit);
}

static bool compile_filter(struct probe_program *program, const struct term *filter)
{
	struct compiler *compiler = &program->compiler;
	struct assembler *out = compiler->out;
	struct label kept = asm_label(out);

	attempt_begin(compiler);
	compiler->variable = "a value that it compares";
	if (!compile_term(compiler, filter, 32))
		return false;
	asm_extend(out, R0, 32, false);
	asm_jump_if(out, R0, BPF_JNE, 0, kept);
	asm_jump(out, program->skip);
	asm_place(out, compiler->fault);
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(faults), 1);
	asm_place(out, compiler->unknown);
	asm_count(out, REG_SHARED, SHARED(undecided));
	asm_jump(out, program->skip);
	asm_place(out, kept);
	return true;
}

bool hit_begin(struct probe_program *program, const struct site *site, const struct term *filter)
{
	struct compiler before = program->compiler;
	struct assembler *out = program->compiler.out;

	program->compiler.site = site;
	program->skip = asm_label(out);
	program->record = (struct bpf_record){ 0 };
	if (filter && !compile_filter(program, filter)) {
		program->compiler = before;
		return false;
	}
	program->sets_tail = out->code.count;
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(tail), 0);
	return true;
}

static void compile_stack(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	compiler->unknown = asm_label(out);
	compile_tail_begin(compiler);
	asm_move(out, R2, R1);
	asm_move(out, R1, REG_CONTEXT);
	asm_constant(out, R3, MAX_STACK_BYTES);
	asm_constant(out, R4, 0);
	asm_call(out, BPF_FUNC_get_stack);
	asm_jump_if(out, R0, BPF_JSLE, 0, compiler->unknown);
	compile_tail_end(compiler, SCRATCH(header.stack));
	asm_place(out, compiler->unknown);
}

static void compile_header(struct compiler *compiler, uint32_t number)
{
	struct assembler *out = compiler->out;

	asm_store_constant(out, 4, REG_SCRATCH, SCRATCH(header.site), (int32_t)number);
	compile_register(compiler, compiler->data->machine->instruction_pointer);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(header.address), R0);
	asm_call(out, BPF_FUNC_get_smp_processor_id);
	asm_store(out, 4, REG_SCRATCH, SCRATCH(header.cpu), R0);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(header.task));
	asm_constant(out, R2, sizeof(((struct bpf_header *)NULL)->task));
	asm_call(out, BPF_FUNC_get_current_comm);

	/* Last, so that records reach the ring nearly in the order of their times. */
	asm_call(out, BPF_FUNC_ktime_get_ns);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(header.time), R0);
}

/* Once the slots are known, so is the start of the tail. Gives the most that the record can take. */
static uint32_t settle_size(struct probe_program *program, bool with_stack)
{
	struct compiler *compiler = &program->compiler;
	uint32_t fixed = (uint32_t)sizeof(struct bpf_header) + (program->record.size + 7) / 8 * 8;
	uint32_t most = with_stack || program->record.has_tail ? MAX_TAIL + MAX_STRING : fixed;

	compiler->out->code.at[program->sets_tail].imm = (int32_t)fixed;
	if (most > compiler->data->record_size)
		compiler->data->record_size = most;
	return most;
}

void hit_end(struct probe_program *program, uint32_t number, bool with_stack)
{
	struct compiler *compiler = &program->compiler;
	struct assembler *out = compiler->out;
	uint32_t most = settle_size(program, with_stack);
	struct label lost = asm_label(out);

	asm_store_constant(out, 4, REG_SCRATCH, SCRATCH(header.stack), 0);
	if (with_stack)
		compile_stack(compiler);
	compile_header(compiler, number);
	asm_map(out, R1, MAP_RING);
	asm_address(out, R2, REG_SCRATCH, SCRATCH(header));
	asm_load(out, 8, R3, REG_SCRATCH, SCRATCH(tail));
	asm_jump_if(out, R3, BPF_JGT, (int32_t)most, lost);
	asm_constant(out, R4, BPF_RB_NO_WAKEUP);
	asm_call(out, BPF_FUNC_ringbuf_output);
	asm_jump_if(out, R0, BPF_JEQ, 0, program->skip);
	asm_place(out, lost);
	asm_count(out, REG_SHARED, SHARED(lost));
	asm_place(out, program->skip);
}

static void forget_call(struct assembler *out)
{
	asm_map(out, R1, MAP_ENTRIES);
	asm_address(out, R2, REG_SCRATCH, SCRATCH(call));
	asm_call(out, BPF_FUNC_map_delete_elem);
}

bool probe_program_end(struct probe_program *program)
{
	struct compiler *compiler = &program->compiler;

	if (compiler->uses_entry && compiler->site->on_return) {
		if (!compile_call(compiler, entry_of_site(compiler->data, compiler->site), false))
			return false;
		forget_call(compiler->out);
	}
	asm_place(compiler->out, program->exit);
	asm_finish(compiler->out);

	/* What ends a hit is not checked as it is added, and a jump must still reach over it. */
	return compiler->out->code.count <= INT16_MAX || compiler_has_room(compiler);
}

bool entry_program(struct probe_program *program, struct bpf_data *data, uint32_t function,
		   const struct bpf_selection *selection)
{
	const struct bpf_entry *entry = &data->entries.at[function];
	struct compiler *compiler = &program->compiler;
	struct assembler *out = compiler->out;

	if (!probe_program_begin(program, data, &entry->site, selection))
		return false;
	for (uint32_t i = 0; i < entry->terms.count; i++) {
		const struct term *term = entry->terms.at[i];
		long value = SCRATCH(entry) + (long)(i * sizeof(struct bpf_entry_value));
		struct attempt attempt = attempt_begin(compiler);

		if (!compile_term(compiler, term->left, term->size ? 8 * term->size : 64))
			return false;
		asm_store(out, 8, REG_SCRATCH, value, R0);
		attempt_end(compiler, attempt,
			    value + (long)offsetof(struct bpf_entry_value, status));
	}
	if (!compile_call(compiler, function, true))
		return false;
	asm_map(out, R1, MAP_ENTRIES);
	asm_address(out, R2, REG_SCRATCH, SCRATCH(call));
	asm_address(out, R3, REG_SCRATCH, SCRATCH(entry));
	asm_constant(out, R4, BPF_ANY);
	asm_call(out, BPF_FUNC_map_update_elem);

	/* An earlier call at this frame address must not pass for this one. */
	asm_jump_if(out, R0, BPF_JEQ, 0, program->exit);
	forget_call(out);
	return probe_program_end(program);
}

bool snapshot_program(struct probe_program *program, struct bpf_data *data, const struct site *site,
		      const struct display *display, struct display *copy)
{
	program_begin(program, data, site);
	program->compiler.tracepoint = true;
	if (!hit_begin(program, site, NULL) || !display_compile(&program->compiler, display, &program->record, copy))
		return false;
	settle_size(program, false);
	return probe_program_end(program);
}

void dispatch_program(struct compiler *compiler, uint32_t first)
{
	struct assembler *out = compiler->out;
	const struct bpf_machine *machine = compiler->data->machine;

	asm_load(out, 8, R3, R1, bpf_register_offset(machine, machine->instruction_pointer));
	asm_operate_with(out, BPF_AND, R3, PAGE_OFFSETS - 1);
	asm_add(out, R3, first, R2);
	asm_map(out, R2, MAP_PROGRAMS);
	asm_call(out, BPF_FUNC_tail_call);
	asm_finish(out);
}

/* A probe may interrupt a tracepoint's program, so that keeps its temporaries on its stack. */
static struct label tracepoint_begin(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	compiler->tracepoint = true;
	asm_move(out, REG_CONTEXT, R1);
	asm_move(out, REG_SCRATCH, REG_FRAME);
	asm_add(out, REG_SCRATCH, -STACK_SIZE, R1);
	asm_map_value(out, REG_SHARED, MAP_SHARED);
	return asm_label(out);
}

/* A thread's byte is never cleared when it ends, so it is set or cleared when its id is used again.
 */
bool fork_program(struct compiler *compiler, const struct bpf_selection *selection,
		  const struct term *child)
{
	struct assembler *out = compiler->out;
	struct label exit = tracepoint_begin(compiler), known = asm_label(out),
		     beyond = asm_label(out);
	long selected = compiler_temporary(compiler);

	asm_store_constant(out, 8, REG_SCRATCH, selected, 0);
	if (!compile_or(compiler, &thread_id, known))
		return false;
	find_thread(out, selection, known);
	asm_load(out, 1, R0, R1, 0);
	asm_store(out, 8, REG_SCRATCH, selected, R0);
	asm_place(out, known);
	if (!compile_or(compiler, child, beyond))
		return false;
	asm_jump_if(out, R0, BPF_JEQ, 0, exit);
	find_thread(out, selection, beyond);
	asm_load(out, 8, R0, REG_SCRATCH, selected);
	asm_store(out, 1, R1, 0, R0);
	asm_jump(out, exit);
	asm_place(out, beyond);
	asm_load(out, 8, R0, REG_SCRATCH, selected);
	asm_jump_if(out, R0, BPF_JEQ, 0, exit);
	asm_count(out, REG_SHARED, SHARED(unfollowed));
	asm_place(out, exit);
	asm_finish(out);
	return true;
}

bool answer_program(struct compiler *compiler, const struct term *const terms[2])
{
	struct label exit = compiler->fault = compiler->unknown = tracepoint_begin(compiler);

	for (long i = 0; i < 2; i++) {
		if (!compile_term(compiler, terms[i], 64))
			return false;
		asm_store(compiler->out, 8, REG_SHARED, SHARED(answers) + 8 * i, R0);
	}
	asm_place(compiler->out, exit);
	asm_finish(compiler->out);
	return true;
}

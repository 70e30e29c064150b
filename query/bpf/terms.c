/*
 * Each term leaves its number in R0. An operation keeps its left operand in a temporary while the
 * right one is computed, and a load calls a helper that cannot crash. So p->n + q is
 *
 *	r0 = the register of p;  r0 += the offset of n
 *	read 4 bytes from r0, or go to `fault`
 *	temporary = r0
 *	r2 = the register of q;  r0 = temporary;  r0 += r2
 *
 * Temporaries are in a map and not on the stack, so the verifier forgets their values, and the
 * paths through one expression meet again before the next.
 */
#include "query/bpf/terms.h"

#include "query/bpf/arithmetic.h"
#include "query/bpf/path.h"
#include "query/bpf/pointers.h"
#include "query/bpf/text.h"
#include "query/sites/symbols.h"
#include "query/term/evaluator.h"
#include "query/term/location.h"

static bool compile(struct compiler *compiler, struct guess *guess, const struct term *term,
		    unsigned bits);

bool compile_register(struct compiler *compiler, const char *name)
{
	long offset = bpf_register_offset(compiler->data->machine, name);

	if (compiler->tracepoint)
		return compiler_refuse(compiler, "needs registers, which only a kprobe has");
	asm_load(compiler->out, 8, R0, REG_CONTEXT, offset);
	return offset >= 0 ||
	       compiler_refuse(compiler, "is in a register that a kprobe cannot read");
}

static bool compile_stack_pointer(struct compiler *compiler)
{
	const struct arch *arch = compiler->question->indexes->arch;

	if (!compile_register(compiler, arch_register(arch, arch->stack_pointer)))
		return false;

	/* A breakpoint comes just before the return, which then takes its address off the stack. */
	if (compiler->site->on_return && compiler->site->attachment == ATTACH_BREAKPOINT)
		asm_add(compiler->out, R0, 8, R1);
	return true;
}

/* Loads from the address in R0. */
static void compile_load(struct compiler *compiler, uint32_t size)
{
	long temporary = compiler_temporary(compiler);

	if (!is_width(size))
		asm_store_constant(compiler->out, 8, REG_SCRATCH, temporary, 0);
	compile_read(compiler, temporary, size);
	asm_load(compiler->out, is_width(size) ? size : 8, R0, REG_SCRATCH, temporary);
	compiler->temporaries--;
}

static bool compile_stack_word(struct compiler *compiler, uint64_t number)
{
	if (!compile_stack_pointer(compiler))
		return false;
	asm_add(compiler->out, R0, 8 * (int64_t)number, R1);
	compile_load(compiler, 8);
	return true;
}

static bool compile_address(struct compiler *compiler, const struct module *module,
			    uint64_t address)
{
	struct bpf_data *data = compiler->data;
	const struct section *section = object_section(&module->object, address);
	struct assembler *out = compiler->out;
	uint32_t i = 0;

	if (!address_is_told(module, address) && !(section && section->flags & SECTION_PER_CPU))
		return compiler_refuse(compiler, "is an address that the kernel does not tell");
	question_involve(compiler->question, module);
	while (i < data->addresses.count &&
	       (data->addresses.at[i].module != module || data->addresses.at[i].address != address))
		i++;
	if (i == data->addresses.count)
		vec_push(compiler->question->arena, &data->addresses,
			 (struct bpf_address){ module, address,
					       bpf_data_reserve(data, sizeof(uint64_t)) });
	asm_address(out, R0, REG_SHARED, data->addresses.at[i].offset);
	asm_load(out, 8, R0, R0, 0);
	asm_jump_if(out, R0, BPF_JEQ, 0, compiler->unknown);
	asm_operate_with(out, BPF_XOR, R0, -1);
	return true;
}

/* Loads the number of a struct bpf_entry_value, or goes where its status says. */
static void compile_saved(struct compiler *compiler, enum reg base, long value)
{
	struct assembler *out = compiler->out;

	asm_load(out, 1, R1, base, value + (long)offsetof(struct bpf_entry_value, status));
	asm_load(out, 8, R0, base, value);
	asm_jump_if(out, R1, BPF_JEQ, STATUS_FAULT, compiler->fault);
	asm_jump_if(out, R1, BPF_JNE, STATUS_KNOWN, compiler->unknown);
}

/* The task that runs the program is probedex, so only what the start has kept is known. */
static bool compile_context_of_start(struct compiler *compiler, enum context context)
{
	if (context == CONTEXT_TIME)
		asm_load(compiler->out, 8, R0, REG_SHARED, SHARED(stopped));
	else if (context == CONTEXT_PID || context == CONTEXT_CPU)
		compile_saved(compiler, REG_SCRATCH,
			      carried_at(context == CONTEXT_PID ? CARRIED_THREAD : CARRIED_CPU));
	else
		return compiler_refuse(
			compiler, "is of the task at the start; give it to --from as an argument");
	return true;
}

static bool compile_context(struct compiler *compiler, enum context context)
{
	static const enum bpf_func_id helpers[] = {
		[CONTEXT_TASK] = BPF_FUNC_get_current_task,
		[CONTEXT_PID] = BPF_FUNC_get_current_pid_tgid,
		[CONTEXT_TGID] = BPF_FUNC_get_current_pid_tgid,
		[CONTEXT_UID] = BPF_FUNC_get_current_uid_gid,
		[CONTEXT_CGROUP] = BPF_FUNC_get_current_cgroup_id,
		[CONTEXT_CPU] = BPF_FUNC_get_smp_processor_id,
		[CONTEXT_FUNCTION] = BPF_FUNC_get_func_ip,
	};

	if (compiler->site->attachment == ATTACH_NOTHING)
		return compile_context_of_start(compiler, context);
	if (context == CONTEXT_CPU)
		compiler->data->asks_cpu = true;
	else if (context != CONTEXT_TIME && context != CONTEXT_FUNCTION)
		compiler->data->asks_task = true;
	if (context == CONTEXT_PID && compiler->data->pid)
		return compile_term(compiler, compiler->data->pid, 32);
	if (context == CONTEXT_TGID && compiler->data->tgid)
		return compile_term(compiler, compiler->data->tgid, 32);
	if (context == CONTEXT_FUNCTION)
		asm_move(compiler->out, R1, REG_CONTEXT);
	if (context == CONTEXT_TIME)
		compile_time(compiler);
	else
		asm_call(compiler->out, helpers[context]);
	if (context == CONTEXT_TGID)
		asm_operate_with(compiler->out, BPF_RSH, R0, 32);
	return true;
}

static bool compile_per_cpu(struct compiler *compiler, struct guess *guess, const struct term *term)
{
	struct assembler *out = compiler->out;
	long offset = compiler_temporary(compiler);

	if (!term->module)
		return compiler_refuse(
			compiler,
			"is per-CPU data, and the index has no __per_cpu_offset to find it by");
	if (!(term->right ? compile(compiler, guess, term->right, 64)
			  : compile_context(compiler, CONTEXT_CPU)))
		return false;
	asm_load(out, 8, R1, REG_SHARED, SHARED(cpus));
	asm_jump_if_register(out, R0, BPF_JGE, R1, compiler->unknown);
	asm_operate_with(out, BPF_LSH, R0, 3);
	asm_store(out, 8, REG_SCRATCH, offset, R0);
	if (!compile_address(compiler, term->module, term->number))
		return false;
	asm_load(out, 8, R1, REG_SCRATCH, offset);
	asm_operate(out, BPF_ADD, R0, R1);
	compile_read(compiler, offset, 8);
	if (!compile(compiler, guess, term->left, 64))
		return false;
	asm_load(out, 8, R1, REG_SCRATCH, offset);
	asm_operate(out, BPF_ADD, R0, R1);
	compiler->temporaries--;
	return true;
}

/* The site that a call passes first. That of a return probe or an event has its address already. */
static struct site entry_site(const struct site *site)
{
	struct site entry = *site;

	if (site->attachment == ATTACH_EVENT)
		entry.attachment = ATTACH_ITERATOR;
	else if (!site->on_return)
		entry = site_at_entry(site->module, site->body, 0, body_entry(site->body));
	entry.on_return = false;
	return entry;
}

uint32_t entry_of_site(struct bpf_data *data, const struct site *site)
{
	struct site entry = entry_site(site);

	for (uint32_t i = data->entries.count; i--;) {
		const struct site *known = &data->entries.at[i].site;

		if (known->at.address == entry.at.address && known->module == entry.module &&
		    (known->attachment == ATTACH_LINK) == (entry.attachment == ATTACH_LINK))
			return i;
	}
	vec_push(data->question->arena, &data->entries, (struct bpf_entry){ .site = entry });
	return data->entries.count - 1;
}

void compile_call_of_task(struct compiler *compiler, uint32_t function)
{
	struct assembler *out = compiler->out;

	asm_call(out, BPF_FUNC_get_current_task);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(call.frame), R0);
	asm_store_constant(out, 4, REG_SCRATCH, SCRATCH(call.function), (int32_t)function);
	asm_call(out, BPF_FUNC_get_current_pid_tgid);
	asm_store(out, 4, REG_SCRATCH, SCRATCH(call.thread), R0);
}

bool compile_call(struct compiler *compiler, uint32_t function, bool at_entry)
{
	struct assembler *out = compiler->out;

	if (compiler->site->tracepoint) {
		compile_call_of_task(compiler, function);
		return true;
	}
	if (!(at_entry || compiler->site->on_return
		      ? compile_stack_pointer(compiler)
		      : compile_term(compiler,
				     frame_address(compiler->question->arena, compiler->site), 64)))
		return false;

	/* The frame address is the stack pointer before the call, and so again after its return. */
	if (at_entry && !compiler->data->machine->link)
		asm_add(out, R0, 8, R1);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(call.frame), R0);
	if (compiler->site->attachment == ATTACH_LINK)
		compile_cookie(compiler, COOKIE_ENTRY);
	else
		asm_constant(out, R0, function);
	asm_store(out, 4, REG_SCRATCH, SCRATCH(call.function), R0);
	asm_call(out, BPF_FUNC_get_current_pid_tgid);
	asm_store(out, 4, REG_SCRATCH, SCRATCH(call.thread), R0);
	return true;
}

const struct term *caller_at_entry(const struct compiler *compiler)
{
	struct arena *arena = compiler->question->arena;
	const char *link = compiler->data->machine->link;
	struct term then = link ? (struct term){ .kind = TERM_REGISTER, .name = link }
				: (struct term){ .kind = TERM_STACK_WORD };

	if (!compiler->data->hides_callers || !compiler->site->on_return ||
	    compiler->site->attachment == ATTACH_BREAKPOINT)
		return NULL;
	return term_new(arena, (struct term){ .kind = TERM_ENTRY, .left = term_new(arena, then) });
}

/* Whether the call can be told from others here, and its entry can compute the value. */
static bool check_entry(struct compiler *compiler, const struct term *term)
{
	const struct site *site = compiler->site;

	if (site->attachment == ATTACH_EVENT)
		return !address_refusal(site->module, site->at.address) ||
		       compiler_refuse(
			       compiler,
			       "is a parameter, which this kernel cannot give beside the fields");
	if (!site->on_return && !frame_address(compiler->question->arena, site))
		return compiler_refuse(compiler, ONLY_AT_ENTRY);

	struct site entry = entry_site(site);
	struct compiler trial = compiler_new(compiler->data, &entry);

	if (!site->on_return && (address_refusal(entry.module, entry.at.address) ||
				 !site_is_call_entry(compiler->question, &entry)))
		return compiler_refuse(compiler, ONLY_AT_ENTRY);
	trial.variable = compiler->variable;
	return compile_term(&trial, term->left, 64);
}

static bool compile_entry_value(struct compiler *compiler, const struct term *term)
{
	struct assembler *out = compiler->out;

	if (!check_entry(compiler, term))
		return false;

	uint32_t function = entry_of_site(compiler->data, compiler->site), i = 0;
	struct bpf_entry *entry = &compiler->data->entries.at[function];

	while (i < entry->terms.count && !(terms_equal(entry->terms.at[i]->left, term->left) &&
					   entry->terms.at[i]->size == term->size))
		i++;
	if (i == MAX_ENTRY_VALUES)
		return fail(compiler->question->error, ERROR_LIMIT,
			    "a function may keep %d values from its entry; use fewer",
			    MAX_ENTRY_VALUES);
	if (i == entry->terms.count)
		vec_push(compiler->question->arena, &entry->terms, term);
	if (!compile_call(compiler, function, false))
		return false;

	long value = (long)(i * sizeof(struct bpf_entry_value));

	compiler->uses_entry = true;
	entry->of_any_task |= compiler->takes_all;
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_ENTRIES, SCRATCH(call));
	asm_jump_if(out, R0, BPF_JEQ, 0, compiler->unknown);
	compile_saved(compiler, R0, value);
	return true;
}

static bool compile_argument(struct compiler *compiler, const struct term *term)
{
	const struct arch *arch = compiler->question->indexes->arch;
	struct term bare = { .kind = TERM_ARGUMENT, .number = term->number };

	if (compiler->tracepoint && compiler->site->attachment != ATTACH_EVENT) {
		asm_load(compiler->out, 8, R0, REG_CONTEXT, 8 * ((long)term->number - 1));
		return true;
	}
	if (compiler->site->on_return || compiler->site->attachment == ATTACH_EVENT)
		return compile_entry_value(
			compiler,
			term_new(compiler->question->arena,
				 (struct term){
					 .kind = TERM_ENTRY,
					 .left = term_new(compiler->question->arena, bare) }));

	/* A tracepoint's iterator takes one parameter before the tracepoint's own. */
	uint64_t number =
		compiler->site->attachment == ATTACH_ITERATOR ? term->number + 1 : term->number;

	if (number <= arch->argument_count)
		return compile_register(compiler, arch_register(arch, arch->arguments[number - 1]));

	/* Without a link register, the first word on the stack is the return address. */
	uint64_t word = number - arch->argument_count;

	return compile_stack_word(compiler, compiler->data->machine->link ? word - 1 : word);
}

static bool compile_choice(struct compiler *compiler, struct guess *guess, const struct term *term,
			   unsigned bits)
{
	struct assembler *out = compiler->out;
	struct label no = asm_label(out), done = asm_label(out);

	asm_extend(out, R0, number_type(term->left->type, 8).bits, false);
	asm_jump_if(out, R0, BPF_JEQ, 0, no);
	if (!compile(compiler, guess, term->right->left, bits))
		return false;
	asm_jump(out, done);
	asm_place(out, no);
	if (!compile(compiler, guess, term->right->right, bits))
		return false;
	asm_place(out, done);
	return true;
}

/* Puts the right operand into R2, and keeps R0. */
static bool compile_right(struct compiler *compiler, struct guess *guess, const struct term *right,
			  unsigned bits)
{
	struct assembler *out = compiler->out;

	if (term_is_constant(right)) {
		asm_constant(out, R2, (uint64_t)right->offset);
		return true;
	}

	long left = compiler_temporary(compiler);

	asm_store(out, 8, REG_SCRATCH, left, R0);
	if (!compile(compiler, guess, right, bits))
		return false;
	asm_move(out, R2, R0);
	asm_load(out, 8, R0, REG_SCRATCH, left);
	compiler->temporaries--;
	return true;
}

static bool compile_operator(struct compiler *compiler, struct guess *guess,
			     const struct term *term, unsigned bits)
{
	if (!compile(compiler, guess, term->left, operand_bits(term, term->right, bits)))
		return false;
	if (term->number == OP_BRA)
		return compile_choice(compiler, guess, term, bits);
	if (term->right &&
	    !compile_right(compiler, guess, term->right, operand_bits(term, term->left, bits)))
		return false;
	if (term->number != OP_CONVERT)
		compile_operation(compiler, (uint8_t)term->number, guess_type(guess, term, bits));
	return true;
}

/* Refuses the address of memory that is never there. */
static bool check_readable(const struct compiler *compiler, const struct term *address)
{
	const char *why = address->kind == TERM_ADDRESS
				  ? address_why_unreadable(address->module, address->number)
				  : NULL;

	return !why || compiler_refuse(compiler, why);
}

static bool compile_memory(struct compiler *compiler, struct guess *guess, const struct term *load)
{
	if (!check_readable(compiler, load->left) || !compile(compiler, guess, load->left, 64))
		return false;
	compile_following(compiler, load->left);
	compile_load(compiler, load->size);
	return true;
}

static bool compile_comparison(struct compiler *compiler, struct guess *guess,
			       const struct term *match)
{
	long length = compiler_temporary(compiler);

	if (match->right && !compile(compiler, guess, match->right, 64))
		return false;
	if (match->right)
		asm_store(compiler->out, 8, REG_SCRATCH, length, R0);
	if (!term_is_text(match->left)) {
		if (!compile(compiler, guess, match->left, 64))
			return false;
		compile_following(compiler, match->left);
	}
	compiler->temporaries--;
	return compile_match(compiler, match, length);
}

/* Compiles a term without its offset. */
static bool compile_base(struct compiler *compiler, struct guess *guess, const struct term *term,
			 unsigned bits)
{
	switch (term->kind) {
	case TERM_IMMEDIATE:
		asm_constant(compiler->out, R0, term->number);
		return true;
	case TERM_REGISTER:
		return compile_register(
			compiler, term->name ? term->name
					     : arch_register(compiler->question->indexes->arch,
							     term->number));
	case TERM_RESULT:
		return compile_register(compiler, compiler->data->machine->result);
	case TERM_ADDRESS:
	case TERM_SYMBOL:
		return compile_address(compiler, term->module, term->number);
	case TERM_LOAD:
		return compile_memory(compiler, guess, term);
	case TERM_OPERATION:
		return compile_operator(compiler, guess, term, bits);
	case TERM_ENTRY:
		return compile_entry_value(compiler, term);
	case TERM_CONTEXT:
		return compile_context(compiler, (enum context)term->number);
	case TERM_PER_CPU:
		return compile_per_cpu(compiler, guess, term);
	case TERM_MATCH:
		return compile_comparison(compiler, guess, term);
	case TERM_PATH:
		return compile_path(compiler, term, compile_term);
	case TERM_CARRIED:
		compile_saved(compiler, REG_SCRATCH, carried_at(term->number));
		return true;
	case TERM_CARRIED_TEXT:
		compile_saved(compiler, REG_SCRATCH, carried_at(term->number));
		asm_address(compiler->out, R0, REG_SCRATCH, (size_t)carried_at(term->number + 1));
		compile_as_number(compiler);
		return true;
	case TERM_EVENT:
		asm_move(compiler->out, R0, REG_CONTEXT);
		compile_as_number(compiler);
		return compiler->site->attachment == ATTACH_EVENT ||
		       compiler_refuse(compiler, "is a field, which is not known here");
	case TERM_KEPT:
		asm_load(compiler->out, 8, R0, REG_SCRATCH, (long)term->number);
		return true;
	case TERM_ARGUMENT:
		return compile_argument(compiler, term);
	case TERM_STACK:
		return compile_stack_pointer(compiler);
	case TERM_STACK_WORD:
		return compile_stack_word(compiler, term->number);
	default:
		return compiler_refuse(compiler, "is text, not a number");
	}
}

static bool compile(struct compiler *compiler, struct guess *guess, const struct term *term,
		    unsigned bits)
{
	struct number_type type = number_type(term->type, 8);

	if (!compiler_has_room(compiler))
		return false;
	if (term_is_constant(term)) {
		asm_constant(compiler->out, R0, (uint64_t)term->offset);
		return true;
	}
	if (!compile_base(compiler, guess, term, bits))
		return false;
	asm_add(compiler->out, R0, term->offset, R1);
	asm_extend(compiler->out, R0, type.bits, type.sign != SIGN_UNSIGNED);
	return true;
}

/* As term_evaluate() does, this tries each width that DWARF leaves open. All must agree. */
static bool compile_other_widths(struct compiler *compiler, struct guess *guess,
				 const struct term *term, unsigned bits)
{
	struct assembler *out = compiler->out;
	struct label disagree = compiler->unknown;
	long first = compiler_temporary(compiler);

	asm_store(out, 8, REG_SCRATCH, first, R0);
	do {
		compiler->unknown = asm_label(out);
		if (!compile(compiler, guess, term, bits))
			return false;
		asm_load(out, 8, R1, REG_SCRATCH, first);
		asm_operate(out, BPF_XOR, R0, R1);
		asm_extend(out, R0, bits, false);
		asm_jump_if(out, R0, BPF_JNE, 0, disagree);
		asm_place(out, compiler->unknown);
	} while (guess_next(guess));
	compiler->unknown = disagree;
	asm_load(out, 8, R0, REG_SCRATCH, first);
	compiler->temporaries--;
	return true;
}

bool compile_term(struct compiler *compiler, const struct term *term, unsigned bits)
{
	struct guess guess = guess_first(8);

	return compile(compiler, &guess, term, bits) &&
	       (!guess_next(&guess) || compile_other_widths(compiler, &guess, term, bits));
}

bool compile_pointer(struct compiler *compiler, const struct term *address)
{
	if (!check_readable(compiler, address) || !compile_term(compiler, address, 64))
		return false;
	compile_following(compiler, address);
	return true;
}

bool compile_save(struct compiler *compiler, const struct term *term, unsigned bits, long value)
{
	struct attempt attempt = attempt_begin(compiler);

	if (!compile_term(compiler, term, bits))
		return false;
	asm_store(compiler->out, 8, REG_SCRATCH, value, R0);
	attempt_end(compiler, attempt, value + (long)offsetof(struct bpf_entry_value, status));
	return true;
}

/*
 * Each number of a display is computed in the kernel into a slot of 8 bytes, and has a guard of one
 * byte that says whether that worked. Text is copied as the tracefs engine copies it, so that both
 * engines cut it alike.
 */
#include "query/bpf/record.h"

#include "query/bpf/digest.h"
#include "query/bpf/terms.h"
#include "query/bpf/text.h"
#include "query/sites/symbols.h"
#include "query/term/errnos.h"

struct recorder {
	struct compiler *compiler;
	struct bpf_record *record;
	struct arena *arena;
};

static bool record_or_undo(struct recorder *recorder, struct display *display);

static uint32_t add_slot(struct recorder *recorder, enum slot_kind kind, uint32_t size)
{
	struct bpf_record *record = recorder->record;
	uint32_t alignment = size < 8 ? 4 : 8;

	if (kind != SLOT_STATUS)
		record->size += -record->size % alignment;
	vec_push(recorder->arena, &record->slots,
		 (struct slot){ .kind = kind,
				.offset = (uint32_t)sizeof(struct bpf_header) + record->size,
				.size = size });
	record->size += size;
	return record->slots.count - 1;
}

static long scratch_offset(const struct recorder *recorder, uint32_t slot)
{
	return SCRATCH(header) + (long)recorder->record->slots.at[slot].offset;
}

/* Stores R0 in a slot of its own, and gives the term that reads it. */
static const struct term *record_result(struct recorder *recorder)
{
	uint32_t slot = add_slot(recorder, SLOT_BYTES, 8);

	asm_store(recorder->compiler->out, 8, REG_SCRATCH, scratch_offset(recorder, slot), R0);
	return term_new(recorder->arena,
			(struct term){ .kind = TERM_RECORDED, .number = slot, .size = 8 });
}

/* Ends an attempt with a guard, and gives where that is in the scratch memory. */
static long add_guard(struct recorder *recorder, struct attempt attempt, u64_vec *guards)
{
	uint32_t slot = add_slot(recorder, SLOT_STATUS, 1);

	attempt_end(recorder->compiler, attempt, scratch_offset(recorder, slot));
	vec_push(recorder->arena, guards, slot);
	return scratch_offset(recorder, slot);
}

static void end_with_guard(struct recorder *recorder, struct attempt attempt, u64_vec *guards)
{
	long status = add_guard(recorder, attempt, guards);

	if (!recorder->record->digests)
		return;
	asm_load(recorder->compiler->out, 1, R0, REG_SCRATCH, status);
	digest_number(recorder->compiler);
}

/* A symbol's address is looked up after the hit, which also works for a module just loaded. */
static bool is_known_later(struct recorder *recorder, const struct term *term)
{
	if (term->kind != TERM_ADDRESS || !address_is_told(term->module, term->number))
		return term_is_constant(term);
	question_involve(recorder->compiler->question, term->module);
	recorder->record->needs_addresses = true;
	return true;
}

/* The part is in R0. Of a pointer that is shown as its text, only NULL and errors count. */
static void digest_part(struct compiler *compiler, const struct display *number,
			const struct part *part)
{
	struct assembler *out = compiler->out;
	struct label kept = asm_label(out);

	asm_operate_with(out, BPF_RSH, R0, (int32_t)part->shift);
	asm_extend(out, R0, part->bits, false);
	if (number->items.count && part->bits == 64) {
		asm_add(out, R0, MAX_ERRNO, R1);
		asm_jump_if(out, R0, BPF_JLE, MAX_ERRNO, kept);
		asm_constant(out, R0, MAX_ERRNO + 1);
		asm_place(out, kept);
	}
	digest_number(compiler);
}

static bool record_number(struct recorder *recorder, struct display *number)
{
	struct compiler *compiler = recorder->compiler;
	struct attempt attempt = attempt_begin(compiler);

	vec_detach(recorder->arena, &number->parts);
	vec_each (part, &number->parts) {
		if (!number->measured && is_known_later(recorder, part->term))
			continue;
		if (!compile_term(compiler, part->term, part->shift + part->bits))
			return false;
		part->term = record_result(recorder);
		if (recorder->record->digests && !number->measured)
			digest_part(compiler, number, part);
	}
	end_with_guard(recorder, attempt, &number->guards);
	recorder->record->needs_addresses |= number->style == STYLE_SYMBOL;

	/* A pointer whose text cannot be recorded is still a pointer. */
	if (number->items.count && !record_or_undo(recorder, number->items.at))
		number->items.count = 0;
	return true;
}

/* Puts into R2 how many bytes from the address in R3 are in its page. A whole page is a fault. */
static void measure_to_page_end(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	asm_move(out, R2, R3);
	asm_operate_with(out, BPF_NEG, R2, 0);
	asm_operate_with(out, BPF_AND, R2, SMALLEST_PAGE - 1);
	asm_jump_if(out, R2, BPF_JEQ, 0, compiler->fault);
}

/* Copies to the address in R1, from that in R3, as many of the chars as a temporary says. */
static void copy_chars(struct compiler *compiler, const struct display *chars, long size)
{
	struct assembler *out = compiler->out;

	asm_load(out, 8, R2, REG_SCRATCH, size);
	asm_jump_if(out, R2, BPF_JGT, (int32_t)chars->size, compiler->fault);
	asm_call(out, BPF_FUNC_probe_read);
	asm_jump_if(out, R0, BPF_JNE, 0, compiler->fault);
}

/*
 * Digests chars, without what follows their length or a NUL. Copying them is the quickest way to
 * leave that out. The temporary `size` says how many were read.
 */
static void digest_chars(struct compiler *compiler, const struct display *chars, long text,
			 long size)
{
	struct assembler *out = compiler->out;

	compile_tail_begin(compiler);
	if (chars->counted) {
		asm_address(out, R3, REG_SCRATCH, (size_t)text);
		copy_chars(compiler, chars, size);
		asm_load(out, 8, R0, REG_SCRATCH, size);
		digest_tail(compiler, chars->size);
		return;
	}
	asm_address(out, R0, REG_SCRATCH, (size_t)text);
	compile_text(compiler, chars->address, chars->size + 1);
	digest_tail(compiler, chars->size + 1);

	/* The chars count as cut if the NUL is not among those that were read. */
	asm_load(out, 8, R1, REG_SCRATCH, size);
	asm_operate(out, BPF_SUB, R1, R0);
	asm_move(out, R0, R1);
	asm_operate_with(out, BPF_RSH, R0, 63);
	digest_number(compiler);
}

/*
 * Reads as many as the temporary `size` says. If those reach into a page that is not there, it
 * keeps what is in their first.
 */
static bool record_so_many(struct recorder *recorder, struct display *chars, long size)
{
	struct compiler *compiler = recorder->compiler;
	struct assembler *out = compiler->out;
	struct attempt all = attempt_begin(compiler);
	struct label done = asm_label(out);

	if (!compile_pointer(compiler, chars->address))
		return false;
	asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, compiler->fault);
	chars->start = record_result(recorder);
	chars->slot = add_slot(recorder, SLOT_BYTES, chars->size);

	long text = scratch_offset(recorder, chars->slot);
	struct attempt whole = attempt_begin(compiler);

	asm_move(out, R3, R0);
	asm_address(out, R1, REG_SCRATCH, (size_t)text);
	copy_chars(compiler, chars, size);

	long status = add_guard(recorder, whole, &chars->end_guards);

	asm_load(out, 1, R0, REG_SCRATCH, status);
	asm_jump_if(out, R0, BPF_JEQ, STATUS_KNOWN, done);
	asm_load(out, 8, R3, REG_SCRATCH, scratch_offset(recorder, (uint32_t)chars->start->number));
	measure_to_page_end(compiler);
	asm_store(out, 8, REG_SCRATCH, size, R2);
	asm_address(out, R1, REG_SCRATCH, (size_t)text);
	copy_chars(compiler, chars, size);
	asm_place(out, done);
	if (recorder->record->digests) {
		digest_chars(compiler, chars, text, size);
		recorder->record->has_tail = true;
	}
	end_with_guard(recorder, all, &chars->guards);
	return true;
}

static bool record_chars(struct recorder *recorder, struct display *chars)
{
	struct compiler *compiler = recorder->compiler;
	long size = compiler_temporary(compiler);

	asm_store_constant(compiler->out, 8, REG_SCRATCH, size, (int32_t)chars->size);
	if (!record_so_many(recorder, chars, size))
		return false;
	compiler->temporaries--;
	return true;
}

/* Stores R0 in a temporary, or `most` if that is less. */
static void store_at_most(struct assembler *out, long temporary, uint32_t most)
{
	struct label done = asm_label(out);

	asm_store(out, 8, REG_SCRATCH, temporary, R0);
	asm_jump_if(out, R0, BPF_JLE, (int32_t)most, done);
	asm_store_constant(out, 8, REG_SCRATCH, temporary, (int32_t)most);
	asm_place(out, done);
}

/* All lengths below 1 look alike, and so do all that are too long. A digest takes them as one. */
static bool record_buffer(struct recorder *recorder, struct display *buffer)
{
	struct compiler *compiler = recorder->compiler;
	struct assembler *out = compiler->out;
	struct display *length = &buffer->items.at[BUFFER_LENGTH];
	struct display *chars = &buffer->items.at[BUFFER_CHARS];
	struct label empty = asm_label(out);
	long size = compiler_temporary(compiler);

	length->measured = true;
	if (!record_number(recorder, length))
		return false;
	asm_store_constant(out, 8, REG_SCRATCH, size, 0);
	asm_load(out, 1, R0, REG_SCRATCH, scratch_offset(recorder, (uint32_t)length->guards.at[0]));
	asm_jump_if(out, R0, BPF_JNE, STATUS_KNOWN, empty);
	asm_load(out, 8, R0, REG_SCRATCH, measure_offset(recorder->record, length));
	asm_jump_if(out, R0, BPF_JSLE, 0, empty);
	store_at_most(out, size, chars->size + 1);
	asm_place(out, empty);
	asm_load(out, 8, R0, REG_SCRATCH, size);
	if (recorder->record->digests)
		digest_number(compiler);
	store_at_most(out, size, chars->size);
	if (!record_so_many(recorder, chars, size))
		return false;
	compiler->temporaries--;
	return true;
}

void compile_tail_begin(struct compiler *compiler)
{
	struct assembler *out = compiler->out;

	asm_load(out, 8, R2, REG_SCRATCH, SCRATCH(tail));
	asm_jump_if(out, R2, BPF_JGT, MAX_TAIL, compiler->unknown);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(header));
	asm_operate(out, BPF_ADD, R1, R2);
}

void compile_tail_end(struct compiler *compiler, long offset)
{
	struct assembler *out = compiler->out;

	asm_load(out, 8, R1, REG_SCRATCH, SCRATCH(tail));
	asm_move(out, R2, R0);
	asm_operate_with(out, BPF_LSH, R2, 16);
	asm_operate(out, BPF_OR, R2, R1);
	asm_store(out, 4, REG_SCRATCH, offset, R2);
	asm_operate(out, BPF_ADD, R1, R0);
	asm_store(out, 8, REG_SCRATCH, SCRATCH(tail), R1);
}

/*
 * Appends the string at the address in R0, and leaves its size there. Of one that reaches into a
 * page that is not there, it appends what is in its first, which has no NUL.
 */
static void append_string(struct compiler *compiler, const struct term *source)
{
	struct assembler *out = compiler->out;
	struct label fault = compiler->fault, done = asm_label(out);
	long kept = compiler_temporary(compiler);

	asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, fault);
	asm_store(out, 8, REG_SCRATCH, kept, R0);
	compile_tail_begin(compiler);
	compiler->fault = asm_label(out);
	compile_text(compiler, source, MAX_STRING);
	asm_jump(out, done);
	asm_place(out, compiler->fault);
	compiler->fault = fault;
	asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(faults), 1);
	compile_tail_begin(compiler);
	asm_load(out, 8, R3, REG_SCRATCH, kept);
	measure_to_page_end(compiler);
	asm_store(out, 8, REG_SCRATCH, kept, R2);
	asm_call(out, BPF_FUNC_probe_read);
	asm_jump_if(out, R0, BPF_JNE, 0, fault);
	asm_load(out, 8, R0, REG_SCRATCH, kept);
	asm_place(out, done);
	compiler->temporaries--;
}

static bool record_string(struct recorder *recorder, struct display *string)
{
	struct compiler *compiler = recorder->compiler;
	struct attempt attempt = attempt_begin(compiler);

	compiler->may_cut = true;
	if (!term_is_text(string->address) && !compile_pointer(compiler, string->address))
		return false;
	compiler->may_cut = false;
	string->slot = add_slot(recorder, SLOT_TEXT, 4);
	if (term_is_text(string->address) || string->address->kind == TERM_PATH) {
		compile_tail_begin(compiler);
		compile_text(compiler, string->address, MAX_STRING);
	} else {
		append_string(compiler, string->address);
	}
	if (recorder->record->digests)
		digest_tail(compiler,
			    string->address->kind == TERM_COMM ? TASK_NAME_SIZE : MAX_STRING);
	compile_tail_end(compiler, scratch_offset(recorder, string->slot));
	end_with_guard(recorder, attempt, &string->guards);
	recorder->record->has_tail = true;
	return true;
}

/* What cannot be read at both its ends is one fault, and not a fault in each item. */
static bool guard_ends(struct recorder *recorder, struct display *display)
{
	struct compiler *compiler = recorder->compiler;
	struct attempt attempt = attempt_begin(compiler);

	if (!compile_pointer(compiler, display->address))
		return false;

	long address = compiler_temporary(compiler), byte = compiler_temporary(compiler);

	asm_store(compiler->out, 8, REG_SCRATCH, address, R0);
	compile_read(compiler, byte, 1);
	asm_load(compiler->out, 8, R0, REG_SCRATCH, address);
	asm_add(compiler->out, R0, display->size - 1, R1);
	compile_read(compiler, byte, 1);
	compiler->temporaries -= 2;
	end_with_guard(recorder, attempt, &display->guards);
	return true;
}

static bool record_item(void *recorder, struct display *item)
{
	return record_or_undo(recorder, item);
}

static bool record(struct recorder *recorder, struct display *display)
{
	vec_detach(recorder->arena, &display->items);
	recorder->compiler->variable = display->variable;
	if (display->kind == DISPLAY_NUMBER)
		return record_number(recorder, display);
	if (display->kind == DISPLAY_CHARS)
		return record_chars(recorder, display);
	if (display->kind == DISPLAY_STRING)
		return record_string(recorder, display);
	if (display_is_buffer(display))
		return record_buffer(recorder, display);
	return !display_is_bulky(display) ||
	       ((!display->address || guard_ends(recorder, display)) &&
		display_record_items(recorder->compiler->question, display, record_item, recorder));
}

static bool has_room(struct recorder *recorder, const struct display *display)
{
	/* Each item of a list or record has been checked. */
	if (display_is_bulky(display) && !display_is_buffer(display))
		return true;
	if (!compiler_has_room(recorder->compiler))
		return false;
	return recorder->record->size <= MAX_FIXED ||
	       fail(recorder->compiler->question->error, ERROR_LIMIT,
		    "one probe cannot record so much; use two definitions");
}

static bool record_or_undo(struct recorder *recorder, struct display *display)
{
	struct compiler compiler = *recorder->compiler;
	struct bpf_record before = *recorder->record;

	if (record(recorder, display) && has_room(recorder, display))
		return true;
	*recorder->compiler = compiler;
	*recorder->record = before;
	return false;
}

bool display_compile(struct compiler *compiler, const struct display *display,
		     struct bpf_record *record, struct display *copy)
{
	*copy = *display;
	return record_or_undo(&(struct recorder){ compiler, record, compiler->question->arena },
			      copy);
}

long measure_offset(const struct bpf_record *record, const struct display *copy)
{
	return SCRATCH(header) + (long)record->slots.at[copy->parts.at->term->number].offset;
}

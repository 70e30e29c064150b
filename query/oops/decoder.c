#include "query/oops/decoder.h"

#include "query/oops/held.h"

/* A report without an end mark is over after so many other lines, and a dump is cut off. */
enum { MOST_QUIET_LINES = 24, LONGEST_DUMP = 24 };

enum { MOST_LINES_WITHIN_TRACE = 3, MOST_WAITING = 16 };

static bool says_anything(const struct scanned *line)
{
	return line->starts || line->frames.count || line->registers.arch || line->code_size ||
	       line->heads_trace || line->in_trace || line->starts_dump || line->of_crash;
}

static void end_report(struct log_decoder *decoder, struct voice *voice)
{
	struct report *report = voice->report;

	if (!report)
		return;
	report->kernel = voice->kernel;
	voice->report = NULL;
	voice->left_interrupt = voice->in_trace = false;
	voice->fault = (struct fault){ 0 };
	held_take(decoder, report);
}

void decoder_flush(struct log_decoder *decoder)
{
	for (size_t i = 0; i < COUNT_OF(decoder->voices); i++)
		end_report(decoder, &decoder->voices[i]);
	held_release(decoder, NULL);
}

static void begin_report(struct log_decoder *decoder, struct voice *voice, enum report_kind kind,
			 const char *title)
{
	const struct report *earlier = voice->report;
	bool cuts_in = earlier && !earlier->frames.count && earlier->kind != REPORT_PANIC &&
		       voice->quiet_lines < 4 && kind != REPORT_PANIC &&
		       earlier->kind != REPORT_STACK;
	struct report *report = calloc(1, sizeof(*report));

	if (!report)
		abort();
	end_report(decoder, voice);
	arena_init(report->arena);
	report->kind = kind;
	report->title = title ? text_trimmed(report->arena, title) : NULL;
	report->host = arena_strdup(report->arena, voice->host);
	report->line = decoder->input_line;
	report->interleaved = cuts_in;
	voice->report = report;
}

/* A new one takes the place of the longest silent, and the kernel of its host. */
static struct voice *voice_of(struct log_decoder *decoder, const struct scanned *line)
{
	struct voice *oldest = decoder->voices, *neighbour = NULL;

	for (struct voice *voice = oldest; voice < decoder->voices + COUNT_OF(decoder->voices);
	     voice++) {
		if (voice->last_line &&
		    !strncmp(voice->host, line->host, sizeof(voice->host) - 1)) {
			if (!strncmp(voice->caller, line->caller, sizeof(voice->caller) - 1))
				return voice;
			if (!neighbour || voice->last_line > neighbour->last_line)
				neighbour = voice;
		}
		oldest = voice->last_line < oldest->last_line ? voice : oldest;
	}

	struct kernel_name kernel = neighbour ? neighbour->kernel : (struct kernel_name){ 0 };

	end_report(decoder, oldest);
	*oldest = (struct voice){ .kernel = kernel };
	snprintf(oldest->host, sizeof(oldest->host), "%s", line->host);
	snprintf(oldest->caller, sizeof(oldest->caller), "%s", line->caller);
	return oldest;
}

static void name_kernel(struct log_decoder *decoder, struct voice *voice,
			const struct scanned *line)
{
	bool is_other = *voice->kernel.release && !text_is(line->release, voice->kernel.release);
	struct kernel_name name = voice->kernel;

	if (is_other || line->boots) {
		if (voice->report && (voice->report->named || voice->report->traced))
			end_report(decoder, voice);
		held_release(decoder, voice->host);
		name = (struct kernel_name){ 0 };
	}
	snprintf(name.release, sizeof(name.release), "%s", line->release);
	snprintf(name.build_id, sizeof(name.build_id), "%s", line->build_id ? line->build_id : "");
	for (size_t i = 0; i < COUNT_OF(decoder->voices); i++)
		if (text_is(decoder->voices[i].host, voice->host) &&
		    (&decoder->voices[i] == voice || !decoder->voices[i].report))
			decoder->voices[i].kernel = name;
}

/*
 * A panic tells the offset as its boot ends, so that is for the frames before it. Outside any
 * report, the line is from the start of a boot, or was put there by hand, and is for those after it
 * too.
 */
static void take_offset(struct log_decoder *decoder, struct voice *voice, uint64_t offset,
			struct finding *finding)
{
	struct kernel_name name = voice->kernel;
	bool goes_forward = !voice->report && !decoder->held_count;

	name.has_offset = true;
	name.offset = offset;
	held_relocate(decoder, voice->host, &name, finding);
	for (size_t i = 0; i < COUNT_OF(decoder->voices); i++) {
		struct voice *other = &decoder->voices[i];

		if (text_is(other->host, voice->host)) {
			other->kernel.has_offset = goes_forward;
			other->kernel.offset = offset;
		}
	}
}

static void recall_frames(struct log_decoder *decoder, struct voice *voice, struct finding *finding)
{
	voice->report->named = true;
	vec_each (scanned, &voice->report->waiting) {
		struct decoded_frame frame = { .scanned = *scanned, .recalled = true };

		frame.sense = scanned->role == ROLE_WARNED ? SENSE_EXACT : SENSE_EITHER;
		frame_locate(decoder->kernels, &voice->kernel, decoder->question, &frame);
		if (frame.position.symbol)
			vec_push(decoder->question->arena, &finding->frames, frame);
	}
	voice->report->waiting.count = 0;
}

/* A report's first lines come before the one that names its kernel. */
static bool waits_for_name(const struct log_decoder *decoder, struct report *report,
			   struct scanned_frame frame)
{
	if (decoder->kernels->only_given || !report || report->named || report->traced ||
	    report->kind == REPORT_STACK || report->frames.count || frame.role == ROLE_STOPPED ||
	    frame_is_bare(&frame) || report->waiting.count == MOST_WAITING)
		return false;
	frame.printed.symbol = arena_strdup(report->arena, frame.printed.symbol);
	if (frame.printed.module)
		frame.printed.module = arena_strdup(report->arena, frame.printed.module);
	frame.module_id = NULL;
	vec_push(report->arena, &report->waiting, frame);
	return true;
}

/* What was listed before it, such as where preemption was disabled, is not the report's stack. */
static void begin_trace(struct report *report)
{
	while (!report->traced && report->kind != REPORT_LOCKDEP && report->kind != REPORT_STACK &&
	       report->frames.count && vec_last(&report->frames)->scanned.role != ROLE_STOPPED)
		report->frames.count--;
	report->traced = true;
}

static void take_heading(struct log_decoder *decoder, struct voice *voice,
			 const struct scanned *line)
{
	bool goes_on = line->may_go_on && voice->report && !voice->report->frames.count;

	if (line->starts && !goes_on)
		begin_report(decoder, voice, line->starts, line->title);
	if (line->starts == REPORT_STACK)
		voice->in_stack = false;
	if ((line->of_proc && !voice->of_proc) ||
	    (line->first_of_crash && voice->report && voice->report->frames.count)) {
		end_report(decoder, voice);
		voice->in_stack = false;
	}
	if (line->heads_trace && voice->report)
		begin_trace(voice->report);
	if (line->has_fault_address) {
		voice->fault.has_address = true;
		voice->fault.address = line->fault_address;
	}
	if (line->access)
		voice->fault.access = line->access;
}

/* Two CPUs' dumps that overlap cannot be told apart, until both have ended. */
static void begin_dump(struct voice *voice, const struct scanned_frame *frame)
{
	if (voice->last_line - voice->dump_line > LONGEST_DUMP)
		voice->open_dumps = 0;
	voice->mixed = voice->open_dumps++;
	voice->dump_line = voice->last_line;
	voice->dump = (struct dump){ 0 };
	if (voice->mixed && voice->report)
		voice->report->interleaved = true;
	if (frame)
		voice->dump.frame = frame_keep(frame);
}

/* On arm64, crash lists the instruction before the one that stopped. */
static bool is_dumped_frame(const struct voice *voice, const struct scanned_frame *frame)
{
	enum { ARM64_INSTRUCTION = 4 };
	const struct dump *dump = &voice->dump;

	if (!frame->address)
		return text_is(frame->printed.symbol, dump->frame.symbol) &&
		       frame->printed.offset == dump->frame.offset;
	if (frame->numbered && !(dump->registers.arch && text_is(dump->registers.arch, "x86_64")) &&
	    frame->address + ARM64_INSTRUCTION == dump->frame.address)
		return true;
	return frame->address == dump->frame.address;
}

static enum frame_sense sense_of(const struct voice *voice, const struct scanned_frame *frame,
				 bool repeats_dump)
{
	if (frame->role == ROLE_STOPPED || frame->role == ROLE_WARNED ||
	    frame->role == ROLE_LISTED_EXACT || repeats_dump)
		return SENSE_EXACT;
	if (!frame->printed.offset && !frame->lacks_offset)
		return SENSE_EXACT;
	if (frame->role == ROLE_LISTED && !frame->doubtful && voice->after_interrupt)
		return SENSE_EXACT;
	if (frame->sampled && !voice->in_stack)
		return SENSE_EXACT;
	return frame->role == ROLE_LINK || (frame->role == ROLE_LISTED && voice->in_stack)
		       ? SENSE_RETURN
		       : SENSE_EITHER;
}

/* These have one stack, and no mark at their end. */
static bool is_complete(const struct report *report)
{
	return (report->kind == REPORT_HUNG_TASK || report->kind == REPORT_LOCKUP) &&
	       report->frames.count && vec_last(&report->frames)->scanned.role != ROLE_STOPPED;
}

static void record_frame(struct log_decoder *decoder, struct voice *voice,
			 struct decoded_frame frame)
{
	bool listed = frame.scanned.role != ROLE_STOPPED;

	if (listed && (!voice->report || (!voice->in_stack && is_complete(voice->report))))
		begin_report(decoder, voice, REPORT_STACK, NULL);
	if (!voice->report)
		return;

	const struct decoded_frame *last =
		voice->report->frames.count ? vec_last(&voice->report->frames) : NULL;

	frame.stack = last ? last->stack + (listed && !voice->in_stack &&
					    last->scanned.role != ROLE_STOPPED)
			   : 0;
	frame.interrupted = voice->left_interrupt;
	voice->left_interrupt = false;
	report_add_frame(voice->report, frame);
}

/* bpftrace prints a program's stack as it does the kernel's, and the C library has some of its
 * names. */
static bool is_users(const struct voice *voice, const struct scanned_frame *frame)
{
	const char *symbol = frame->printed.symbol;

	return !frame->printed.size && !frame->sampled && !frame->address &&
	       (voice->in_user_stack ||
		(!voice->in_stack && (starts_with(symbol, "str") || starts_with(symbol, "mem") ||
				      strstr(symbol, "printf") || text_is(symbol, "bsearch"))));
}

/* Whether the next frame of bpftrace's stack, if it has one, is a user program's. */
static bool enters_kernel(const char *symbol)
{
	return starts_with(symbol, "entry_SYSCALL") ||
	       text_is(symbol, "asm_fred_entrypoint_user") || text_is(symbol, "el0t_64_sync");
}

static void take_frame(struct log_decoder *decoder, struct voice *voice,
		       const struct scanned_frame *scanned, struct finding *finding)
{
	const struct report *report = voice->report;
	bool listed = scanned->role == ROLE_LISTED || scanned->role == ROLE_LISTED_EXACT;

	/*
	 * arm64 starts its stack with the frame of its registers, and x86 may have that with a ?.
	 */
	bool follows_dump = report && report->frames.count &&
			    vec_last(&report->frames)->scanned.role == ROLE_STOPPED;
	bool repeats_dump =
		listed && (scanned->doubtful || follows_dump) && is_dumped_frame(voice, scanned);
	struct decoded_frame frame = { .scanned = *scanned,
				       .sense = sense_of(voice, scanned, repeats_dump) };

	if (scanned->role == ROLE_STOPPED)
		begin_dump(voice, scanned);

	if (waits_for_name(decoder, voice->report, *scanned))
		return;
	if (!is_users(voice, scanned))
		frame_locate(decoder->kernels, &voice->kernel, decoder->question, &frame);
	if (frame.position.symbol)
		vec_push(decoder->question->arena, &finding->frames, frame);
	if (enters_kernel(scanned->printed.symbol))
		voice->in_user_stack = true;
	if (frame.sense == SENSE_EXACT)
		frame.exact = true;
	if ((listed && (!repeats_dump || scanned->doubtful)) || scanned->role == ROLE_STOPPED)
		record_frame(decoder, voice, frame);
	if (!scanned->doubtful)
		voice->after_interrupt =
			listed && frame_is_interrupt_entry(frame.scanned.printed.symbol);
	voice->in_stack |= listed;
}

static void take_frames(struct log_decoder *decoder, struct voice *voice, struct scanned *line,
			struct finding *finding)
{
	/* An address on a line of its own is a frame only within a stack. */
	if (line->frames.count && frame_is_bare(line->frames.at) &&
	    line->frames.at->role != ROLE_STOPPED && line->frames.at->role != ROLE_LINK &&
	    !voice->in_stack && !line->of_proc)
		line->frames.count = 0;
	if (line->exception_address && *voice->exception.symbol) {
		struct scanned_frame frame = frame_restore(&voice->exception);

		frame.printed.symbol = arena_strdup(decoder->question->arena, frame.printed.symbol);
		frame.address = line->exception_address;
		vec_push(decoder->question->arena, &line->frames, frame);
	}
	vec_each (frame, &line->frames)
		take_frame(decoder, voice, frame, finding);
	if (line->exception.symbol) {
		voice->exception =
			frame_keep(&(struct scanned_frame){ .printed = line->exception });
		voice->after_interrupt = false;
	} else if (says_anything(line)) {
		*voice->exception.symbol = '\0';
	}
}

static void take_registers(struct voice *voice, const struct scanned *line)
{
	struct dump *dump = &voice->dump;

	voice->mixed |= (dump->registers.known & line->registers.known) != 0;
	dump->registers.arch = line->registers.arch;
	dump->registers.known |= line->registers.known;
	for (unsigned i = 0; i < DUMPED_REGISTERS; i++)
		if (line->registers.known & 1U << i)
			dump->registers.values[i] = line->registers.values[i];
	if (!line->ends_registers)
		return;
	dump->whole = voice->open_dumps == 1 && !voice->mixed &&
		      voice->last_line - voice->dump_line <= LONGEST_DUMP;
	voice->open_dumps -= voice->open_dumps != 0;
}

/*
 * The variables follow the last register, and the access whichever of that and the code is later.
 */
static void explain_dump(struct log_decoder *decoder, struct voice *voice, bool just_ended,
			 struct finding *finding)
{
	const struct dump *dump = &voice->dump;
	struct report *report = voice->report;
	frame_values_vec variables =
		dump_variables(dump, decoder->kernels, &voice->kernel, decoder->question);
	struct memory_operand operand;

	if (just_ended)
		finding->variables = variables;
	if (just_ended && report && !report->variables.count)
		report_keep_variables(report, &variables);

	/* A bare report keeps its first dump, of which the code may come last. */
	if (report && report_is_bare(report) && dump->frame.address &&
	    (!report->dump.whole || dump->frame.address == report->dump.frame.address)) {
		if (!report->dump.whole)
			report->fault = voice->fault;
		report->dump = *dump;
	}
	if (!dump_operand(dump, &voice->fault, &operand))
		return;
	voice->fault.has_address = false;
	if (access_of(decoder->question, &variables, &operand, &finding->access) && report)
		report_keep_access(report, &finding->access);
}

static void take_dump(struct log_decoder *decoder, struct voice *voice, const struct scanned *line,
		      struct finding *finding)
{
	if (line->starts_dump && voice->dump_line != voice->last_line)
		begin_dump(voice, NULL);
	voice->mixed |= line->spoils_dump;
	if (line->registers.arch)
		take_registers(voice, line);
	if (line->code_size && !voice->dump.code_size) {
		voice->dump.code_size = line->code_size;
		memcpy(voice->dump.code, line->code, line->code_size);
	}
	if (voice->dump.whole && (line->ends_registers || line->code_size))
		explain_dump(decoder, voice, line->ends_registers, finding);
}

static void follow_stack(struct voice *voice, const struct scanned *line, bool blank)
{
	bool says = says_anything(line) || (line->stack_words && voice->in_trace);

	/* crash's frames need no heading, and its heading is not yet part of the stack. */
	bool heading =
		line->heads_trace || line->in_trace || (line->of_crash && line->frames.count);

	voice->left_interrupt |= line->leaves_stack;
	voice->of_proc = line->of_proc;
	voice->quiet_lines = says ? 0 : voice->quiet_lines + !blank;
	voice->in_trace = heading || (voice->in_trace && !line->ends_trace && !line->ends &&
				      voice->quiet_lines <= MOST_LINES_WITHIN_TRACE);
	voice->in_user_stack = line->next_key || (voice->in_user_stack && line->frames.count);
	voice->in_stack =
		heading || (voice->in_stack && (says || (voice->in_trace && !line->heads_other)));
	voice->after_interrupt &= voice->in_stack;
}

static bool is_over(const struct voice *voice, const struct scanned *line)
{
	const struct report *report = voice->report;

	if (!report->frames.count)
		return line->ends && report->kind == REPORT_PANIC;
	if (line->ends)
		return true;
	if (report->kind == REPORT_STACK)
		return !voice->in_stack;
	return voice->quiet_lines > MOST_QUIET_LINES;
}

void decoder_add(struct log_decoder *decoder, const struct log_line *text, struct finding *finding)
{
	bool blank = !text->text[strspn(text->text, " ")];
	struct scanned line;

	*finding = (struct finding){ 0 };
	line_scan(text->text, decoder->question->arena, &line);

	struct voice *voice = voice_of(decoder, &line);

	decoder->input_line = text->number;
	if (!blank || !decoder->lines)
		decoder->lines++;
	voice->last_line = decoder->lines;
	take_heading(decoder, voice, &line);
	if (line.release)
		name_kernel(decoder, voice, &line);
	if (line.release && voice->report)
		recall_frames(decoder, voice, finding);
	if (line.has_offset)
		take_offset(decoder, voice, line.offset, finding);
	take_frames(decoder, voice, &line, finding);
	take_dump(decoder, voice, &line, finding);
	follow_stack(voice, &line, blank);

	if (voice->report && is_over(voice, &line))
		end_report(decoder, voice);
}

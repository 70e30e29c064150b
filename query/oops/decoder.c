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

static void end_report(struct log_decoder *decoder, struct log_source *source)
{
	struct report *report = source->report;

	if (!report)
		return;
	report->kernel = source->kernel;
	source->report = NULL;
	source->left_interrupt = source->in_trace = false;
	source->fault = (struct fault){ 0 };
	held_take(decoder, report);
}

void decoder_flush(struct log_decoder *decoder)
{
	for (size_t i = 0; i < COUNT_OF(decoder->sources); i++)
		end_report(decoder, &decoder->sources[i]);
	held_release(decoder, NULL);
}

static void begin_report(struct log_decoder *decoder, struct log_source *source,
			 enum report_kind kind, const char *title)
{
	const struct report *earlier = source->report;
	bool cuts_in = earlier && !earlier->frames.count && earlier->kind != REPORT_PANIC &&
		       source->quiet_lines < 4 && kind != REPORT_PANIC &&
		       earlier->kind != REPORT_STACK;
	struct report *report = allocated(calloc(1, sizeof(*report)));

	end_report(decoder, source);
	arena_init(report->arena);
	report->kind = kind;
	report->title = title ? text_trimmed(report->arena, title) : NULL;
	report->host = arena_strdup(report->arena, source->host);
	report->line = decoder->input_line;
	report->interleaved = cuts_in;
	source->report = report;
}

/* A new source replaces the one that has been silent longest, and takes its host's kernel. */
static struct log_source *source_of(struct log_decoder *decoder, const struct scanned *line)
{
	struct log_source *oldest = decoder->sources, *neighbour = NULL;

	for (struct log_source *source = oldest;
	     source < decoder->sources + COUNT_OF(decoder->sources); source++) {
		if (source->last_line &&
		    !strncmp(source->host, line->host, sizeof(source->host) - 1)) {
			if (!strncmp(source->caller, line->caller, sizeof(source->caller) - 1))
				return source;
			if (!neighbour || source->last_line > neighbour->last_line)
				neighbour = source;
		}
		if (source->last_line < oldest->last_line)
			oldest = source;
	}

	struct kernel_name kernel = neighbour ? neighbour->kernel : (struct kernel_name){ 0 };

	end_report(decoder, oldest);
	*oldest = (struct log_source){ .kernel = kernel };
	snprintf(oldest->host, sizeof(oldest->host), "%s", line->host);
	snprintf(oldest->caller, sizeof(oldest->caller), "%s", line->caller);
	return oldest;
}

static void name_kernel(struct log_decoder *decoder, struct log_source *source,
			const struct scanned *line)
{
	bool is_other = *source->kernel.release && !text_is(line->release, source->kernel.release);
	struct kernel_name name = source->kernel;

	if (is_other || line->boots) {
		if (source->report && (source->report->named || source->report->traced))
			end_report(decoder, source);
		held_release(decoder, source->host);
		name = (struct kernel_name){ 0 };
	}
	snprintf(name.release, sizeof(name.release), "%s", line->release);
	snprintf(name.build_id, sizeof(name.build_id), "%s", line->build_id ? line->build_id : "");
	for (size_t i = 0; i < COUNT_OF(decoder->sources); i++)
		if (text_is(decoder->sources[i].host, source->host) &&
		    (&decoder->sources[i] == source || !decoder->sources[i].report))
			decoder->sources[i].kernel = name;
}

/*
 * A panic tells the offset as its boot ends, so that is for the frames before it. Outside any
 * report, the line is from the start of a boot, or was put there by hand, and is for those after it
 * too.
 */
static void take_offset(struct log_decoder *decoder, struct log_source *source, uint64_t offset,
			struct finding *finding)
{
	struct kernel_name name = source->kernel;
	bool goes_forward = !source->report && !decoder->held_count;

	name.has_offset = true;
	name.offset = offset;
	held_relocate(decoder, source->host, &name, finding);
	for (size_t i = 0; i < COUNT_OF(decoder->sources); i++) {
		struct log_source *other = &decoder->sources[i];

		if (text_is(other->host, source->host)) {
			other->kernel.has_offset = goes_forward;
			other->kernel.offset = offset;
		}
	}
}

static void recall_frames(struct log_decoder *decoder, struct log_source *source,
			  struct finding *finding)
{
	source->report->named = true;
	vec_each (scanned, &source->report->waiting) {
		struct decoded_frame frame = { .scanned = *scanned, .recalled = true };

		frame.sense = scanned->role == ROLE_WARNED ? SENSE_EXACT : SENSE_EITHER;
		frame_locate(decoder->kernels, &source->kernel, decoder->question, &frame);
		if (frame.position.symbol)
			vec_push(decoder->question->arena, &finding->frames, frame);
	}
	source->report->waiting.count = 0;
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

/* Frames before the heading, such as where preemption was disabled, are not the stack. */
static void begin_trace(struct report *report)
{
	while (!report->traced && report->kind != REPORT_LOCKDEP && report->kind != REPORT_STACK &&
	       report->frames.count && vec_last(&report->frames)->scanned.role != ROLE_STOPPED)
		report->frames.count--;
	report->traced = true;
}

static void take_heading(struct log_decoder *decoder, struct log_source *source,
			 const struct scanned *line)
{
	bool goes_on = line->may_go_on && source->report && !source->report->frames.count;

	if (line->starts && !goes_on)
		begin_report(decoder, source, line->starts, line->title);
	if (line->starts == REPORT_STACK)
		source->in_stack = false;
	if ((line->of_proc && !source->of_proc) ||
	    (line->first_of_crash && source->report && source->report->frames.count)) {
		end_report(decoder, source);
		source->in_stack = false;
	}
	if (line->heads_trace && source->report)
		begin_trace(source->report);
	if (line->has_fault_address) {
		source->fault.has_address = true;
		source->fault.address = line->fault_address;
	}
	if (line->access)
		source->fault.access = line->access;
}

/* Two CPUs' dumps that overlap cannot be told apart, until both have ended. */
static void begin_dump(struct log_source *source, const struct scanned_frame *frame)
{
	if (source->last_line - source->dump_line > LONGEST_DUMP)
		source->open_dumps = 0;
	source->mixed = source->open_dumps > 0;
	source->open_dumps++;
	source->dump_line = source->last_line;
	source->dump = (struct dump){ 0 };
	if (source->mixed && source->report)
		source->report->interleaved = true;
	if (frame)
		source->dump.frame = frame_keep(frame);
}

/* On arm64, crash lists the instruction before the one that stopped. */
static bool is_dumped_frame(const struct log_source *source, const struct scanned_frame *frame)
{
	const struct dump *dump = &source->dump;

	if (!frame->address)
		return text_is(frame->printed.symbol, dump->frame.symbol) &&
		       frame->printed.offset == dump->frame.offset;
	if (frame->numbered && !(dump->registers.arch && text_is(dump->registers.arch, "x86_64")) &&
	    frame->address + ARM64_INSTRUCTION == dump->frame.address)
		return true;
	return frame->address == dump->frame.address;
}

static enum frame_sense sense_of(const struct log_source *source, const struct scanned_frame *frame,
				 bool repeats_dump)
{
	if (frame->role == ROLE_STOPPED || frame->role == ROLE_WARNED ||
	    frame->role == ROLE_LISTED_EXACT || repeats_dump)
		return SENSE_EXACT;
	if (!frame->printed.offset && !frame->lacks_offset)
		return SENSE_EXACT;
	if (frame->role == ROLE_LISTED && !frame->doubtful && source->after_interrupt)
		return SENSE_EXACT;
	if (frame->sampled && !source->in_stack)
		return SENSE_EXACT;
	if (frame->role == ROLE_LINK || (frame->role == ROLE_LISTED && source->in_stack))
		return SENSE_RETURN;
	return SENSE_EITHER;
}

/* Reports of these kinds have one stack, and no mark at their end. */
static bool is_complete(const struct report *report)
{
	return (report->kind == REPORT_HUNG_TASK || report->kind == REPORT_LOCKUP) &&
	       report->frames.count && vec_last(&report->frames)->scanned.role != ROLE_STOPPED;
}

static void record_frame(struct log_decoder *decoder, struct log_source *source,
			 struct decoded_frame frame)
{
	bool listed = frame.scanned.role != ROLE_STOPPED;

	if (listed && (!source->report || (!source->in_stack && is_complete(source->report))))
		begin_report(decoder, source, REPORT_STACK, NULL);
	if (!source->report)
		return;
	if (source->report->frames.count) {
		const struct decoded_frame *last = vec_last(&source->report->frames);
		bool starts_stack =
			listed && !source->in_stack && last->scanned.role != ROLE_STOPPED;

		frame.stack = starts_stack ? last->stack + 1 : last->stack;
	}
	frame.interrupted = source->left_interrupt;
	source->left_interrupt = false;
	report_add_frame(source->report, frame);
}

/*
 * bpftrace prints a program's stack as it does the kernel's, and the C library has some of the
 * kernel's names.
 */
static bool is_users(const struct log_source *source, const struct scanned_frame *frame)
{
	const char *symbol = frame->printed.symbol;

	return !frame->printed.size && !frame->sampled && !frame->address &&
	       (source->in_user_stack ||
		(!source->in_stack && (starts_with(symbol, "str") || starts_with(symbol, "mem") ||
				       strstr(symbol, "printf") || text_is(symbol, "bsearch"))));
}

/* Whether the next frame of bpftrace's stack, if it has one, is a user program's. */
static bool enters_kernel(const char *symbol)
{
	return starts_with(symbol, "entry_SYSCALL") ||
	       text_is(symbol, "asm_fred_entrypoint_user") || text_is(symbol, "el0t_64_sync");
}

static void take_frame(struct log_decoder *decoder, struct log_source *source,
		       const struct scanned_frame *scanned, struct finding *finding)
{
	const struct report *report = source->report;
	bool listed = scanned->role == ROLE_LISTED || scanned->role == ROLE_LISTED_EXACT;

	/* arm64 starts its stack with the registers' frame, and x86 may list that with a ?. */
	bool follows_dump = report && report->frames.count &&
			    vec_last(&report->frames)->scanned.role == ROLE_STOPPED;
	bool repeats_dump =
		listed && (scanned->doubtful || follows_dump) && is_dumped_frame(source, scanned);
	struct decoded_frame frame = { .scanned = *scanned,
				       .sense = sense_of(source, scanned, repeats_dump) };

	if (scanned->role == ROLE_STOPPED)
		begin_dump(source, scanned);

	if (waits_for_name(decoder, source->report, *scanned))
		return;
	if (!is_users(source, scanned))
		frame_locate(decoder->kernels, &source->kernel, decoder->question, &frame);
	if (frame.position.symbol)
		vec_push(decoder->question->arena, &finding->frames, frame);
	if (enters_kernel(scanned->printed.symbol))
		source->in_user_stack = true;
	if (frame.sense == SENSE_EXACT)
		frame.exact = true;
	if ((listed && (!repeats_dump || scanned->doubtful)) || scanned->role == ROLE_STOPPED)
		record_frame(decoder, source, frame);
	if (!scanned->doubtful)
		source->after_interrupt =
			listed && frame_is_interrupt_entry(frame.scanned.printed.symbol);
	source->in_stack |= listed;
}

static void take_frames(struct log_decoder *decoder, struct log_source *source,
			struct scanned *line, struct finding *finding)
{
	/* An address on a line of its own is a frame only within a stack. */
	if (line->frames.count && frame_is_bare(line->frames.at) &&
	    line->frames.at->role != ROLE_STOPPED && line->frames.at->role != ROLE_LINK &&
	    !source->in_stack && !line->of_proc)
		line->frames.count = 0;
	if (line->exception_address && *source->exception.symbol) {
		struct scanned_frame frame = frame_restore(&source->exception);

		frame.printed.symbol = arena_strdup(decoder->question->arena, frame.printed.symbol);
		frame.address = line->exception_address;
		vec_push(decoder->question->arena, &line->frames, frame);
	}
	vec_each (frame, &line->frames)
		take_frame(decoder, source, frame, finding);
	if (line->exception.symbol) {
		source->exception =
			frame_keep(&(struct scanned_frame){ .printed = line->exception });
		source->after_interrupt = false;
	} else if (says_anything(line)) {
		*source->exception.symbol = '\0';
	}
}

static void take_registers(struct log_source *source, const struct scanned *line)
{
	struct dump *dump = &source->dump;

	source->mixed |= (dump->registers.known & line->registers.known) != 0;
	dump->registers.arch = line->registers.arch;
	dump->registers.known |= line->registers.known;
	for (unsigned i = 0; i < DUMPED_REGISTERS; i++)
		if (line->registers.known & 1U << i)
			dump->registers.values[i] = line->registers.values[i];
	if (!line->ends_registers)
		return;
	dump->whole = source->open_dumps == 1 && !source->mixed &&
		      source->last_line - source->dump_line <= LONGEST_DUMP;
	if (source->open_dumps)
		source->open_dumps--;
}

/* The variables follow the last register. The access follows that or the code, if later. */
static void explain_dump(struct log_decoder *decoder, struct log_source *source, bool just_ended,
			 struct finding *finding)
{
	const struct dump *dump = &source->dump;
	struct report *report = source->report;
	frame_values_vec variables =
		dump_variables(dump, decoder->kernels, &source->kernel, decoder->question);
	struct memory_operand operand;

	if (just_ended)
		finding->variables = variables;
	if (just_ended && report && !report->variables.count)
		report_keep_variables(report, &variables);

	/* A bare report keeps its first dump, of which the code may come last. */
	if (report && report_is_bare(report) && dump->frame.address &&
	    (!report->dump.whole || dump->frame.address == report->dump.frame.address)) {
		if (!report->dump.whole)
			report->fault = source->fault;
		report->dump = *dump;
	}
	if (!dump_operand(dump, &source->fault, &operand))
		return;
	source->fault.has_address = false;
	if (access_of(decoder->question, &variables, &operand, &finding->access) && report)
		report_keep_access(report, &finding->access);
}

static void take_dump(struct log_decoder *decoder, struct log_source *source,
		      const struct scanned *line, struct finding *finding)
{
	if (line->starts_dump && source->dump_line != source->last_line)
		begin_dump(source, NULL);
	source->mixed |= line->spoils_dump;
	if (line->registers.arch)
		take_registers(source, line);
	if (line->code_size && !source->dump.code_size) {
		source->dump.code_size = line->code_size;
		memcpy(source->dump.code, line->code, line->code_size);
	}
	if (source->dump.whole && (line->ends_registers || line->code_size))
		explain_dump(decoder, source, line->ends_registers, finding);
}

static void follow_stack(struct log_source *source, const struct scanned *line, bool blank)
{
	bool says = says_anything(line) || (line->stack_words && source->in_trace);

	/* crash's frames need no heading, and its heading is not yet part of the stack. */
	bool heading =
		line->heads_trace || line->in_trace || (line->of_crash && line->frames.count);

	source->left_interrupt |= line->leaves_stack;
	source->of_proc = line->of_proc;
	if (says)
		source->quiet_lines = 0;
	else if (!blank)
		source->quiet_lines++;
	source->in_trace = heading || (source->in_trace && !line->ends_trace && !line->ends &&
				       source->quiet_lines <= MOST_LINES_WITHIN_TRACE);
	source->in_user_stack = line->next_key || (source->in_user_stack && line->frames.count);
	source->in_stack =
		heading || (source->in_stack && (says || (source->in_trace && !line->heads_other)));
	if (!source->in_stack)
		source->after_interrupt = false;
}

static bool is_over(const struct log_source *source, const struct scanned *line)
{
	const struct report *report = source->report;

	if (!report->frames.count)
		return line->ends && report->kind == REPORT_PANIC;
	if (line->ends)
		return true;
	if (report->kind == REPORT_STACK)
		return !source->in_stack;
	return source->quiet_lines > MOST_QUIET_LINES;
}

void decoder_add(struct log_decoder *decoder, const struct log_line *text, struct finding *finding)
{
	bool blank = !text->text[strspn(text->text, " ")];
	struct scanned line;

	*finding = (struct finding){ 0 };
	line_scan(text->text, decoder->question->arena, &line);

	struct log_source *source = source_of(decoder, &line);

	decoder->input_line = text->number;
	if (!blank || !decoder->lines)
		decoder->lines++;
	source->last_line = decoder->lines;
	take_heading(decoder, source, &line);
	if (line.release)
		name_kernel(decoder, source, &line);
	if (line.release && source->report)
		recall_frames(decoder, source, finding);
	if (line.has_offset)
		take_offset(decoder, source, line.offset, finding);
	take_frames(decoder, source, &line, finding);
	take_dump(decoder, source, &line, finding);
	follow_stack(source, &line, blank);

	if (source->report && is_over(source, &line))
		end_report(decoder, source);
}

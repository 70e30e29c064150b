#include "query/oops/decoder.h"

#include "query/oops/locate.h"

/* A report without an end mark is over after so many other lines, and a dump is cut off. */
enum { MOST_QUIET_LINES = 24, LONGEST_DUMP = 24 };

enum { MOST_LINES_WITHIN_TRACE = 3, MOST_WAITING = 16 };

static void end_report(struct log_decoder *decoder, struct voice *voice)
{
	struct report *report = voice->report;

	if (!report)
		return;
	report->kernel = voice->kernel;
	decoder->done(decoder->context, report);
	arena_free(report->arena);
	free(report);
	voice->report = NULL;
	voice->has_fault_address = voice->left_interrupt = voice->in_trace = false;
	voice->access = ACCESS_UNTOLD;
}

void decoder_flush(struct log_decoder *decoder)
{
	for (size_t i = 0; i < COUNT_OF(decoder->voices); i++)
		end_report(decoder, &decoder->voices[i]);
}

static void begin_report(struct log_decoder *decoder, struct voice *voice, enum report_kind kind,
			 const char *title)
{
	const struct report *earlier = voice->report;
	bool cuts_in = earlier && !earlier->frames.count && earlier->kind != REPORT_PANIC &&
		       voice->quiet_lines < 4 && kind != REPORT_PANIC;
	struct report *report = calloc(1, sizeof(*report));

	if (!report)
		abort();
	end_report(decoder, voice);
	arena_init(report->arena);
	report->kind = kind;
	report->title = title ? arena_strdup(report->arena, title) : NULL;
	report->line = voice->last_line;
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
	struct kernel_name name = { 0 };

	snprintf(name.release, sizeof(name.release), "%s", line->release);
	snprintf(name.build_id, sizeof(name.build_id), "%s", line->build_id ? line->build_id : "");
	if (voice->report && (voice->report->named || voice->report->traced) &&
	    !text_is(name.release, voice->kernel.release) && *voice->kernel.release)
		end_report(decoder, voice);
	for (size_t i = 0; i < COUNT_OF(decoder->voices); i++)
		if (text_is(decoder->voices[i].host, voice->host) &&
		    (&decoder->voices[i] == voice || !decoder->voices[i].report))
			decoder->voices[i].kernel = name;
}

static void recall_frames(struct log_decoder *decoder, struct voice *voice, struct finding *finding)
{
	voice->report->named = true;
	vec_each (scanned, &voice->report->waiting) {
		struct decoded_frame frame = { .scanned = *scanned, .recalled = true };

		frame_locate(decoder->kernels, &voice->kernel, decoder->question,
			     scanned->role == ROLE_WARNED ? SENSE_EXACT : SENSE_EITHER, &frame);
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
	    report->waiting.count == MOST_WAITING)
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
	if (line->of_proc && !voice->of_proc) {
		end_report(decoder, voice);
		voice->in_stack = false;
	}
	if (line->heads_trace && voice->report)
		begin_trace(voice->report);
	if (line->has_fault_address) {
		voice->has_fault_address = true;
		voice->fault_address = line->fault_address;
	}
	if (line->access)
		voice->access = line->access;
}

/* Two CPUs' dumps that overlap cannot be told apart, until both have ended. */
static void begin_dump(struct voice *voice, const struct printed_frame *frame)
{
	struct kept_frame *kept = &voice->dump.frame;

	if (voice->last_line - voice->dump_line > LONGEST_DUMP)
		voice->open_dumps = 0;
	voice->mixed = voice->open_dumps++;
	voice->dump_line = voice->last_line;
	voice->dump = (struct dump){ 0 };
	if (voice->mixed && voice->report)
		voice->report->interleaved = true;
	if (!frame)
		return;
	snprintf(kept->symbol, sizeof(kept->symbol), "%s", frame->symbol);
	snprintf(kept->module, sizeof(kept->module), "%s", frame->module ? frame->module : "");
	kept->offset = frame->offset;
	kept->size = frame->size;
}

static bool is_dumped_frame(const struct voice *voice, const struct printed_frame *frame)
{
	return text_is(frame->symbol, voice->dump.frame.symbol) &&
	       frame->offset == voice->dump.frame.offset;
}

static enum frame_sense sense_of(const struct voice *voice, const struct scanned_frame *frame,
				 bool repeats_dump)
{
	if (frame->role == ROLE_STOPPED || frame->role == ROLE_WARNED ||
	    frame->role == ROLE_LISTED_EXACT || !frame->printed.offset || repeats_dump)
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

	return !frame->printed.size && !frame->sampled &&
	       (voice->in_user_stack ||
		(!voice->in_stack && (starts_with(symbol, "str") || starts_with(symbol, "mem") ||
				      strstr(symbol, "printf") || text_is(symbol, "bsearch"))));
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
	bool repeats_dump = listed && (scanned->doubtful || follows_dump) &&
			    is_dumped_frame(voice, &scanned->printed);
	struct decoded_frame frame = { .scanned = *scanned };

	if (scanned->role == ROLE_STOPPED)
		begin_dump(voice, &scanned->printed);

	if (waits_for_name(decoder, voice->report, *scanned))
		return;
	if (!is_users(voice, scanned))
		frame_locate(decoder->kernels, &voice->kernel, decoder->question,
			     sense_of(voice, scanned, repeats_dump), &frame);
	if (frame.position.symbol)
		vec_push(decoder->question->arena, &finding->frames, frame);
	voice->in_user_stack |= starts_with(scanned->printed.symbol, "entry_SYSCALL") ||
				text_is(scanned->printed.symbol, "el0t_64_sync");
	frame.exact |= sense_of(voice, scanned, repeats_dump) == SENSE_EXACT;
	if ((listed && (!repeats_dump || scanned->doubtful)) || scanned->role == ROLE_STOPPED)
		record_frame(decoder, voice, frame);
	if (!scanned->doubtful)
		voice->after_interrupt =
			listed && frame_is_interrupt_entry(scanned->printed.symbol);
	voice->in_stack |= listed;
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

static frame_values_vec dump_variables(struct log_decoder *decoder, const struct voice *voice)
{
	const struct kept_frame *kept = &voice->dump.frame;
	struct decoded_frame frame = { .scanned.printed = { kept->symbol,
							    *kept->module ? kept->module : NULL,
							    kept->offset, kept->size, false } };

	if (*kept->symbol)
		frame_locate(decoder->kernels, &voice->kernel, decoder->question, SENSE_EXACT,
			     &frame);
	return frame.position.owner && text_is(decoder->question->indexes->arch->name,
					       voice->dump.registers.arch)
		       ? variables_of_dump(decoder->question, &frame.position,
					   &voice->dump.registers)
		       : (frame_values_vec){ 0 };
}

/*
 * The variables follow the last register, and the access whichever of that and the code is later.
 */
static void explain_dump(struct log_decoder *decoder, struct voice *voice, bool just_ended,
			 struct finding *finding)
{
	struct dump *dump = &voice->dump;
	frame_values_vec variables = dump_variables(decoder, voice);
	struct memory_operand operand;

	if (just_ended)
		finding->variables = variables;
	if (just_ended && voice->report && !voice->report->variables.count)
		report_keep_variables(voice->report, &variables);
	if (!voice->has_fault_address || !dump->code_size ||
	    !operand_at(&dump->registers, (struct bytes){ dump->code, dump->code_size },
			voice->fault_address, &operand))
		return;
	if (voice->access)
		operand.writes = voice->access == ACCESS_WRITE;
	voice->has_fault_address = false;
	if (access_of(decoder->question, &variables, &operand, &finding->access) && voice->report)
		report_keep_access(voice->report, &finding->access);
}

static bool says_anything(const struct scanned *line)
{
	return line->starts || line->frames.count || line->registers.arch || line->code_size ||
	       line->heads_trace || line->in_trace || line->starts_dump;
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
	bool says = says_anything(line), heading = line->heads_trace || line->in_trace;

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

void decoder_add(struct log_decoder *decoder, const struct log_line *text, struct finding *finding)
{
	bool blank = !text->text[strspn(text->text, " ")];
	struct scanned line;

	*finding = (struct finding){ 0 };
	line_scan(text->text, decoder->question->arena, &line);

	struct voice *voice = voice_of(decoder, &line);

	voice->last_line = text->number;
	take_heading(decoder, voice, &line);
	if (line.release)
		name_kernel(decoder, voice, &line);
	if (line.release && voice->report)
		recall_frames(decoder, voice, finding);
	vec_each (frame, &line.frames)
		take_frame(decoder, voice, frame, finding);
	take_dump(decoder, voice, &line, finding);
	follow_stack(voice, &line, blank);

	const struct report *report = voice->report;

	if (report && ((line.ends && (report->frames.count || report->kind == REPORT_PANIC)) ||
		       (report->frames.count &&
			(report->kind == REPORT_STACK ? !voice->in_stack
						      : voice->quiet_lines > MOST_QUIET_LINES))))
		end_report(decoder, voice);
}

#include "query/oops/held.h"

#include <inttypes.h>

#include "schema/base/text.h"

static bool awaits_offset(const struct report *report)
{
	return report_is_bare(report) && !report->kernel.has_offset && !report->tried_offset;
}

static void deliver(struct log_decoder *decoder, struct report *report)
{
	if (awaits_offset(report) &&
	    kernels_is_news(decoder->kernels, &report->kernel, "no offset"))
		question_warn(
			decoder->question,
			"frames that are bare addresses get no lines: the log lacks the line 'Kernel Offset:' that a panic prints; add that boot's line to it, or 'Kernel Offset: disabled' if it had no KASLR");
	report_finish(report, decoder->kernels);
	decoder->done(decoder->context, report);
	arena_free(report->arena);
	free(report);
}

static struct report *remove_held(struct log_decoder *decoder, unsigned index)
{
	struct report *report = decoder->held[index];

	decoder->held_count--;
	for (unsigned i = index; i < decoder->held_count; i++)
		decoder->held[i] = decoder->held[i + 1];
	return report;
}

void held_take(struct log_decoder *decoder, struct report *report)
{
	if (!awaits_offset(report)) {
		deliver(decoder, report);
		return;
	}
	if (decoder->held_count == COUNT_OF(decoder->held))
		deliver(decoder, remove_held(decoder, 0));
	decoder->held[decoder->held_count++] = report;
}

void held_release(struct log_decoder *decoder, const char *host)
{
	for (unsigned i = 0; i < decoder->held_count;) {
		if (!host || text_is(decoder->held[i]->host, host))
			deliver(decoder, remove_held(decoder, i));
		else
			i++;
	}
}

/* Which frames were interrupted shows only once the frames before them have their symbols. */
static decoded_frame_vec locate_all(const struct report *report, struct kernels *kernels,
				    const struct kernel_name *name, struct question *question)
{
	decoded_frame_vec frames = { 0 };
	bool after_interrupt = false;

	vec_each (bare, &report->frames) {
		struct decoded_frame frame = *bare;

		if (after_interrupt && !frame.scanned.doubtful)
			frame.sense = SENSE_EXACT;
		frame_locate(kernels, name, question, &frame);
		if (!frame.scanned.doubtful)
			after_interrupt = frame.scanned.role != ROLE_STOPPED &&
					  frame_is_interrupt_entry(frame.scanned.printed.symbol);
		vec_push(question->arena, &frames, frame);
	}
	return frames;
}

/* With the offset of another boot, few return addresses follow a call. */
static bool frames_fit(const decoded_frame_vec *frames)
{
	uint32_t fitting = 0, others = 0;

	vec_each (frame, frames) {
		if (!frame->position.symbol || frame->scanned.doubtful ||
		    frame->sense == SENSE_EXACT)
			continue;
		if (frame->unchecked)
			others++;
		else
			fitting++;
	}
	return !others || fitting > others;
}

static void explain_dump(struct report *report, struct kernels *kernels,
			 const struct kernel_name *name, struct question *question,
			 struct finding *finding)
{
	struct memory_operand operand;

	finding->variables = dump_variables(&report->dump, kernels, name, question);
	report_keep_variables(report, &finding->variables);
	if (dump_operand(&report->dump, &report->fault, &operand) &&
	    access_of(question, &finding->variables, &operand, &finding->access))
		report_keep_access(report, &finding->access);
}

/* If the frames do not fit the kernel's offset, this warns and leaves them bare. */
static void report_relocate(struct report *report, struct kernels *kernels,
			    const struct kernel_name *name, struct question *question,
			    struct finding *finding)
{
	decoded_frame_vec frames = locate_all(report, kernels, name, question);

	report->tried_offset = true;
	if (!frames_fit(&frames)) {
		question_warn(question,
			      "the frames of the report on line %" PRIu64
			      " get no lines: with the kernel's offset %#" PRIx64
			      " they do not follow calls, so they are of another boot or build",
			      report->line, name->offset);
		return;
	}
	report->frames.count = 0;
	vec_each (frame, &frames) {
		report_add_frame(report, *frame);
		frame->recalled = true;
		if (frame->position.symbol)
			vec_push(question->arena, &finding->frames, *frame);
	}
	if (report->dump.whole)
		explain_dump(report, kernels, name, question, finding);
}

/* Gives the finding that it has added after `last`, or else `last`. */
static struct finding *relocate(struct log_decoder *decoder, struct report *report,
				const struct kernel_name *name, struct finding *last)
{
	if (!report_is_bare(report))
		return last;
	last->next = arena_new(decoder->question->arena, struct finding);
	report_relocate(report, decoder->kernels, name, decoder->question, last->next);
	return last->next;
}

void held_relocate(struct log_decoder *decoder, const char *host, const struct kernel_name *name,
		   struct finding *finding)
{
	for (unsigned i = 0; i < decoder->held_count; i++)
		if (text_is(decoder->held[i]->host, host))
			finding = relocate(decoder, decoder->held[i], name, finding);
	held_release(decoder, host);
	for (size_t i = 0; i < COUNT_OF(decoder->sources); i++) {
		struct report *report = decoder->sources[i].report;

		if (report && text_is(report->host, host))
			finding = relocate(decoder, report, name, finding);
	}
}

#include "query/oops/relocate.h"

#include <inttypes.h>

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

void report_relocate(struct report *report, struct kernels *kernels, const struct kernel_name *name,
		     struct question *question, struct finding *finding)
{
	decoded_frame_vec frames = locate_all(report, kernels, name, question);

	report->offered_offset = true;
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

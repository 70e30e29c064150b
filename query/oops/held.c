#include "query/oops/held.h"

#include "query/oops/relocate.h"
#include "schema/base/text.h"

static bool awaits_offset(const struct report *report)
{
	return report_is_bare(report) && !report->kernel.has_offset && !report->offered_offset;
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

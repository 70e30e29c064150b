#include "query/tracefs/probe.h"

#include <errno.h>

#include "query/kprobe/anchors.h"
#include "schema/base/text.h"

/* An older kernel would let a further probe of an event replace the first, without an error. */
bool kprobes_are_supported(const struct kprobe_events *file, struct error *error)
{
	const char *readme = kprobe_events_read(file, "README");

	return !readme || strstr(readme, "Create/append/") ||
	       fail(error, ERROR_KERNEL,
		    "this kernel's kprobe events are older than those of Linux 5.4; use a newer kernel");
}

bool probe_write(struct question *question, const struct kprobe_events *file,
		 const struct site *site, const struct kprobe_line *line)
{
	const char *text = kprobe_line_text(question->arena, line);
	int cause = kprobe_events_write(file, text, question->error);

	/* A module that was not indexed may have a function of the same name. */
	if ((cause == EADDRNOTAVAIL || cause == EINVAL) && site->module) {
		struct kprobe_line respelled = *line;

		respelled.place = address_from_stext(question, site->module, site->at.address).text;
		if (respelled.place && !text_is(respelled.place, line->place) &&
		    question_intact(question)) {
			text = kprobe_line_text(question->arena, &respelled);
			cause = kprobe_events_write(file, text, &(struct error){ 0 }) ? cause : 0;
		}
	}
	if (cause && site->module && (cause == EILSEQ || site->at.view == MAX_VIEW))
		error_set(question->error, ERROR_KERNEL, "%s%s", question->error->message,
			  site_nearby_offsets(question, site));
	if (!cause && !question->options.hides_probes)
		question_note(question, "wrote %s", text);
	return !cause;
}

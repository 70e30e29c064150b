#include "query/kernel/probe.h"

#include <errno.h>

#include "query/kprobe/anchors.h"
#include "schema/base/text.h"

static const struct {
	enum kprobe_feature feature;
	const char *mention, *what, *advice;
} features_told[] = {
	{ FEATURE_SHARED_EVENTS, "Create/append/", "more than one site in an event",
	  "name one site, as SYMBOL+OFFSET, or use --trace" },
	{ FEATURE_CONSTANTS, "\\imm-value", "constants as arguments",
	  "leave out the values that are constant or missing here" },
	{ FEATURE_ARRAYS, "<array-size>", "arrays as arguments", "name single elements" },
	{ FEATURE_USER_MEMORY, "ustring", "reads of user memory", "leave out @user and :ustring" },
};

unsigned kprobe_features(const struct kprobe_events *file)
{
	const char *readme = kprobe_events_read(file, "README");
	unsigned features = 0;

	for (size_t i = 0; i < COUNT_OF(features_told); i++)
		if (!readme || strstr(readme, features_told[i].mention))
			features |= features_told[i].feature;
	return features;
}

static unsigned features_used(struct fetch fetch)
{
	unsigned used = (fetch.format.count ? FEATURE_ARRAYS : 0) |
			(fetch.format.kind == FORMAT_USTRING ? FEATURE_USER_MEMORY : 0);

	for (const struct fetch_source *source = fetch.source; source; source = source->from)
		used |= (source->kind == SOURCE_NUMBER || source->kind == SOURCE_TEXT
				 ? FEATURE_CONSTANTS
				 : 0) |
			(source->user ? FEATURE_USER_MEMORY : 0);
	return used;
}

bool probe_check(struct question *question, unsigned features, const struct kprobe_line *line,
		 bool further)
{
	unsigned used = further ? FEATURE_SHARED_EVENTS : 0;

	vec_each (field, &line->fields)
		used |= features_used(field->fetch);
	for (size_t i = 0; i < COUNT_OF(features_told); i++)
		if (used & ~features & features_told[i].feature)
			return fail(question->error, ERROR_KERNEL,
				    "this kernel is older than 5.4 and takes no %s, which '%.200s' "
				    "needs; %s",
				    features_told[i].what, kprobe_line_text(question->arena, line),
				    features_told[i].advice);
	return true;
}

bool probe_write(struct question *question, const struct kprobe_events *file,
		 const struct site *site, const struct kprobe_line *line)
{
	const char *text = kprobe_line_text(question->arena, line);
	int cause = kprobe_events_write(file, text, question->error);

	/* A module that was not indexed may have a function of the same name. */
	if ((cause == EADDRNOTAVAIL || cause == EINVAL) && site->module) {
		struct kprobe_line respelled = *line;

		respelled.place = address_from_stext(question, site->module, site->at.address);
		if (respelled.place && !text_is(respelled.place, line->place) &&
		    question_intact(question)) {
			text = kprobe_line_text(question->arena, &respelled);
			cause = kprobe_events_write(file, text, &(struct error){ 0 }) ? cause : 0;
		}
	}
	if (cause && site->module && (cause == EILSEQ || site->at.view == MAX_VIEW))
		error_set(question->error, ERROR_KERNEL, "%s%s", question->error->message,
			  site_nearby_offsets(question, site));
	if (!cause)
		question_note(question, "wrote %s", text);
	return !cause;
}

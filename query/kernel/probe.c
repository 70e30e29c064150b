#include "query/kernel/probe.h"

#include <errno.h>

#include "query/resolve/address.h"
#include "schema/base/text.h"

bool probe_check(const char *readme, const char *line, bool further, struct error *error)
{
	const struct {
		bool used;
		const char *mention, *what, *advice;
	} features[] = {
		{ further, "Create/append/", "more than one site in an event",
		  "name one site, as SYMBOL+OFFSET, or use --trace" },
		{ strchr(line, '\\'), "\\imm-value", "constants as arguments",
		  "leave out the values that are constant or missing here" },
		{ strchr(line, '['), "<array-size>", "arrays as arguments",
		  "name single elements" },
		{ strstr(line, ":ustring") || strstr(line, "+u") || strstr(line, "-u"), "ustring",
		  "reads of user memory", "leave out @user and :ustring" },
	};

	for (size_t i = 0; readme && i < COUNT_OF(features); i++)
		if (features[i].used && !strstr(readme, features[i].mention))
			return fail(error, ERROR_KERNEL,
				    "this kernel is older than 5.4 and takes no %s, which '%.200s' "
				    "needs; %s",
				    features[i].what, line, features[i].advice);
	return true;
}

bool probe_write(struct query *query, const struct tracefs *tracefs, const struct probe *probe,
		 const char *line)
{
	const struct site *site = &probe->site;
	int cause = tracefs_write(tracefs, line, query->error);

	/* A module that was not indexed may have a function of the same name. */
	if ((cause == EADDRNOTAVAIL || cause == EINVAL) && site->module &&
	    !starts_with(probe->place, "_stext+")) {
		const char *respelled = address_from_stext(query, site->module, site->at.address);
		int head = (int)strcspn(line, " ") + 1;
		struct error ignored;

		if (respelled && query_intact(query)) {
			line = arena_printf(query->arena, "%.*s%s%s", head, line, respelled,
					    line + head + strlen(probe->place));
			cause = tracefs_write(tracefs, line, &ignored) ? cause : 0;
		}
	}
	if (cause && site->module && (cause == EILSEQ || site->at.view == MAX_VIEW))
		error_set(query->error, ERROR_KERNEL, "%s%s", query->error->message,
			  site_nearby_offsets(query, site));
	if (!cause)
		query_note(query, "wrote %s", line);
	return !cause;
}

/* --addr: what is at an address. */
#include "query/commands/commands.h"
#include "query/kernel/layout.h"
#include "query/output/objects.h"
#include "query/resolve/frames.h"
#include "schema/base/text.h"

#define BLANKS " \t\r\n"

/* The word after "[", in "[MODULE]" or "[MODULE BUILD-ID]". NULL if there is none. */
static const char *module_tag(struct arena *arena, const char *text)
{
	const char *open = strchr(text, '[');

	return open && identifier_length(open + 1)
		       ? arena_strndup(arena, open + 1, strcspn(open + 1, "]" BLANKS))
		       : NULL;
}

/* A link-time address, an offset into a module's .text, or an oops's NAME+0xOFFSET[/0xSIZE]. */
static bool linked_spot(struct session *session, char *text, const char *given, struct spot *spot)
{
	struct query *query = &session->query;
	struct printed_frame frame = { .symbol = strchr(text, '+') ? strsep(&text, "+") : NULL,
				       .module = module_tag(query->arena, given) };
	const struct module *module;

	if (!parse_number(frame.symbol ? strsep(&text, "/") : text, 16, &frame.offset) ||
	    (frame.symbol && text && !parse_number(text, 16, &frame.size)))
		return fail(query->error, ERROR_SYNTAX,
			    "'%s' is not a hexadecimal address or SYMBOL+OFFSET", given);
	if (!session_needs_index(session))
		return false;
	if (frame.symbol)
		return frame_spot(query, &frame, spot);
	if (!query_named_module(query, &module))
		return false;
	if (!module)
		module = store_module(query->stores.at[0], 0);
	if (!is_vmlinux(module))
		return frame_spot(
			query,
			&(struct printed_frame){ ".text", module->object.name, frame.offset, 0 },
			spot);
	*spot = spot_of_address(query, module, frame.offset - module->object.base);
	return true;
}

bool command_addr(struct session *session)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	struct layout layout;

	if (options->live &&
	    (!session_matches_kernel(session) || !layout_read(&layout, &session->kernel, query)))
		return false;
	vec_each (subject, &options->subjects) {
		const char *start = subject->text + strspn(subject->text, " \t");
		char *text = arena_strndup(query->arena, start, strcspn(start, "[" BLANKS));
		struct spot spot = { 0 };
		uint64_t live;

		if (!(options->live && parse_number(text, 16, &live)
			      ? layout_spot(&layout, query, live, &spot)
			      : linked_spot(session, text, subject->text, &spot)))
			return false;
		if (!spot.symbol)
			return fail(query->error, ERROR_NOT_FOUND, "no symbol is at %s%s",
				    subject->text,
				    options->live
					    ? ""
					    : "; for an address of the running kernel, add --live");
		if (options->json) {
			json_object *object = json_begin("address");

			json_put_spot(object, &spot);
			json_print(session->out, object);
		} else {
			print_spot(session->out, &spot);
		}
	}
	return true;
}

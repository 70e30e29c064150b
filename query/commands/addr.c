/* --addr: what is at an address. */
#include "query/commands/commands.h"
#include "query/kernel/layout.h"
#include "query/output/objects.h"
#include "schema/base/text.h"

/* A link-time address, an offset into a module's .text, or an oops's NAME+0xOFFSET[/0xSIZE]. */
static bool linked_spot(struct session *session, char *text, const char *given, struct spot *spot)
{
	struct query *query = &session->query;
	const char *name = strchr(text, '+') ? strsep(&text, "+") : NULL;
	const struct module *module;
	uint64_t number, start = 0;

	if (!parse_number(name ? strsep(&text, "/") : text, 16, &number))
		return fail(query->error, ERROR_SYNTAX,
			    "'%s' is not a hexadecimal address or SYMBOL+OFFSET", given);
	if (!session_needs_index(session) || !query_named_module(query, &module))
		return false;
	if (!module)
		module = store_module(query->stores.at[0], 0);
	if (!name && is_vmlinux(module))
		start = -module->object.base;
	else if (!address_of_symbol(query, module, name ? name : ".text", &start))
		return false;
	if (is_vmlinux(module) || object_section(&module->object, start) ==
					  object_section(&module->object, start + number))
		*spot = spot_of_address(query, module, start + number);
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
		char *text = arena_strndup(query->arena, start, strcspn(start, " \t\r\n"));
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

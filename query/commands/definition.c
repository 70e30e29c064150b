/* -D, and what the other commands that take definitions share with it. */
#include <inttypes.h>
#include <search.h>

#include "query/commands/commands.h"
#include "query/output/objects.h"
#include "query/resolve/address.h"
#include "query/syntax/script.h"
#include "schema/base/text.h"

static bool is_plain(const struct definition *definition)
{
	const struct probe_point *point = &definition->point;

	vec_each (argument, &definition->arguments)
		if ((argument->kind != ARGUMENT_RAW && argument->kind != ARGUMENT_RETVAL) ||
		    argument->steps.count)
			return false;
	return point->function && !point->glob && !point->file && point->kind != POINT_LINE &&
	       point->kind != POINT_PATTERN;
}

static const char *live_place(struct arena *arena, const struct kallsyms *kallsyms,
			      const struct live_symbol *symbol, uint64_t offset)
{
	const struct live_symbol *stext = kallsyms_named(kallsyms, "_stext");
	unsigned namesakes = 0;

	vec_each (other, &kallsyms->symbols)
		namesakes += text_is(other->name, symbol->name) &&
			     (!*symbol->module || text_is(other->module, symbol->module));
	if (namesakes == 1)
		return arena_printf(arena, "%s%s%s+%" PRIu64, symbol->module,
				    *symbol->module ? ":" : "", symbol->name, offset);
	if (*symbol->module || !stext || !kallsyms->has_addresses)
		return NULL;
	return arena_printf(arena, "_stext+%" PRIu64, symbol->address - stext->address + offset);
}

static bool resolve_by_kallsyms(struct session *session, const struct definition *definition,
				event_vec *events)
{
	struct query *query = &session->query;
	const struct probe_point *point = &definition->point;
	const char *typed = point->module ? point->module : query->options->module;
	const char *module = typed ? module_name(query->arena, typed) : NULL;
	struct kallsyms kallsyms;
	string_vec places = { 0 };

	if (!is_plain(definition))
		return session_needs_index(session);
	if (!kallsyms_read(&session->kernel, query->arena, &kallsyms, query->error))
		return false;
	query->word = kallsyms.word;
	if (point->kind == POINT_RETURN && symbol_is_cold(point->function))
		return fail(query->error, ERROR_UNPROBEABLE,
			    "%s is jumped to, not called, so it has no return; probe its function",
			    point->function);
	vec_each (symbol, &kallsyms.symbols) {
		bool exact = text_is(symbol->name, point->function);

		if (!symbol->code || !symbol_is_of(symbol->name, point->function) ||
		    (!exact && (point->number || symbol_is_part(symbol->name))) ||
		    (module && !text_is(symbol->module, module)))
			continue;

		const char *place = live_place(query->arena, &kallsyms, symbol, point->number);

		if (!place)
			return fail(query->error, ERROR_AMBIGUOUS,
				    "several functions are named %s; give an index with -i to tell "
				    "them apart",
				    symbol->name);
		vec_push(query->arena, &places, place);
	}
	if (!places.count)
		return fail(query->error, ERROR_NOT_FOUND,
			    "the running kernel has no symbol %s; if it is inlined, give an index "
			    "with -i",
			    point->function);
	query_warn(query, "without an index, calls of %s that were inlined are missed",
		   point->function);
	return events_from_places(query, definition, &places, events);
}

bool session_resolve(struct session *session, const struct subject *subject, event_vec *events)
{
	struct query *query = &session->query;
	struct definition definition;

	if (!(subject->first_syntax ? definition_parse_first_syntax : definition_parse)(
		    subject->text, query->arena, &definition, query->error))
		return false;
	return query->stores.count ? events_resolve(query, &definition, events)
				   : resolve_by_kallsyms(session, &definition, events);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void keep_name(void *name)
{
	(void)name;
}

static void forget_names(void **names)
{
	tdestroy(*names, keep_name);
}

/* Adds GROUP:EVENT to a tree of names. False if it was there. */
static bool claim(struct arena *arena, void **names, const char *group, const char *event)
{
	const char *name = arena_printf(arena, "%s:%s", group, event);
	const char *const *node = tsearch(name, names, compare_names);

	return node && *node == name;
}

bool events_claim_names(struct session *session, const struct tracefs *tracefs, event_vec *events)
{
	struct query *query = &session->query;
	CLEANUP(forget_names) void *names = NULL;
	live_probe_vec live = { 0 };

	if (tracefs && !tracefs_list(tracefs, &live, query->error))
		return false;
	vec_each (probe, &live)
		claim(query->arena, &names, probe->group, probe->event);

	/* A line under a name that exists would silently join that event. */
	vec_each (event, events) {
		const char *stem = event->name;

		for (unsigned number = 1;
		     !claim(query->arena, &names, event->group, event->name) ||
		     (tracefs && tracefs_has_event(tracefs, event->group, event->name));
		     number++) {
			if (!session->options->force)
				return fail(query->error, ERROR_EXISTS,
					    "event %s:%s already exists; %suse -f to number the "
					    "new one, or name it with NAME=",
					    event->group, event->name,
					    tracefs ? "remove it with -d, " : "");
			event->name = name_numbered(query->arena, stem, number, MAX_EVENT_NAME);
		}
	}
	return true;
}

const char *events_why_silent(struct session *session, const event_vec *events)
{
	/* The ftrace site may follow an instruction that marks the entry. */
	enum { LAST_FTRACE_OFFSET = 4 };
	struct query *query = &session->query;
	bool at_entry = false;

	vec_each (event, events)
		vec_each (probe, &event->probes)
			at_entry |= !probe->site.module ||
				    address_symbol(probe->site.module, probe->site.at.address, NULL)
						    .offset <= LAST_FTRACE_OFFSET;
	return kernel_why_silent(&session->kernel,
				 at_entry && query->capabilities & CAN_PROBE_FTRACE_SITE,
				 query->arena);
}

void events_print(struct session *session, FILE *out, const event_vec *events)
{
	struct query *query = &session->query;

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			if (session->options->json)
				print_probe_object(out, query, event, probe);
			else
				print_line(out, "%s", event_line(query->arena, event, probe));
		}
	}
}

/* What a line of a file is warned of is said while its number is known. */
static bool resolve_file(struct session *session, const char *path, event_vec *events)
{
	struct query *query = &session->query;
	CLEANUP(script_close) struct script script;
	uint32_t before = events->count;

	if (!script_open(&script, path, query->error))
		return false;
	while (script_next(&script)) {
		session->subject = arena_copy(
			query->arena,
			&(struct subject){ .text = arena_strdup(query->arena, script.text),
					   .file = script.name,
					   .line = script.line },
			sizeof(struct subject));
		if (!session_resolve(session, session->subject, events) || !query_intact(query))
			return false;
		session_report(session);
	}
	session->subject = NULL;
	return script_ok(&script, query->error) &&
	       (events->count > before ||
		fail(query->error, ERROR_INPUT, "%s has no definition; give one a line",
		     script.name));
}

bool session_resolve_all(struct session *session, event_vec *events)
{
	vec_each (subject, &session->options->subjects)
		if (!(subject->is_path ? resolve_file(session, subject->text, events)
				       : session_resolve(session, subject, events)))
			return false;
	return true;
}

bool command_definition(struct session *session)
{
	event_vec events = { 0 };

	if (!session_resolve_all(session, &events) || !events_claim_names(session, NULL, &events))
		return false;
	events_print(session, session->out, &events);
	return true;
}

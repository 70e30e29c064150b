/* -D and --batch, and what -a shares with them. */
#include <inttypes.h>
#include <search.h>

#include "query/commands/commands.h"
#include "query/resolve/address.h"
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
	const char *module =
		query->options->module ? module_name(query->arena, query->options->module) : NULL;
	struct kallsyms kallsyms;
	string_vec places = { 0 };

	if (!is_plain(definition))
		return session_needs_index(session);
	if (!kallsyms_read(&session->kernel, query->arena, &kallsyms, query->error))
		return false;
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

static void print_events(struct session *session, FILE *out, const event_vec *events)
{
	vec_each (event, events)
		vec_each (probe, &event->probes)
			print_line(out, "%s",
				   event_line(session->query.arena, event, probe, probe->place));
}

bool command_definition(struct session *session)
{
	event_vec events = { 0 };

	vec_each (subject, &session->options->subjects)
		if (!session_resolve(session, subject, &events))
			return false;
	if (!events_claim_names(session, NULL, &events))
		return false;
	print_events(session, session->out, &events);
	return true;
}

struct line_reader {
	FILE *in;
	bool after_return; /* so a newline that comes next ends no line of its own */
	char text[MAX_DEFINITION + 2];
};

/* Reads a line of any length, but keeps only enough to see that it is too long. */
static bool read_line(struct line_reader *reader)
{
	size_t length = 0;
	int c = getc_unlocked(reader->in);

	if (c == '\n' && reader->after_return)
		c = getc_unlocked(reader->in);
	for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(reader->in))
		if (length + 1 < sizeof(reader->text))
			reader->text[length++] = (char)(c ? c : 0x7f);
	reader->text[length] = '\0';
	reader->after_return = c == '\r';
	return c != EOF || length;
}

/* A comment starts at a # that begins a word. */
static bool has_definition(char *line)
{
	char *start = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);

	char *hash = strchr(start, '#');

	while (hash && hash != start && hash[-1] != ' ' && hash[-1] != '\t')
		hash = strchr(hash + 1, '#');
	if (hash)
		*hash = '\0';
	return start[strspn(start, " \t\r\v\f")];
}

static int answer_line(struct session *session, const char *line, const char *context)
{
	struct query *query = &session->query;
	event_vec events = { 0 };
	bool ok = session_resolve(session, &(struct subject){ line, false }, &events) &&
		  events_claim_names(session, NULL, &events);

	if (!query_intact(query))
		return report_error(query->error, context);
	session_report(session, context);
	if (!ok)
		return report_error(query->error, context);
	print_events(session, stdout, &events);
	return 0;
}

static int answer_file(struct session *session, FILE *in, const char *name)
{
	struct query *query = &session->query;
	struct line_reader reader = { .in = in };
	int status = 0;

	for (uint64_t number = 1; status != 3 && read_line(&reader); number++) {
		if (!has_definition(reader.text))
			continue;

		void *mark = arena_mark(query->arena);
		int own = answer_line(session, reader.text,
				      arena_printf(query->arena, "%s:%" PRIu64 ": ", name, number));

		/* A line that does not parse is bad input here, not bad usage. */
		status = own == 3 ? 3 : own ? 1 : status;
		query->involved = (module_vec){ 0 };
		arena_rewind(query->arena, mark);
		vec_each (store, &query->stores)
			store_trim(*store);
		if (fflush(stdout) != 0)
			break;
	}
	if (!ferror(in) && !ferror(stdout))
		return status;
	error_set(query->error, ERROR_INPUT, "cannot %s %s: %m", ferror(in) ? "read" : "write",
		  ferror(in) ? name : "the output");
	return report_error(query->error, "");
}

int command_batch(struct session *session)
{
	int status = 0;

	if (!session_needs_index(session))
		return report_error(session->query.error, "");
	vec_each (subject, &session->options->subjects) {
		FILE *in = text_is(subject->text, "-") ? stdin : fopen(subject->text, "re");

		if (!in) {
			error_set(session->query.error, ERROR_INPUT, "cannot open %s: %m",
				  subject->text);
			return report_error(session->query.error, "");
		}

		int own = answer_file(session, in, in == stdin ? "stdin" : subject->text);

		status = own > status ? own : status;
		if (in != stdin)
			fclose(in);
	}
	return status;
}

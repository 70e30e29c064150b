/* -l: the kernel's kprobe events, in the terms of the source. */
#include "query/commands/commands.h"
#include "query/output/json.h"
#include "query/resolve/describe.h"
#include "query/syntax/filter.h"
#include "schema/base/text.h"

/* The module that a bare symbol is in: vmlinux, or the one loaded module that has it. */
static const struct module *home_of(struct session *session, const char *symbol)
{
	struct query *query = &session->query;
	module_vec modules = { 0 };

	vec_each (store, &query->stores) {
		struct name name = store_name(*store, symbol, query->arena);

		modules_add(query, &modules, *store, &name.refs[NAMED_CODE]);
	}
	return modules.count ? module_choose(query, &modules, symbol) : NULL;
}

/* [MODULE:]SYMBOL[+OFFSET]; what the index cannot explain is shown as the kernel has it. */
static const char *describe(struct session *session, const struct live_probe *probe)
{
	struct query *query = &session->query;
	char *rest = arena_strdup(query->arena, probe->place);
	const char *name = strchr(rest, ':') ? strsep(&rest, ":") : NULL,
		   *symbol = strsep(&rest, "+");
	const struct module *module = name ? query_module(query, name) : home_of(session, symbol);
	const char *point = arena_printf(query->arena, "%s%s%s%s", symbol, rest ? "+" : "",
					 rest ? rest : "", probe->on_return ? "%return" : "");
	uint64_t address, offset = 0;

	if (module && !is_vmlinux(module)) {
		name = module->object.name;
		if (kernel_compare(&session->kernel, module, query->arena, query->error) ==
		    MODULE_DIFFERS)
			module = NULL;
	}
	if (module && (!rest || parse_number(rest, 10, &offset)) &&
	    address_of_symbol(query, module, symbol, &address))
		point = probe_description(query, module, address + offset, probe->on_return,
					  probe->event);
	return name ? arena_printf(query->arena, "%s in %s", point, name) : point;
}

static void print_event(struct session *session, const struct live_probe *probe)
{
	struct arena *arena = session->query.arena;
	const string_vec *names = &probe->argument_names;

	if (!session->options->json) {
		print_line(session->out, "  %-20s (on %s%s%s)",
			   arena_printf(arena, "%s:%s", probe->group, probe->event),
			   describe(session, probe), names->count ? " with " : "",
			   strings_join(arena, names, " ", names->count));
		return;
	}

	json_object *object = json_begin("event");

	json_put_text(object, "group", probe->group);
	json_put_text(object, "event", probe->event);
	json_put_bool(object, "return", probe->on_return);
	json_put_text(object, "place", probe->place);
	json_put_text(object, "point", describe(session, probe));

	json_object *fields = json_put_array(object, "fields");

	vec_each (name, names)
		json_object_array_add(fields, json_text(*name));
	json_put_text(object, "definition", probe->line);
	json_print(session->out, object);
}

bool command_list(struct session *session)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	const char *pattern =
		options->subjects.count ? options->subjects.at->text : options->filter;
	const struct filter *filter =
		filter_parse(pattern ? pattern : "*", query->arena, query->error);
	CLEANUP(tracefs_close) struct tracefs tracefs = { .fd = -1 };
	live_probe_vec probes;

	if (!filter || !session_matches_kernel(session) ||
	    !tracefs_open(&tracefs, &session->kernel, false, query->arena, query->error) ||
	    !tracefs_list(&tracefs, &probes, query->error))
		return false;
	vec_each (probe, &probes)
		if (filter_matches_event(filter, probe->group, probe->event, NULL))
			print_event(session, probe);
	return true;
}

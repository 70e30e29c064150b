#include "query/target/unindexed.h"

#include "query/events/define.h"
#include "query/sites/modules.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

static struct place live_place(struct arena *arena, const struct kallsyms *kallsyms,
			       const struct live_symbol *symbol, uint64_t offset)
{
	const struct live_symbol *stext = kallsyms_named(kallsyms, "_stext");
	unsigned namesakes = 0;

	vec_each (other, &kallsyms->symbols)
		if (text_is(other->name, symbol->name) &&
		    (!*symbol->module || text_is(other->module, symbol->module)))
			namesakes++;
	if (namesakes == 1)
		return place_of(arena, symbol->module, (struct symbolic){ symbol->name, offset });
	if (*symbol->module || !stext || !kallsyms->has_addresses)
		return (struct place){ 0 };
	return place_of(arena, "",
			(struct symbolic){ "_stext", symbol->address - stext->address + offset });
}

static bool is_site_of(const struct live_symbol *symbol, const struct probe_point *point,
		       const char *module)
{
	return symbol->code && symbol_is_of(symbol->name, point->function) &&
	       (text_is(symbol->name, point->function) ||
		(!point->number && !symbol_is_part(symbol->name))) &&
	       (!module || text_is(symbol->module, module));
}

static bool find_probes(const struct kernel *kernel, struct question *question,
			const struct probe_point *point, probe_vec *probes)
{
	const char *typed = point_module(question, point);
	const char *module = typed ? module_name(question->arena, typed) : NULL;
	struct kallsyms kallsyms;

	if (!kallsyms_read(kernel, question->arena, &kallsyms, question->error))
		return false;
	if (point->kind == POINT_RETURN && symbol_is_cold(point->function))
		return fail(question->error, ERROR_UNPROBEABLE,
			    "%s is jumped to, not called, so it has no return; probe its function",
			    point->function);
	vec_each (symbol, &kallsyms.symbols) {
		if (!is_site_of(symbol, point, module))
			continue;

		struct probe probe = {
			.site = { .function = point->function,
				  .on_return = point->kind == POINT_RETURN },
			.place = live_place(question->arena, &kallsyms, symbol, point->number),
			.unindexed = { .symbol = symbol->name,
				       .offset = point->number,
				       .module = *symbol->module ? symbol->module : "vmlinux" },
		};

		if (!probe.place.text)
			return fail(
				question->error, ERROR_AMBIGUOUS,
				"several functions are named %s; give an index with -i to tell them apart",
				symbol->name);
		vec_push(question->arena, probes, probe);
	}
	return probes->count ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "the running kernel has no symbol %s; if it is inlined, give an index with -i",
		    point->function);
}

bool events_define_for(const struct kernel *kernel, struct question *question,
		       struct definition *definition, event_vec *events)
{
	const struct probe_point *point = &definition->point;
	probe_vec probes = { 0 };

	if (question->indexes->stores.count)
		return events_define(question, definition, events);
	if (definition_needs_types(definition) || definition->role || point->tracepoint ||
	    !point->function || point->glob || point->file || point->inner || point->otherwise ||
	    point->kind == POINT_LINE || point->kind == POINT_PATTERN)
		return question_has_index(question);
	if (!find_probes(kernel, question, point, &probes))
		return false;
	question_warn(question, "without an index, calls of %s that were inlined are missed",
		      point->function);
	return events_define_at(question, definition, &probes, events);
}

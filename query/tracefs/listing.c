#include "query/tracefs/listing.h"

#include "query/events/describe.h"
#include "query/sites/modules.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* The module that a bare symbol is in: vmlinux, or the one loaded module that has it. */
static const struct module *home_of(struct question *question, const char *symbol)
{
	module_vec modules = { 0 };

	vec_each (store, &question->indexes->stores) {
		struct name name = store_name(*store, symbol, question->arena);

		modules_add(question, &modules, *store, &name.refs[NAMED_CODE]);
	}
	return modules.count ? module_choose(question, &modules, question->options.module, symbol)
			     : NULL;
}

const char *live_probe_point(const struct kernel *kernel, struct question *question,
			     const struct live_probe *probe)
{
	char *rest = arena_strdup(question->arena, probe->place);
	const char *name = strchr(rest, ':') ? strsep(&rest, ":") : NULL,
		   *symbol = strsep(&rest, "+");
	const struct module *module =
		name ? indexes_module(question->indexes, name, question->arena)
		     : home_of(question, symbol);
	const char *point = arena_printf(question->arena, "%s%s%s%s", symbol, rest ? "+" : "",
					 rest ? rest : "", probe->on_return ? "%return" : "");
	uint64_t address, offset = 0;

	if (module && !is_vmlinux(module)) {
		name = module->object.name;
		if (kernel_compare(kernel, module, question->arena, question->error) ==
		    MODULE_DIFFERS)
			module = NULL;
	}
	if (module && (!rest || parse_number(rest, 10, &offset)) &&
	    address_of_symbol(question, module, symbol, &address))
		point = probe_description(question, module, address + offset, probe->on_return,
					  probe->event);
	return name ? arena_printf(question->arena, "%s in %s", point, name) : point;
}

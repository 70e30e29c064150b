#include "query/discovery/stand_in.h"

#include "query/tracefs/kprobe_events.h"
#include "schema/base/text.h"

static bool has_namesake(const void *context, const struct module *module, const char *name)
{
	const struct kernel *kernel = context;

	vec_each (symbol, &kernel->kallsyms->symbols)
		if (text_is(symbol->name, name) && !text_is(symbol->module, module->object.name))
			return true;
	return false;
}

/* Gives the capabilities that the README of tracefs does not tell of. */
static uint32_t capabilities_lacked(const struct kernel *kernel, struct arena *arena)
{
	struct kprobe_events file;
	const char *readme = kprobe_events_open(&file, kernel, false, arena, &(struct error){ 0 })
				     ? kprobe_events_read(&file, "README")
				     : NULL;

	if (!readme)
		return 0;
	return (strstr(readme, "symstr") ? 0 : CAN_TYPE_SYMSTR) |
	       (strstr(readme, " char,") ? 0 : CAN_TYPE_CHAR) |
	       (strstr(readme, "$arg<N>") ? 0 : CAN_ARG_N) |
	       (strstr(readme, "return probes support: $retval, $arg<N>") ? 0
									  : CAN_ARG_N_ON_RETURN);
}

void kernel_stand_in(struct kernel *kernel, bool live, struct indexes *indexes, struct arena *arena)
{
	uint32_t word = indexes->stores.count ? 0 : kernel_word(kernel, arena);

	if (word)
		indexes->word = word;
	if (!live)
		return;
	indexes->capabilities &= ~capabilities_lacked(kernel, arena);
	kernel->kallsyms = arena_new(arena, struct kallsyms);
	if (indexes->stores.count &&
	    kallsyms_read(kernel, arena, kernel->kallsyms, &(struct error){ 0 }))
		indexes->has_namesake = has_namesake;
}

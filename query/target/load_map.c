#include "query/target/load_map.h"

#include "query/sites/symbols.h"
#include "schema/base/text.h"

static bool place_vmlinux(struct load_map *load_map, struct question *question, uint64_t stext,
			  bool told)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	uint64_t address;

	if (stext && vmlinux && address_of_symbol(question, vmlinux, "_stext", &address)) {
		load_map->has_vmlinux = true;
		load_map->vmlinux_start = stext - address;
	}
	return told ||
	       fail(question->error, ERROR_KERNEL,
		    "the kernel hides its addresses from this user; run as root, with kernel.kptr_restrict below 2");
}

bool load_map_read(struct load_map *load_map, const struct kernel *kernel,
		   struct question *question)
{
	*load_map = (struct load_map){ .kernel = kernel };
	if (!kallsyms_read(kernel, question->arena, &load_map->kallsyms, question->error))
		return false;

	const struct live_symbol *stext = kallsyms_named(&load_map->kallsyms, "_stext");

	return place_vmlinux(load_map, question, stext ? stext->address : 0,
			     load_map->kallsyms.has_addresses);
}

bool load_map_read_start(struct load_map *load_map, const struct kernel *kernel,
			 struct question *question)
{
	uint64_t stext = kernel_text_start(kernel, question->arena);

	*load_map = (struct load_map){ .kernel = kernel };
	return place_vmlinux(load_map, question, stext, stext);
}

/* Per-CPU data on x86-64 is linked at zero, and its offsets do not move. */
static bool is_fixed(const struct module *vmlinux, uint64_t address)
{
	const struct section *section = object_section(&vmlinux->object, address);

	return section && section->address + vmlinux->object.base == 0;
}

/* sysfs does not have a module's per-CPU section, but kallsyms has its symbols. */
static bool per_cpu_address(const struct load_map *load_map, const struct module *module,
			    uint64_t address, struct arena *arena, uint64_t *live)
{
	struct symbolic wanted = address_symbol(module, address, NULL);
	struct kallsyms kallsyms;
	unsigned found = 0;

	if (!wanted.symbol ||
	    !kallsyms_read(load_map->kernel, arena, &kallsyms, &(struct error){ 0 }))
		return false;
	vec_each (symbol, &kallsyms.symbols) {
		if (text_is(symbol->name, wanted.symbol) &&
		    text_is(symbol->module, module->object.name)) {
			*live = symbol->address + wanted.offset;
			found++;
		}
	}
	return found == 1 && kallsyms.has_addresses;
}

bool load_map_address(const struct load_map *load_map, const struct module *module,
		      uint64_t address, struct arena *arena, uint64_t *live)
{
	if (is_vmlinux(module)) {
		*live = address +
			(is_fixed(module, address) ? module->object.base : load_map->vmlinux_start);
		return load_map->has_vmlinux;
	}

	const struct section *section = object_section(&module->object, address);

	if (section && section->flags & SECTION_PER_CPU)
		return per_cpu_address(load_map, module, address, arena, live);
	if (!section || !kernel_section_address(load_map->kernel, module->object.name,
						section->name, arena, live))
		return false;
	*live += address - section->address;
	return true;
}

static struct position position_in_module(const struct load_map *load_map,
					  struct question *question, const struct module *module,
					  uint64_t live)
{
	uint64_t start;

	vec_each (section, &module->object.sections)
		if (!(section->flags & SECTION_INIT) &&
		    load_map_address(load_map, module, section->address, question->arena, &start) &&
		    live - start < section->size)
			return position_of_address(question, module,
						   section->address + (live - start));
	return (struct position){ 0 };
}

bool load_map_position(const struct load_map *load_map, struct question *question, uint64_t live,
		       struct position *position)
{
	const struct module *module =
		load_map->has_vmlinux ? indexes_vmlinux(question->indexes) : NULL;

	*position = (struct position){ 0 };
	if (module) {
		uint64_t linked = live - module->object.base;

		*position = position_of_address(
			question, module,
			is_fixed(module, linked) ? linked : live - load_map->vmlinux_start);
		if (position->symbol)
			return true;
	}

	const struct live_symbol *symbol = kallsyms_at(&load_map->kallsyms, live);

	if (!symbol || (module && !*symbol->module))
		return true;
	if (!*symbol->module ||
	    !(module = indexes_module(question->indexes, symbol->module, question->arena))) {
		*position =
			(struct position){ .symbol = symbol->name,
					   .offset = live - symbol->address,
					   .module = *symbol->module ? symbol->module : "vmlinux" };
		return true;
	}
	if (kernel_compare(load_map->kernel, module, question->arena, question->error) !=
	    MODULE_MATCHES)
		return false;
	*position = position_in_module(load_map, question, module, live);
	return true;
}

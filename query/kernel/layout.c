#include "query/kernel/layout.h"

#include "query/sites/symbols.h"
#include "schema/base/text.h"

static bool place_vmlinux(struct layout *layout, struct question *question, uint64_t stext,
			  bool told)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	uint64_t address;

	if (stext && vmlinux && address_of_symbol(question, vmlinux, "_stext", &address)) {
		layout->has_vmlinux = true;
		layout->vmlinux_start = stext - address;
	}
	return told || fail(question->error, ERROR_KERNEL,
			    "the kernel hides its addresses from this user; run as root, with "
			    "kernel.kptr_restrict below 2");
}

bool layout_read(struct layout *layout, const struct kernel *kernel, struct question *question)
{
	*layout = (struct layout){ .kernel = kernel };
	if (!kallsyms_read(kernel, question->arena, &layout->kallsyms, question->error))
		return false;

	const struct live_symbol *stext = kallsyms_named(&layout->kallsyms, "_stext");

	return place_vmlinux(layout, question, stext ? stext->address : 0,
			     layout->kallsyms.has_addresses);
}

bool layout_read_start(struct layout *layout, const struct kernel *kernel,
		       struct question *question)
{
	uint64_t stext = kernel_text_start(kernel, question->arena);

	*layout = (struct layout){ .kernel = kernel };
	return place_vmlinux(layout, question, stext, stext);
}

/* Per-CPU data on x86-64 is linked at zero, and its offsets do not move. */
static bool is_fixed(const struct module *vmlinux, uint64_t address)
{
	const struct section *section = object_section(&vmlinux->object, address);

	return section && section->address + vmlinux->object.base == 0;
}

/* sysfs does not have a module's per-CPU section, but kallsyms has its symbols. */
static bool per_cpu_address(const struct layout *layout, const struct module *module,
			    uint64_t address, struct arena *arena, uint64_t *live)
{
	struct symbolic wanted = address_symbol(module, address, NULL);
	struct kallsyms kallsyms;
	unsigned found = 0;

	if (!wanted.symbol ||
	    !kallsyms_read(layout->kernel, arena, &kallsyms, &(struct error){ 0 }))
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

bool layout_address(const struct layout *layout, const struct module *module, uint64_t address,
		    struct arena *arena, uint64_t *live)
{
	if (is_vmlinux(module)) {
		*live = address +
			(is_fixed(module, address) ? module->object.base : layout->vmlinux_start);
		return layout->has_vmlinux;
	}

	const struct section *section = object_section(&module->object, address);

	if (section && section->flags & SECTION_PER_CPU)
		return per_cpu_address(layout, module, address, arena, live);
	if (!section || !kernel_section_address(layout->kernel, module->object.name, section->name,
						arena, live))
		return false;
	*live += address - section->address;
	return true;
}

static struct position position_in_module(const struct layout *layout, struct question *question,
					  const struct module *module, uint64_t live)
{
	uint64_t start;

	vec_each (section, &module->object.sections)
		if (!(section->flags & SECTION_INIT) &&
		    layout_address(layout, module, section->address, question->arena, &start) &&
		    live - start < section->size)
			return position_of_address(question, module,
						   section->address + (live - start));
	return (struct position){ 0 };
}

bool layout_position(const struct layout *layout, struct question *question, uint64_t live,
		     struct position *position)
{
	const struct module *module =
		layout->has_vmlinux ? indexes_vmlinux(question->indexes) : NULL;

	*position = (struct position){ 0 };
	if (module) {
		uint64_t linked = live - module->object.base;

		*position = position_of_address(
			question, module,
			is_fixed(module, linked) ? linked : live - layout->vmlinux_start);
		if (position->symbol)
			return true;
	}

	const struct live_symbol *symbol = kallsyms_at(&layout->kallsyms, live);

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
	if (kernel_compare(layout->kernel, module, question->arena, question->error) !=
	    MODULE_MATCHES)
		return false;
	*position = position_in_module(layout, question, module, live);
	return true;
}

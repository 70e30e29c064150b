#include "query/kprobe/anchors.h"

#include <inttypes.h>

#include "schema/base/text.h"

/* How far to look for a symbol to count from. */
enum { MAX_ANCHOR_DISTANCE = 4096 };

/*
 * A name from an index goes into kprobe_events only if it is plainly one word.
 * kallsyms drops the suffix of LLVM's local names, and the symbols of padding
 * and of the export tables may be missing from it.
 */
static bool is_usable(const char *symbol)
{
	for (const char *c = symbol; *c; c++)
		if (!is_identifier_character(*c) && *c != '.')
			return false;
	return identifier_length(symbol) && strlen(symbol) < 128 && !strstr(symbol, ".llvm.") &&
	       !symbol_is_padding(symbol) && !starts_with(symbol, "__kstrtab") &&
	       !starts_with(symbol, "__ksymtab");
}

/* How many symbols have this name: in one module, or with NULL in all. */
static uint32_t count_symbols(struct question *question, const char *symbol,
			      const struct module *module)
{
	uint32_t count = 0;

	vec_each (store, &question->indexes->stores) {
		if (module && module->store != *store)
			continue;

		struct name name = store_name(*store, symbol, question->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++)
			count += module ? refs_within(&name.refs[kind], module).count
					: name.refs[kind].count;
	}
	return count;
}

static bool is_unique(struct question *question, const char *symbol, const struct module *module,
		      const struct module *scope)
{
	const struct indexes *indexes = question->indexes;

	return count_symbols(question, symbol, scope) == 1 &&
	       (scope || !indexes->has_namesake ||
		!indexes->has_namesake(indexes->kernel, module, symbol));
}

/* The nearest symbol at or before an address in its section that is the only one in `scope`. */
static struct symbolic find_anchor(struct question *question, const struct module *module,
				   uint64_t address, const struct module *scope)
{
	const struct section *section = object_section(&module->object, address);
	const struct aliases *aliases = section ? store_aliases(module, address) : NULL;

	for (unsigned tried = 0;
	     aliases && aliases->address >= section->address && tried < MAX_ANCHOR_DISTANCE;
	     tried++) {
		vec_each (symbol, &aliases->symbols)
			if (is_usable(symbol->name) &&
			    is_unique(question, symbol->name, module, scope))
				return (struct symbolic){ symbol->name,
							  address - aliases->address };
		aliases = store_aliases(module, aliases->address - 1);
	}
	return (struct symbolic){ 0 };
}

/* All of vmlinux moves as one, and _stext is in every kernel's kallsyms. */
static struct symbolic from_stext(struct question *question, const struct module *module,
				  uint64_t address)
{
	struct name name = is_vmlinux(module) ? store_name(module->store, "_stext", question->arena)
					      : (struct name){ 0 };
	u64_vec stext = refs_within(&name.refs[NAMED_CODE], module);

	if (stext.count != 1 || address < ref_number(stext.at[0]))
		return (struct symbolic){ 0 };
	return (struct symbolic){ "_stext", address - ref_number(stext.at[0]) };
}

struct place place_of(struct arena *arena, const char *module, struct symbolic anchor)
{
	/* This case is by far the commonest, and printf() is slow. */
	if (!*module && !anchor.offset)
		return (struct place){ anchor, arena_join(arena, anchor.symbol, "+0") };
	return (struct place){ anchor,
			       arena_printf(arena, "%s%s%s+%" PRIu64, module, *module ? ":" : "",
					    anchor.symbol, anchor.offset) };
}

static struct place place_in(struct question *question, const struct module *module,
			     struct symbolic anchor)
{
	enum { LONGEST_MODULE_NAME = 55 };
	const char *name = is_vmlinux(module) ? "" : module->object.name;

	if (!anchor.symbol || strlen(name) > LONGEST_MODULE_NAME ||
	    (*name && !is_usable(arena_join(question->arena, "_", name))))
		return (struct place){ 0 };
	return place_of(question->arena, name, anchor);
}

struct place address_from_stext(struct question *question, const struct module *module,
				uint64_t address)
{
	return place_in(question, module, from_stext(question, module, address));
}

/* The kernel wants a bare name unique in all that is loaded, and MODULE:NAME in its module. */
struct place address_place(struct question *question, const struct module *module, uint64_t address,
			   const char *preferred)
{
	const struct module *scope = is_vmlinux(module) ? NULL : module;
	struct symbolic place = address_symbol(module, address, preferred);

	question_involve(question, module);
	if (!place.symbol || !is_usable(place.symbol) ||
	    count_symbols(question, place.symbol, scope) != 1)
		place = from_stext(question, module, address);
	return place_in(question, module,
			place.symbol ? place : find_anchor(question, module, address, scope));
}

/* A symbol later in the section serves too, as a fetch's offset may be negative. */
static struct symbolic section_anchor(struct question *question, const struct module *module,
				      const struct section *section, uint64_t address)
{
	struct symbolic anchor = find_anchor(question, module, address, NULL);
	uint64_t last = section->address + section->size - 1;

	if (!anchor.symbol) {
		anchor = find_anchor(question, module, last, NULL);
		anchor.offset -= last - address;
	}
	return anchor;
}

/* @NAME is the first symbol of that name, and vmlinux is searched before any module. */
static struct symbolic data_anchor(struct question *question, const struct module *module,
				   const struct section *section, uint64_t address)
{
	bool named = question->indexes->capabilities & CAN_NAME_DATA;
	struct symbolic anchor = address_symbol(module, address, NULL);

	if (!is_vmlinux(module))
		return named ? section_anchor(question, module, section, address)
			     : (struct symbolic){ 0 };

	/* Leave room for an offset and a type within the kernel's limit on an argument. */
	if (named && anchor.symbol && strlen(anchor.symbol) <= 40 && is_usable(anchor.symbol) &&
	    count_symbols(question, anchor.symbol, module) == 1)
		return anchor;
	anchor = from_stext(question, module, address);
	return anchor.symbol || !named ? anchor
				       : section_anchor(question, module, section, address);
}

struct place site_place(struct question *question, const struct site *site)
{
	return address_place(question, site->module, site->at.address, site->function);
}

struct symbolic anchor_of_data(struct question *question, const struct module *module,
			       uint64_t address)
{
	const struct section *section = object_section(&module->object, address);
	struct symbolic anchor =
		section ? data_anchor(question, module, section, address) : (struct symbolic){ 0 };

	if (anchor.symbol)
		question_involve(question, module);
	if (anchor.symbol && !indexes_vmlinux(question->indexes) &&
	    !question->indexes->has_namesake)
		question_warn(
			question,
			"@%s is %s's only if vmlinux has no symbol of that name; give the kernel's index too, or let probedex add the event",
			anchor.symbol, module->object.name);
	return anchor;
}

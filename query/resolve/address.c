#include "query/resolve/address.h"

#include <ctype.h>
#include <inttypes.h>

#include "schema/base/text.h"

/* How far to look for a symbol to count from. */
enum { MAX_ANCHOR_DISTANCE = 4096 };

bool symbol_is_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) && (!symbol[length] || symbol[length] == '.');
}

bool symbol_is_cold(const char *symbol)
{
	return strstr(symbol, ".cold");
}

bool symbol_is_part(const char *symbol)
{
	return strstr(symbol, ".part.") || symbol_is_cold(symbol);
}

struct symbolic address_symbol(const struct module *module, uint64_t address, const char *preferred)
{
	const struct section *section = object_section(&module->object, address);
	const struct label *label = section ? store_label(module, address) : NULL;

	if (!label || label->address < section->address)
		return (struct symbolic){ 0 };
	vec_each (symbol, &label->symbols)
		if (preferred && symbol_is_of(symbol->name, preferred))
			return (struct symbolic){ symbol->name, address - label->address };
	return (struct symbolic){ label->symbols.at->name, address - label->address };
}

/* kallsyms leaves out some labels, and on some kernels the padding before functions. */
static bool is_surely_listed(const struct label *label)
{
	vec_each (symbol, &label->symbols)
		if (symbol->flags & SYMBOL_TYPED && !symbol_is_padding(symbol->name))
			return true;
	return false;
}

bool symbol_has_size(const struct module *module, uint64_t address, uint64_t size)
{
	const struct section *section = object_section(&module->object, address);

	if (!section || !size || size > INT32_MAX)
		return false;

	/* What follows a section's last symbol is up to the module loader. */
	uint64_t section_end = section->address + section->size, end = address + size;
	const struct label *next = store_label(module, end);
	const struct label *label =
		store_label(module, (end < section_end ? end : section_end) - 1);

	while (label && label->address > address && !is_surely_listed(label))
		label = store_label(module, label->address - 1);
	return label && label->address == address &&
	       (end >= section_end || (next && next->address == end) ||
		label->symbols.at->size == size);
}

/*
 * A name from an index goes into kprobe_events only if it is plainly one word.
 * kallsyms drops the suffix of LLVM's local names, and the symbols of padding
 * and of the export tables may be missing from it.
 */
static bool is_usable(const char *symbol)
{
	for (const char *c = symbol; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '_' && *c != '.')
			return false;
	return identifier_length(symbol) && strlen(symbol) < 128 && !strstr(symbol, ".llvm.") &&
	       !symbol_is_padding(symbol) && !starts_with(symbol, "__kstrtab") &&
	       !starts_with(symbol, "__ksymtab");
}

/* How many symbols have this name: in one module, or with NULL in all. */
static uint32_t count_symbols(struct query *query, const char *symbol, const struct module *module)
{
	uint32_t count = 0;

	vec_each (store, &query->stores) {
		if (module && module->store != *store)
			continue;

		struct name name = store_name(*store, symbol, query->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++)
			count += module ? refs_within(&name.refs[kind], module).count
					: name.refs[kind].count;
	}
	return count;
}

/* The nearest symbol at or before an address in its section that is the only one in `scope`. */
static struct symbolic find_anchor(struct query *query, const struct module *module,
				   uint64_t address, const struct module *scope)
{
	const struct section *section = object_section(&module->object, address);
	const struct label *label = section ? store_label(module, address) : NULL;

	for (unsigned tried = 0;
	     label && label->address >= section->address && tried < MAX_ANCHOR_DISTANCE; tried++) {
		vec_each (symbol, &label->symbols)
			if (is_usable(symbol->name) &&
			    count_symbols(query, symbol->name, scope) == 1)
				return (struct symbolic){ symbol->name, address - label->address };
		label = store_label(module, label->address - 1);
	}
	return (struct symbolic){ 0 };
}

/* All of vmlinux moves as one, and _stext is in every kernel's kallsyms. */
static struct symbolic from_stext(struct query *query, const struct module *module,
				  uint64_t address)
{
	struct name name = is_vmlinux(module) ? store_name(module->store, "_stext", query->arena)
					      : (struct name){ 0 };
	u64_vec stext = refs_within(&name.refs[NAMED_CODE], module);

	if (stext.count != 1 || address < ref_number(stext.at[0]))
		return (struct symbolic){ 0 };
	return (struct symbolic){ "_stext", address - ref_number(stext.at[0]) };
}

static const char *place_text(struct query *query, const struct module *module,
			      struct symbolic place)
{
	if (!place.symbol || (!is_vmlinux(module) &&
			      (strlen(module->object.name) > 55 ||
			       !is_usable(arena_printf(query->arena, "_%s", module->object.name)))))
		return NULL;
	return arena_printf(query->arena, "%s%s%s+%" PRIu64,
			    is_vmlinux(module) ? "" : module->object.name,
			    is_vmlinux(module) ? "" : ":", place.symbol, place.offset);
}

const char *address_from_stext(struct query *query, const struct module *module, uint64_t address)
{
	return place_text(query, module, from_stext(query, module, address));
}

/* The kernel wants a bare name to be unique in all that is loaded, and MODULE:NAME in its module.
 */
const char *address_place(struct query *query, const struct module *module, uint64_t address,
			  const char *preferred)
{
	const struct module *scope = is_vmlinux(module) ? NULL : module;
	struct symbolic place = address_symbol(module, address, preferred);

	query_involve(query, module);
	if (!place.symbol || !is_usable(place.symbol) ||
	    count_symbols(query, place.symbol, scope) != 1)
		place = from_stext(query, module, address);
	return place_text(query, module,
			  place.symbol ? place : find_anchor(query, module, address, scope));
}

/* A symbol later in the section serves too, as a fetch's offset may be negative. */
static struct symbolic section_anchor(struct query *query, const struct module *module,
				      const struct section *section, uint64_t address)
{
	struct symbolic anchor = find_anchor(query, module, address, NULL);
	uint64_t last = section->address + section->size - 1;

	if (!anchor.symbol) {
		anchor = find_anchor(query, module, last, NULL);
		anchor.offset -= last - address;
	}
	return anchor;
}

/* @NAME is the first symbol of that name, and vmlinux is searched before any module. */
static struct symbolic data_anchor(struct query *query, const struct module *module,
				   const struct section *section, uint64_t address)
{
	bool named = query->capabilities & CAN_NAME_DATA;
	struct symbolic anchor = address_symbol(module, address, NULL);

	if (!is_vmlinux(module))
		return named ? section_anchor(query, module, section, address)
			     : (struct symbolic){ 0 };

	/* Leave room for an offset and a type within the kernel's limit on an argument. */
	if (named && anchor.symbol && strlen(anchor.symbol) <= 40 && is_usable(anchor.symbol) &&
	    count_symbols(query, anchor.symbol, module) == 1)
		return anchor;
	anchor = from_stext(query, module, address);
	return anchor.symbol || !named ? anchor : section_anchor(query, module, section, address);
}

const char *address_fetch(struct query *query, const struct module *module, uint64_t address,
			  int64_t offset, const char **why)
{
	const struct section *section = object_section(&module->object, address);
	struct symbolic anchor = { 0 };

	if (!section || section->flags & SECTION_UNLOADED)
		*why = "is not in the running kernel's memory";
	else if (section->flags & SECTION_PER_CPU)
		*why = "is per-CPU data, which a kprobe cannot address";
	else if (section->flags & SECTION_INIT)
		*why = "is init data, which the kernel has freed";
	else if (!(anchor = data_anchor(query, module, section, address)).symbol)
		*why = "is in a section where the kernel knows no unique symbol";
	if (!anchor.symbol)
		return NULL;
	query_involve(query, module);
	offset = (int64_t)((uint64_t)offset + anchor.offset);
	if (offset < INT32_MIN || offset > INT32_MAX) {
		*why = "is too far from any symbol";
		return NULL;
	}
	return offset ? arena_printf(query->arena, "@%s%+" PRId64, anchor.symbol, offset)
		      : arena_printf(query->arena, "@%s", anchor.symbol);
}

const struct refusal *address_refusal(const struct module *module, uint64_t address)
{
	static const struct refusal refusals[BARRIER_END] = {
		[BARRIER_INIT] = { "init", "its code is freed once it has run", false },
		[BARRIER_EXIT] = { "exit", "its code is freed at boot", false },
		[BARRIER_NOT_TEXT] = { "not-text", "it is outside the kernel's text", false },
		[BARRIER_PADDING] = { "padding", "it is the space before a function", false },
		[BARRIER_NOINSTR] = { "noinstr", "it is in code that must not be instrumented",
				      false },
		[BARRIER_ENTRY] = { "entry", "it is in the kernel's entry code", false },
		[BARRIER_BLACKLIST] = { "blacklist", "the kernel forbids kprobes in this function",
					false },
		[BARRIER_NOTRACE] = { "notrace",
				      "the kernel takes kprobe events only in functions "
				      "that ftrace can trace",
				      false },
		[BARRIER_JUMP_LABEL] = { "jump-label", "the kernel rewrites this instruction",
					 true },
		[BARRIER_STATIC_CALL] = { "static-call", "the kernel rewrites this call", true },
		[BARRIER_TRAP] = { "trap", "it is the trap of a BUG or WARN", true },
		[BARRIER_FTRACE_SITE] = { "ftrace-site", "ftrace rewrites this instruction", true },
		[BARRIER_EXCEPTION] = { "exception", "this instruction may fault and has a fixup",
					true },
		[BARRIER_INSTRUCTION] = { "instruction", "the kernel cannot step this instruction",
					  true },
	};
	enum barrier_reason reason = store_barrier(module, address);
	const char *symbol = reason ? NULL : address_symbol(module, address, NULL).symbol;

	if (symbol && symbol_is_padding(symbol))
		reason = BARRIER_PADDING;
	return reason ? &refusals[reason] : NULL;
}

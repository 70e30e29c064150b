#include "query/sites/symbols.h"

#include "schema/base/text.h"

bool symbol_is_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) && (!symbol[length] || symbol[length] == '.');
}

const char *function_of_symbol(struct arena *arena, const char *symbol)
{
	return symbol ? arena_strndup(arena, symbol, strcspn(symbol, ".")) : NULL;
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
	const struct aliases *aliases = section ? store_aliases(module, address) : NULL;

	if (!aliases || aliases->address < section->address)
		return (struct symbolic){ 0 };
	vec_each (symbol, &aliases->symbols)
		if (preferred && symbol_is_of(symbol->name, preferred))
			return (struct symbolic){ symbol->name, address - aliases->address };
	return (struct symbolic){ aliases->symbols.at->name, address - aliases->address };
}

const struct symbol *symbol_named_at(const struct module *module, uint64_t address,
				     const char *name)
{
	const struct aliases *aliases = store_aliases(module, address);

	if (aliases)
		vec_each (symbol, &aliases->symbols)
			if (text_is(symbol->name, name))
				return symbol;
	return NULL;
}

/* kallsyms leaves out some labels, and on some kernels the padding before functions. */
static bool is_surely_listed(const struct aliases *aliases)
{
	vec_each (symbol, &aliases->symbols)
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
	const struct aliases *next = store_aliases(module, end);
	const struct aliases *aliases =
		store_aliases(module, (end < section_end ? end : section_end) - 1);

	while (aliases && aliases->address > address && !is_surely_listed(aliases))
		aliases = store_aliases(module, aliases->address - 1);
	return aliases && aliases->address == address &&
	       (end >= section_end || (next && next->address == end) ||
		aliases->symbols.at->size == size);
}

bool address_of_symbol(struct question *question, const struct module *module, const char *symbol,
		       uint64_t *address)
{
	struct name name = store_name(module->store, symbol, question->arena);
	u64_vec code = refs_within(&name.refs[NAMED_CODE], module),
		data = refs_within(&name.refs[NAMED_DATA], module);

	if (code.count + data.count == 1) {
		*address = ref_number(code.count ? code.at[0] : data.at[0]);
		return true;
	}
	vec_each (section, &module->object.sections) {
		if (text_is(section->name, symbol)) {
			*address = section->address;
			return true;
		}
	}
	if (code.count + data.count)
		return fail(question->error, ERROR_AMBIGUOUS,
			    "%s has %u symbols named %s; give an address", module->object.name,
			    code.count + data.count, symbol);
	return fail(question->error, ERROR_NOT_FOUND, "%s has no symbol or section %s",
		    module->object.name, symbol);
}

const char *address_why_unreadable(const struct module *module, uint64_t address)
{
	const struct section *section = object_section(&module->object, address);

	if (!section || section->flags & SECTION_UNLOADED)
		return "is not in the running kernel's memory";
	if (section->flags & SECTION_PER_CPU)
		return PER_CPU_DATA;
	return section->flags & SECTION_INIT ? "is init data, which the kernel has freed" : NULL;
}

bool address_is_told(const struct module *module, uint64_t address)
{
	const struct section *section = object_section(&module->object, address);

	if (!section)
		return is_vmlinux(module);
	return !(section->flags & SECTION_UNLOADED) &&
	       (!(section->flags & SECTION_PER_CPU) || is_vmlinux(module));
}

const struct refusal *address_refusal(const struct module *module, uint64_t address)
{
	static const struct refusal refusals[NOKPROBE_END] = {
		[NOKPROBE_INIT] = { "init", "its code is freed once it has run", false },
		[NOKPROBE_EXIT] = { "exit", "its code is freed at boot", false },
		[NOKPROBE_NOT_TEXT] = { "not-text", "it is outside the kernel's text", false },
		[NOKPROBE_PADDING] = { "padding", "it is the space before a function", false },
		[NOKPROBE_NOINSTR] = { "noinstr", "it is in code that must not be instrumented",
				       false },
		[NOKPROBE_ENTRY] = { "entry", "it is in the kernel's entry code", false },
		[NOKPROBE_BLACKLIST] = { "blacklist", "the kernel forbids kprobes in this function",
					 false },
		[NOKPROBE_NOTRACE] = { "notrace",
				       "the kernel takes kprobe events only in functions that ftrace can trace",
				       false },
		[NOKPROBE_JUMP_LABEL] = { "jump-label", "the kernel rewrites this instruction",
					  true },
		[NOKPROBE_STATIC_CALL] = { "static-call", "the kernel rewrites this call", true },
		[NOKPROBE_TRAP] = { "trap", "it is the trap of a BUG or WARN", true },
		[NOKPROBE_FTRACE_SITE] = { "ftrace-site", "ftrace rewrites this instruction",
					   true },
		[NOKPROBE_EXCEPTION] = { "exception", "this instruction may fault and has a fixup",
					 true },
		[NOKPROBE_INSTRUCTION] = { "instruction", "the kernel cannot step this instruction",
					   true },
	};
	enum nokprobe_reason reason = store_nokprobe(module, address);
	const char *symbol = reason ? NULL : address_symbol(module, address, NULL).symbol;

	if (symbol && symbol_is_padding(symbol))
		reason = NOKPROBE_PADDING;
	return reason ? &refusals[reason] : NULL;
}

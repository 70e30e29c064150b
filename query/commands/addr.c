/* --addr: what is at an address. */
#include <inttypes.h>

#include "query/commands/commands.h"
#include "query/output/listings.h"
#include "query/resolve/address.h"
#include "schema/base/text.h"

static bool nothing_at(struct session *session, const char *text)
{
	return fail(session->query.error, ERROR_NOT_FOUND, "no symbol is at %s%s", text,
		    session->options->live ? ""
					   : "; for an address of the running kernel, add --live");
}

static bool show(struct session *session, const struct module *module, uint64_t address,
		 const char *text)
{
	struct query *query = &session->query;
	const struct section *section = object_section(&module->object, address);

	if (!section)
		return nothing_at(session, text);

	struct site site = site_at_address(query, module, address);
	const struct row *row = site.body ? row_at(site.body, address) : NULL;

	/* As of the instruction, even at a function's entry. */
	if (row) {
		site.file = row->file;
		site.line = row->line;
		vec_each (scope, &site.body->scopes)
			if (scope->kind != SCOPE_BLOCK && scope_holds(scope, address))
				site.scope = (uint32_t)(scope - site.body->scopes.at);
	}

	frame_vec frames = site_frames(query, &site);
	struct symbolic symbol =
		address_symbol(module, address, frames.count ? vec_last(&frames)->function : NULL);

	if (!symbol.symbol)
		symbol = (struct symbolic){ section->name, address - section->address };
	print_address(session->out, symbol.symbol, symbol.offset,
		      is_vmlinux(module) ? "" : module->object.name, &frames);
	return true;
}

/* Where KASLR or the module loader put it. */
static bool linked_address(struct session *session, const struct kallsyms *kallsyms,
			   const struct module *module, uint64_t live, uint64_t *address)
{
	struct query *query = &session->query;
	const struct live_symbol *stext = kallsyms_named(kallsyms, "_stext");
	uint64_t start;

	if (is_vmlinux(module)) {
		if (!stext || !address_of_symbol(query, module, "_stext", &start))
			return false;

		/* Per-CPU offsets on x86-64 do not move. */
		const struct section *fixed =
			object_section(&module->object, live - module->object.base);

		*address = fixed && fixed->address + module->object.base == 0
				   ? live - module->object.base
				   : live - stext->address + start;
		return object_section(&module->object, *address);
	}
	vec_each (section, &module->object.sections) {
		if (!(section->flags & SECTION_INIT) &&
		    kernel_section_address(&session->kernel, module->object.name, section->name,
					   query->arena, &start) &&
		    live - start < section->size) {
			*address = section->address + (live - start);
			return true;
		}
	}
	return false;
}

static bool show_live(struct session *session, const struct kallsyms *kallsyms, uint64_t live,
		      const char *text)
{
	struct query *query = &session->query;
	const struct live_symbol *symbol = kallsyms_at(kallsyms, live);
	const struct module *module = query_vmlinux(query);
	uint64_t address;

	if (module && linked_address(session, kallsyms, module, live, &address))
		return show(session, module, address, text);
	if (!symbol || (module && !*symbol->module))
		return nothing_at(session, text);
	if (*symbol->module && (module = query_module(query, symbol->module))) {
		if (kernel_compare(&session->kernel, module, query->arena, query->error) !=
		    MODULE_MATCHES)
			return false;
		return linked_address(session, kallsyms, module, live, &address)
			       ? show(session, module, address, text)
			       : nothing_at(session, text);
	}
	print_address(session->out, symbol->name, live - symbol->address, symbol->module,
		      &(frame_vec){ 0 });
	return true;
}

/* A link-time address; in a module, an offset into .text; or NAME+0xOFFSET[/0xSIZE], as an oops has
 * it. */
static bool show_linked(struct session *session, char *text, const char *given)
{
	struct query *query = &session->query;
	const char *name = strchr(text, '+') ? strsep(&text, "+") : NULL;
	const struct module *module;
	uint64_t number, start = 0;

	if (!parse_number(name ? strsep(&text, "/") : text, 16, &number))
		return fail(query->error, ERROR_SYNTAX,
			    "'%s' is not a hexadecimal address or SYMBOL+OFFSET", given);
	if (!session_needs_index(session) || !query_named_module(query, &module))
		return false;
	if (!module)
		module = store_module(query->stores.at[0], 0);
	if (!name && is_vmlinux(module))
		return show(session, module, number - module->object.base, given);
	if (!address_of_symbol(query, module, name ? name : ".text", &start))
		return false;
	if (!is_vmlinux(module) && object_section(&module->object, start) !=
					   object_section(&module->object, start + number))
		return nothing_at(session, given);
	return show(session, module, start + number, given);
}

bool command_addr(struct session *session)
{
	struct query *query = &session->query;
	struct kallsyms kallsyms = { 0 };

	if (session->options->live) {
		if (!session_matches_kernel(session) ||
		    !kallsyms_read(&session->kernel, query->arena, &kallsyms, query->error))
			return false;
		if (!kallsyms.has_addresses)
			return fail(query->error, ERROR_KERNEL,
				    "the kernel hides its addresses from this user; run as root, "
				    "with kernel.kptr_restrict below 2");
	}
	vec_each (subject, &session->options->subjects) {
		const char *start = subject->text + strspn(subject->text, " \t");
		char *text = arena_strndup(query->arena, start, strcspn(start, " \t\r\n"));
		uint64_t live;

		if (!(session->options->live && parse_number(text, 16, &live)
			      ? show_live(session, &kallsyms, live, text)
			      : show_linked(session, text, subject->text)))
			return false;
	}
	return true;
}

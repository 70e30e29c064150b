#include "query/engine/bpf/links.h"

#include <search.h>

#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* So few kprobes are quick enough. */
enum { MOST_UNLINKED = 32 };

/*
 * Before Linux 6.7, a link does not tell of the hits that it misses. A kernel that takes kprobes on
 * notrace functions leaves no sign in the index of which functions a link takes.
 */
bool links_are_possible(struct question *question, const struct kernel *kernel,
			const struct trace_options *options)
{
	const struct indexes *indexes = question->indexes;

	return question->options.backend == BACKEND_BPF && !options->dry_run && !options->stack &&
	       !options->max_active && indexes_vmlinux(indexes) &&
	       indexes->arch->machine == EM_X86_64 &&
	       !(indexes->capabilities & CAN_PROBE_NOTRACE) &&
	       !kernel_is_older(kernel, "6.7", question->arena) &&
	       indexes_kernel_has(indexes, "register_fprobe_ips", NAMED_CODE, question->arena) &&
	       kernel_text_start(kernel, question->arena);
}

/*
 * The kernel takes a kprobe on f.isra.0 if f can be traced, and on a notrace function if the
 * nameless remains of a weak function follow it. A link would fail for one, and miss the other.
 */
static bool has_own_ftrace_site(struct question *question, const struct site *site)
{
	enum { SMALLEST_FUNCTION = 16 };
	const struct aliases *aliases = store_aliases(site->module, site->at.address);

	if (!aliases || aliases->address != site->at.address)
		return false;

	const struct symbol *symbol = aliases->symbols.at;
	size_t stem = strcspn(symbol->name, ".");

	if (store_aliases(site->module, aliases->address + symbol->size + SMALLEST_FUNCTION) ==
	    aliases)
		return false;
	return !symbol->name[stem] ||
	       (!symbol_is_part(symbol->name) &&
		!store_name(site->module->store, arena_strndup(question->arena, symbol->name, stem),
			    question->arena)
			 .refs[NAMED_CODE]
			 .count);
}

/* What a link's program has of the registers. From Linux 6.14 on, that is not all of them. */
struct registers {
	const struct arch *arch;
	bool on_return;
	bool returns_have_stack;
};

static bool lacks_register(const struct term *term, const void *context)
{
	struct registers has = *(const struct registers *)context;

	if (!term)
		return false;
	if (term->kind == TERM_REGISTER) {
		const char *name = term->name ? term->name : arch_register(has.arch, term->number);
		const char *given = has.on_return ? " ax " : " di si dx cx r8 r9 ";

		if (name && text_is(name, "sp"))
			return has.on_return && !has.returns_have_stack;
		for (const char *at = given; name && (at = strstr(at, name)); at++)
			if (at[-1] == ' ' && at[strlen(name)] == ' ')
				return false;
		return true;
	}

	bool needs_stack = term->kind == TERM_ENTRY || term->kind == TERM_ARGUMENT ||
			   term->kind == TERM_STACK || term->kind == TERM_STACK_WORD;

	if (needs_stack && has.on_return && !has.returns_have_stack)
		return true;
	if (term->kind == TERM_ENTRY && !has.on_return)
		return true;
	has.on_return &= term->kind != TERM_ENTRY;
	return lacks_register(term->left, &has) || lacks_register(term->right, &has);
}

/* A link's own handler calls these. Linux 6.15 and 6.16 recurse if the link has their returns. */
static bool serves_links(const struct site *site)
{
	const char *symbol = address_symbol(site->module, site->at.address, site->function).symbol;

	return symbol && (text_is(symbol, "is_endbr") || text_is(symbol, "__is_endbr"));
}

static bool can_link(const struct engine *engine, const site_group *group, struct registers has)
{
	struct question *question = engine->question;
	const struct site *site = &group->at[0]->probe->site;

	has.on_return = site->on_return;
	vec_each (each, group) {
		const struct traced_site *own = *each;

		if (own->probe->site.attachment != ATTACH_KPROBE || own->probe->site.tracepoint ||
		    own->event->role != ROLE_HIT || traced_site_has_term(own, lacks_register, &has))
			return false;
	}
	return site->module && has_own_ftrace_site(question, site) && !serves_links(site) &&
	       (is_vmlinux(site->module) || module_is_loaded(question, site->module));
}

void links_choose(const struct engine *engine, const site_group_vec *groups)
{
	struct question *question = engine->question;
	struct arena *arena = question->arena;
	site_group_vec entries = { 0 }, returns = { 0 };

	if (groups->count <= MOST_UNLINKED || engine->sites->count >= 1 << COOKIE_BITS ||
	    !links_are_possible(question, engine->kernel, engine->options))
		return;

	struct registers has = { .arch = question->indexes->arch,
				 .returns_have_stack = engine->budget.link_has_stack };

	vec_each (group, groups)
		if (can_link(engine, group, has))
			vec_push(arena, group->at[0]->probe->site.on_return ? &returns : &entries,
				 *group);
	if (entries.count <= MOST_UNLINKED ||
	    (!engine->budget.link_has_pool && !budget_suits_link(&engine->budget, entries.count)))
		entries.count = 0;
	if (returns.count > MOST_UNLINKED && budget_suits_link(&engine->budget, returns.count))
		vec_each (group, &returns)
			vec_push(arena, &entries, *group);
	vec_each (group, &entries)
		vec_each (site, group)
			traced_site_attach(arena, *site, ATTACH_LINK);
}

/* A program, and its place in MAP_LINKED. */
struct placed {
	const struct assembler *program;
	uint64_t place;
};

static int compare_programs(const void *first, const void *second)
{
	const struct assembler *a = ((const struct placed *)first)->program,
			       *b = ((const struct placed *)second)->program;

	if (a->code.count != b->code.count)
		return ORDER(a->code.count, b->code.count);
	return memcmp(a->code.at, b->code.at, a->code.count * sizeof(*a->code.at));
}

void links_plan(const struct engine *engine, struct bpf_plan *plan)
{
	struct arena *arena = engine->question->arena;
	void *tree = NULL;
	DEFER(tree_free, &tree);

	vec_each (probe, &plan->probes) {
		if (probe->site->attachment != ATTACH_LINK)
			continue;

		struct placed own = { &probe->program, plan->linked.count + 1 };
		const struct placed *const *found = allocated(
			tsearch(arena_copy(arena, &own, sizeof(own)), &tree, compare_programs));
		uint64_t site = probe->sites.count ? probe->sites.at[0] - engine->sites->at : 0;
		enum link_kind kind = probe->sites.count ? LINK_ENTRIES : LINK_SAVERS;
		struct bpf_link_plan *link =
			&plan->links[probe->site->on_return ? LINK_RETURNS : kind];

		if ((*found)->place == own.place)
			vec_push(arena, &plan->linked, own.program);
		vec_push(arena, &link->sites, probe->site);
		vec_push(arena, &link->cookies,
			 site << COOKIE_SITE | (uint64_t)probe->entry << COOKIE_ENTRY |
				 (*found)->place << COOKIE_PROGRAM);
	}
}

void links_count(const struct bpf_plan *plan, struct demand *demand)
{
	if (!plan->linked.count)
		return;
	demand->programs += plan->linked.count + LINKS;
	demand->files += plan->linked.count + 2 * LINKS;
	vec_each (program, &plan->linked)
		demand->instructions += (*program)->code.count;
	demand->linked_entries +=
		plan->links[LINK_ENTRIES].sites.count + plan->links[LINK_SAVERS].sites.count;
	demand->linked_returns += plan->links[LINK_RETURNS].sites.count;
}

static bool attach_link(const struct bpf_link_plan *link, bool on_return,
			struct bpf_objects *objects, const struct load_map *load_map)
{
	struct question *question = objects->question;
	struct assembler program = { .arena = question->arena };
	u64_vec addresses;

	vec_make(question->arena, &addresses, link->sites.count);
	for (uint32_t i = 0; i < link->sites.count; i++) {
		const struct site *site = link->sites.at[i];

		if (!load_map_address(load_map, site->module, site->at.address, question->arena,
				      &addresses.at[i]))
			return fail(question->error, ERROR_KERNEL,
				    "the module %s has just been unloaded; trace again",
				    site->module->object.name);
	}
	link_program(&program);
	return bpf_attach_to_functions(objects, &program, on_return, &addresses, link->cookies.at);
}

bool links_attach(const struct bpf_plan *plan, struct bpf_objects *objects,
		  const struct load_map *load_map)
{
	for (uint32_t i = 0; i < plan->linked.count; i++)
		if (!bpf_objects_file(objects, MAP_LINKED, plan->linked.at[i],
				      &(u64_vec){ &(uint64_t){ i + 1 }, 1, 1 }, "many functions"))
			return false;
	for (enum link_kind kind = 0; kind < LINKS; kind++)
		if (plan->links[kind].sites.count &&
		    !attach_link(&plan->links[kind], kind == LINK_RETURNS, objects, load_map))
			return false;
	return true;
}

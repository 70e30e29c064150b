/* Where the kernel refuses probes, worked out from the tables that it consults. */
#include <elf.h>

#include "indexer/code/instructions.h"
#include "indexer/code/kernel.h"
#include "schema/base/text.h"

struct finder {
	struct image *image;
	struct arena *arena;
	nokprobe_vec found;	  /* in any order, and overlapping */
	bool *traced, *forbidden; /* for each address with symbols */
};

static void bar(struct finder *finder, uint64_t start, uint64_t end, enum nokprobe_reason reason)
{
	if (start < end)
		vec_push(finder->arena, &finder->found,
			 (struct nokprobe_range){ start, end, reason });
}

/* vmlinux marks an area with two symbols, and a module has a section for it. */
static struct range area(const struct image *image, const char *start, const char *stop,
			 const char *name)
{
	struct range range = { image_symbol(image, start), image_symbol(image, stop) };

	if (range.start <= range.end && range.end != NO_ADDRESS)
		return range;
	vec_each (section, &image->record.object.sections)
		if (text_is(section->name, name))
			return (struct range){ section->address, section->address + section->size };
	return (struct range){ 0 };
}

/* How a table's entries are laid out. Each begins with the address of an instruction. */
struct layout {
	unsigned size;
	uint64_t (*follow)(const struct image *image, uint64_t address);
};

/*
 * Entries differ by architecture and configuration, so take the first layout by
 * which they all lead to code. Its size is 0 if there is none.
 */
static struct layout layout_of(const struct image *image, struct range table, const unsigned *sizes)
{
	for (; *sizes; sizes++) {
		for (int relative = 1; relative >= 0 && (table.end - table.start) % *sizes == 0;
		     relative--) {
			struct layout layout = { *sizes,
						 relative ? image_relative : image_pointer };
			uint64_t entry = table.start;

			while (entry < table.end &&
			       image_is_code(image, layout.follow(image, entry)))
				entry += layout.size;
			if (entry == table.end)
				return layout;
		}
	}
	return (struct layout){ 0 };
}

static int compare_jump_alias_groups(const void *a, const void *b)
{
	const struct relocation *x = a, *y = b;

	return x->address != y->address ? ORDER(x->address, y->address)
					: ORDER(x->target, y->target);
}

static void bar_table(struct finder *finder, struct range table, const unsigned *sizes,
		      enum nokprobe_reason reason)
{
	struct image *image = finder->image;
	struct layout layout = layout_of(image, table, sizes);

	for (uint64_t entry = table.start; layout.size && entry < table.end; entry += layout.size) {
		uint64_t address = layout.follow(image, entry);

		bar(finder, address, address + 1, reason);
		if (reason == NOKPROBE_JUMP_LABEL) {
			unsigned field = layout.follow == image_relative ? 4 : image->arch->word;

			vec_push(finder->arena, &image->jump_alias_groups,
				 (struct relocation){ address, layout.follow(image, entry + field),
						      NULL });
		}
	}
}

static void bar_instructions(struct finder *finder)
{
	const struct image *image = finder->image;

	bar_table(finder,
		  area(image, "__start___jump_table", "__stop___jump_table", "__jump_table"),
		  (const unsigned[]){ 8U + image->arch->word, 3U * image->arch->word, 0 },
		  NOKPROBE_JUMP_LABEL);
	vec_sort(&finder->image->jump_alias_groups, compare_jump_alias_groups);
	bar_table(finder,
		  area(image, "__start_static_call_sites", "__stop_static_call_sites",
		       ".static_call_sites"),
		  (const unsigned[]){ 8, 0 }, NOKPROBE_STATIC_CALL);
	bar_table(finder, area(image, "__start___bug_table", "__stop___bug_table", "__bug_table"),
		  (const unsigned[]){ 8, 12, 16, 24, 0 }, NOKPROBE_TRAP);
	if (image->arch->machine == EM_AARCH64)
		bar_table(finder,
			  area(image, "__start___ex_table", "__stop___ex_table", "__ex_table"),
			  (const unsigned[]){ 12, 8, 0 }, NOKPROBE_EXCEPTION);
}

/* The kernel sees a function's instructions from its symbol on. */
static void bar_unsteppable(struct finder *finder)
{
	const struct image *image = finder->image;

	vec_each (aliases, &image->record.alias_groups) {
		struct bytes code = image_is_code(image, aliases->address)
					    ? image_bytes(image, aliases->address)
					    : (struct bytes){ 0 };
		unsigned guarded = 0;

		code.size = MIN(code.size, image_aliases_end(image, aliases) - aliases->address);
		for (struct cursor in = cursor_over(code); in.left >= 4;) {
			uint64_t address = aliases->address + (code.size - in.left);

			if (!arm64_is_steppable((uint32_t)get_fixed(&in, 4, false), &guarded))
				bar(finder, address, address + 4, NOKPROBE_INSTRUCTION);
		}
	}
}

static size_t aliases_index(const struct image *image, uint64_t address)
{
	return (size_t)(image_aliases(image, address) - image->record.alias_groups.at);
}

static bool is_labelled_code(const struct image *image, uint64_t address)
{
	return image_is_code(image, address) && image_aliases(image, address);
}

static void forbid_area(struct finder *finder, struct range range, enum nokprobe_reason reason)
{
	const struct object_record *record = &finder->image->record;

	bar(finder, range.start, range.end, reason);
	for (uint32_t i = vec_rank(&record->alias_groups, address, range.start);
	     i < record->alias_groups.count && record->alias_groups.at[i].address < range.end; i++)
		finder->forbidden[i] = true;
}

static void bar_protected_text(struct finder *finder)
{
	const struct image *image = finder->image;
	struct range list = area(image, "__start_kprobe_blacklist", "__stop_kprobe_blacklist",
				 "_kprobe_blacklist");
	uint16_t machine = image->arch->machine;

	forbid_area(finder,
		    area(image, "__noinstr_text_start", "__noinstr_text_end", ".noinstr.text"),
		    NOKPROBE_NOINSTR);
	forbid_area(finder,
		    area(image, "__kprobes_text_start", "__kprobes_text_end", ".kprobes.text"),
		    NOKPROBE_BLACKLIST);
	forbid_area(finder, area(image, "__entry_text_start", "__entry_text_end", ".entry.text"),
		    NOKPROBE_ENTRY);
	if (machine != EM_PPC64)
		forbid_area(finder,
			    area(image, "__irqentry_text_start", "__irqentry_text_end",
				 ".irqentry.text"),
			    NOKPROBE_ENTRY);
	if (machine == EM_AARCH64) {
		forbid_area(finder, area(image, "__hyp_text_start", "__hyp_text_end", ".hyp.text"),
			    NOKPROBE_ENTRY);
		forbid_area(finder,
			    area(image, "__hyp_idmap_text_start", "__hyp_idmap_text_end",
				 ".hyp.idmap.text"),
			    NOKPROBE_ENTRY);
	}
	for (uint64_t entry = list.start; entry < list.end; entry += image->arch->word) {
		uint64_t function = image_pointer(image, entry);

		if (is_labelled_code(image, function)) {
			const struct aliases *aliases = image_aliases(image, function);

			forbid_area(finder,
				    (struct range){ aliases->address,
						    image_aliases_end(image, aliases) },
				    NOKPROBE_BLACKLIST);
		}
	}
}

/* arm64 and RISC-V may put eight bytes of no-ops before a function, and list those. */
static bool is_before_function(const struct image *image, uint64_t listed)
{
	const struct aliases *next = image_aliases(image, listed + 8);

	return (image->arch->machine == EM_AARCH64 || image->arch->machine == EM_RISCV) && next &&
	       next->address == listed + 8 && next->symbols.at->flags & SYMBOL_TYPED;
}

/* The bytes that ftrace keeps for itself, for an address in its list. */
static struct range ftrace_site(const struct image *image, struct kernel_traits traits,
				uint64_t listed)
{
	enum { BTI_C = 0xd503245f };
	bool prefixed = is_before_function(image, listed);
	uint64_t start = listed + (prefixed ? 8 : 0);
	struct cursor in = cursor_over(image_bytes(image, start));

	switch (image->arch->machine) {
	case EM_AARCH64: /* the second of two instructions, which a landing pad may come before */
		start += prefixed && get_fixed(&in, 4, false) == BTI_C ? 8 : 4;
		return (struct range){ start, start + 1 };
	case EM_RISCV: /* two instructions over as many as four no-ops, or only the second */
		return (struct range){ start + (prefixed || traits.adjusts_ftrace_site ? 4 : 0),
				       start + 8 };
	default:
		return (struct range){ start, start + 1 };
	}
}

static void bar_ftrace_site(struct finder *finder, struct aliases *function, struct range site)
{
	bar(finder, site.start, site.end, NOKPROBE_FTRACE_SITE);
	if (finder->image->arch->machine == EM_RISCV && site.start == function->address)
		vec_each (symbol, &function->symbols)
			symbol->local_entry = (uint32_t)(site.end - site.start);
}

/* False if the object lists no ftrace sites at all. */
static bool find_traced(struct finder *finder, struct kernel_traits traits)
{
	const struct image *image = finder->image;
	struct range list = area(image, "__start_mcount_loc", "__stop_mcount_loc", "__mcount_loc");

	if (list.start == list.end)
		list = area(image, "", "", "__patchable_function_entries");
	for (uint64_t entry = list.start; entry < list.end; entry += image->arch->word) {
		uint64_t listed = image_pointer(image, entry);

		if (listed == NO_ADDRESS)
			continue;

		struct range site = ftrace_site(image, traits, listed);

		if (!is_labelled_code(image, site.start))
			continue;

		size_t function = aliases_index(image, site.start);

		finder->traced[function] = true;
		if (!(traits.capabilities & CAN_PROBE_FTRACE_SITE))
			bar_ftrace_site(finder, &image->record.alias_groups.at[function], site);
	}
	return list.start < list.end && (image_bytes(image, list.start).size ||
					 image_relocation(image, list.start, list.end));
}

/* The symbols of `f` for `f.cold` or `f.isra.0`, which the kernel judges by them; or NULL. */
static const struct aliases *undotted(const struct image *image, const char *name)
{
	const char *dot = strchr(name, '.');
	g_autofree char *stem = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;

	return stem ? g_hash_table_lookup(image->aliases_by_name, stem) : NULL;
}

static void bar_functions(struct finder *finder, bool needs_tracing)
{
	const struct image *image = finder->image;
	const struct aliases *alias_groups = image->record.alias_groups.at;

	vec_each (aliases, &image->record.alias_groups) {
		if (!image_is_code(image, aliases->address))
			continue;

		const struct aliases *stem = undotted(image, aliases->symbols.at->name);
		uint64_t end = image_aliases_end(image, aliases);

		/* Padding is known by its name, so it need not be stored. */
		if (symbol_is_padding(aliases->symbols.at->name))
			continue;
		if (stem && finder->forbidden[stem - alias_groups])
			bar(finder, aliases->address, end, NOKPROBE_BLACKLIST);
		if (needs_tracing && !finder->traced[aliases - alias_groups] &&
		    !(stem && finder->traced[stem - alias_groups]))
			bar(finder, aliases->address, end, NOKPROBE_NOTRACE);
	}
}

static void bar_sections(struct finder *finder)
{
	const struct object *object = &finder->image->record.object;
	bool module = object->flags & OBJECT_MODULE;
	struct range text = area(finder->image, "_stext", "_etext", "");

	vec_each (section, &object->sections) {
		uint64_t start = section->address, end = start + section->size;

		if (!(section->flags & SECTION_CODE))
			continue;
		if (!module && starts_with(section->name, ".exit.")) {
			bar(finder, start, end, NOKPROBE_EXIT);
		} else if (section->flags & SECTION_INIT) {
			bar(finder, start, end, NOKPROBE_INIT);
		} else if (!module && text.end) {
			bar(finder, start, MIN(end, text.start), NOKPROBE_NOT_TEXT);
			bar(finder, MAX(start, text.end), end, NOKPROBE_NOT_TEXT);
		}
	}
}

struct edge {
	uint64_t address;
	uint32_t reason;
	int change; /* 1 where a range starts, -1 where it ends */
};

static int compare_edges(const void *a, const void *b)
{
	return ORDER(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

/* Sweeps over the ranges' edges, and keeps the lowest reason in force between each two. */
static void flatten(struct finder *finder)
{
	nokprobe_vec *flat = &finder->image->record.nokprobe;
	int in_force[NOKPROBE_END] = { 0 };
	VEC(struct edge) edges = { 0 };
	uint64_t previous = 0;

	vec_each (barred, &finder->found) {
		vec_push(finder->arena, &edges, (struct edge){ barred->start, barred->reason, 1 });
		vec_push(finder->arena, &edges, (struct edge){ barred->end, barred->reason, -1 });
	}
	vec_sort(&edges, compare_edges);
	vec_each (edge, &edges) {
		uint64_t address = edge->address;
		uint32_t reason = 1;

		while (reason < NOKPROBE_END && !in_force[reason])
			reason++;
		if (address > previous && reason < NOKPROBE_END) {
			if (flat->count && vec_last(flat)->end == previous &&
			    vec_last(flat)->reason == reason)
				vec_last(flat)->end = address;
			else
				vec_push(finder->arena, flat,
					 (struct nokprobe_range){ previous, address, reason });
		}
		in_force[edge->reason] += edge->change;
		previous = address;
	}
}

void kernel_find_nokprobe_ranges(struct image *image, struct kernel_traits traits,
				 struct arena *arena)
{
	struct finder finder = {
		.image = image,
		.arena = arena,
		.traced = arena_array(arena, bool, image->record.alias_groups.count),
		.forbidden = arena_array(arena, bool, image->record.alias_groups.count)
	};
	bool has_sites = find_traced(&finder, traits);

	bar_sections(&finder);
	bar_protected_text(&finder);
	bar_functions(&finder, has_sites && !(traits.capabilities & CAN_PROBE_NOTRACE));
	bar_instructions(&finder);
	if (image->arch->machine == EM_AARCH64)
		bar_unsteppable(&finder);
	flatten(&finder);
}

/* Where the kernel refuses probes, worked out from the tables that it consults. */
#include <elf.h>

#include "indexer/code/instructions.h"
#include "indexer/code/kernel.h"
#include "schema/base/text.h"

struct finder {
	struct image *image;
	struct arena *arena;
	barrier_vec found;	  /* in any order, and overlapping */
	bool *traced, *forbidden; /* for each label */
};

static void bar(struct finder *finder, uint64_t start, uint64_t end, enum barrier_reason reason)
{
	if (start < end)
		vec_push(finder->arena, &finder->found, (struct barrier){ start, end, reason });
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

static int compare_jump_labels(const void *a, const void *b)
{
	const struct relocation *x = a, *y = b;

	return x->address != y->address ? ORDER(x->address, y->address)
					: ORDER(x->target, y->target);
}

static void bar_table(struct finder *finder, struct range table, const unsigned *sizes,
		      enum barrier_reason reason)
{
	struct image *image = finder->image;
	struct layout layout = layout_of(image, table, sizes);

	for (uint64_t entry = table.start; layout.size && entry < table.end; entry += layout.size) {
		uint64_t address = layout.follow(image, entry);

		bar(finder, address, address + 1, reason);
		if (reason == BARRIER_JUMP_LABEL) {
			unsigned field = layout.follow == image_relative ? 4 : image->arch->word;

			vec_push(finder->arena, &image->jump_labels,
				 (struct relocation){ address,
						      layout.follow(image, entry + field) });
		}
	}
}

static void bar_instructions(struct finder *finder)
{
	const struct image *image = finder->image;

	bar_table(finder,
		  area(image, "__start___jump_table", "__stop___jump_table", "__jump_table"),
		  (const unsigned[]){ 8U + image->arch->word, 3U * image->arch->word, 0 },
		  BARRIER_JUMP_LABEL);
	vec_sort(&finder->image->jump_labels, compare_jump_labels);
	bar_table(finder,
		  area(image, "__start_static_call_sites", "__stop_static_call_sites",
		       ".static_call_sites"),
		  (const unsigned[]){ 8, 0 }, BARRIER_STATIC_CALL);
	bar_table(finder, area(image, "__start___bug_table", "__stop___bug_table", "__bug_table"),
		  (const unsigned[]){ 8, 12, 16, 24, 0 }, BARRIER_TRAP);
	if (image->arch->machine == EM_AARCH64)
		bar_table(finder,
			  area(image, "__start___ex_table", "__stop___ex_table", "__ex_table"),
			  (const unsigned[]){ 12, 8, 0 }, BARRIER_EXCEPTION);
}

/* The kernel sees a function's instructions from its label on. */
static void bar_unsteppable(struct finder *finder)
{
	const struct image *image = finder->image;

	vec_each (label, &image->record.labels) {
		struct bytes code = image_is_code(image, label->address)
					    ? image_bytes(image, label->address)
					    : (struct bytes){ 0 };
		unsigned guarded = 0;

		code.size = MIN(code.size, image_label_end(image, label) - label->address);
		for (struct cursor in = cursor_over(code); in.left >= 4;) {
			uint64_t address = label->address + (code.size - in.left);

			if (!arm64_is_steppable((uint32_t)get_fixed(&in, 4, false), &guarded))
				bar(finder, address, address + 4, BARRIER_INSTRUCTION);
		}
	}
}

static size_t label_index(const struct image *image, uint64_t address)
{
	return (size_t)(image_label(image, address) - image->record.labels.at);
}

static bool is_labelled_code(const struct image *image, uint64_t address)
{
	return image_is_code(image, address) && image_label(image, address);
}

static void forbid_area(struct finder *finder, struct range range, enum barrier_reason reason)
{
	const struct object_record *record = &finder->image->record;

	bar(finder, range.start, range.end, reason);
	for (uint32_t i = vec_rank(&record->labels, address, range.start);
	     i < record->labels.count && record->labels.at[i].address < range.end; i++)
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
		    BARRIER_NOINSTR);
	forbid_area(finder,
		    area(image, "__kprobes_text_start", "__kprobes_text_end", ".kprobes.text"),
		    BARRIER_BLACKLIST);
	forbid_area(finder, area(image, "__entry_text_start", "__entry_text_end", ".entry.text"),
		    BARRIER_ENTRY);
	if (machine != EM_PPC64)
		forbid_area(finder,
			    area(image, "__irqentry_text_start", "__irqentry_text_end",
				 ".irqentry.text"),
			    BARRIER_ENTRY);
	if (machine == EM_AARCH64) {
		forbid_area(finder, area(image, "__hyp_text_start", "__hyp_text_end", ".hyp.text"),
			    BARRIER_ENTRY);
		forbid_area(finder,
			    area(image, "__hyp_idmap_text_start", "__hyp_idmap_text_end",
				 ".hyp.idmap.text"),
			    BARRIER_ENTRY);
	}
	for (uint64_t entry = list.start; entry < list.end; entry += image->arch->word) {
		uint64_t function = image_pointer(image, entry);

		if (is_labelled_code(image, function)) {
			const struct label *label = image_label(image, function);

			forbid_area(finder,
				    (struct range){ label->address, image_label_end(image, label) },
				    BARRIER_BLACKLIST);
		}
	}
}

/* arm64 and RISC-V may put eight bytes of no-ops before a function, and list those. */
static bool is_before_function(const struct image *image, uint64_t listed)
{
	const struct label *next = image_label(image, listed + 8);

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

static void bar_ftrace_site(struct finder *finder, struct label *function, struct range site)
{
	bar(finder, site.start, site.end, BARRIER_FTRACE_SITE);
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

		size_t function = label_index(image, site.start);

		finder->traced[function] = true;
		if (!(traits.capabilities & CAN_PROBE_FTRACE_SITE))
			bar_ftrace_site(finder, &image->record.labels.at[function], site);
	}
	return list.start < list.end && (image_bytes(image, list.start).size ||
					 image_relocation(image, list.start, list.end));
}

/* The label of `f` for `f.cold` or `f.isra.0`, which the kernel judges by it; or NULL. */
static const struct label *undotted(const struct image *image, const char *name)
{
	const char *dot = strchr(name, '.');
	g_autofree char *stem = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;

	return stem ? g_hash_table_lookup(image->labels_by_name, stem) : NULL;
}

static void bar_functions(struct finder *finder, bool needs_tracing)
{
	const struct image *image = finder->image;
	const struct label *labels = image->record.labels.at;

	vec_each (label, &image->record.labels) {
		if (!image_is_code(image, label->address))
			continue;

		const struct label *stem = undotted(image, label->symbols.at->name);
		uint64_t end = image_label_end(image, label);

		/* Padding is known by its name, so it need not be stored. */
		if (symbol_is_padding(label->symbols.at->name))
			continue;
		if (stem && finder->forbidden[stem - labels])
			bar(finder, label->address, end, BARRIER_BLACKLIST);
		if (needs_tracing && !finder->traced[label - labels] &&
		    !(stem && finder->traced[stem - labels]))
			bar(finder, label->address, end, BARRIER_NOTRACE);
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
			bar(finder, start, end, BARRIER_EXIT);
		} else if (section->flags & SECTION_INIT) {
			bar(finder, start, end, BARRIER_INIT);
		} else if (!module && text.end) {
			bar(finder, start, MIN(end, text.start), BARRIER_NOT_TEXT);
			bar(finder, MAX(start, text.end), end, BARRIER_NOT_TEXT);
		}
	}
}

struct edge {
	uint64_t address;
	uint32_t reason;
	int change; /* 1 where a barrier starts, -1 where it ends */
};

static int compare_edges(const void *a, const void *b)
{
	return ORDER(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

/* Sweeps over the barriers' edges, and keeps the lowest reason in force between each two. */
static void flatten(struct finder *finder)
{
	barrier_vec *flat = &finder->image->record.barriers;
	int in_force[BARRIER_END] = { 0 };
	VEC(struct edge) edges = { 0 };
	uint64_t previous = 0;

	vec_each (barrier, &finder->found) {
		vec_push(finder->arena, &edges,
			 (struct edge){ barrier->start, barrier->reason, 1 });
		vec_push(finder->arena, &edges, (struct edge){ barrier->end, barrier->reason, -1 });
	}
	vec_sort(&edges, compare_edges);
	vec_each (edge, &edges) {
		uint64_t address = edge->address;
		uint32_t reason = 1;

		while (reason < BARRIER_END && !in_force[reason])
			reason++;
		if (address > previous && reason < BARRIER_END) {
			if (flat->count && vec_last(flat)->end == previous &&
			    vec_last(flat)->reason == reason)
				vec_last(flat)->end = address;
			else
				vec_push(finder->arena, flat,
					 (struct barrier){ previous, address, reason });
		}
		in_force[edge->reason] += edge->change;
		previous = address;
	}
}

void kernel_find_barriers(struct image *image, struct kernel_traits traits, struct arena *arena)
{
	struct finder finder = { .image = image,
				 .arena = arena,
				 .traced = arena_array(arena, bool, image->record.labels.count),
				 .forbidden =
					 arena_array(arena, bool, image->record.labels.count) };
	bool has_sites = find_traced(&finder, traits);

	bar_sections(&finder);
	bar_protected_text(&finder);
	bar_functions(&finder, has_sites && !(traits.capabilities & CAN_PROBE_NOTRACE));
	bar_instructions(&finder);
	if (image->arch->machine == EM_AARCH64)
		bar_unsteppable(&finder);
	flatten(&finder);
}

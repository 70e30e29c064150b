#include "indexer/read/load.h"

#include "indexer/read/elf_file.h"
#include "schema/base/text.h"
#include "schema/name.h"

/* One ELF file, and which of the image's sections each of its own is. */
struct source {
	struct image *image;
	struct arena *arena;
	Elf *elf;
	bool relocatable;
	VEC(const struct section *) sections; /* by ELF's section index */
	Elf_Data *symbols, *section_indexes;
	size_t strings, symbol_count;
};

static bool is_loaded(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_ALLOC && !(header->sh_flags & SHF_TLS) && header->sh_size;
}

static uint32_t section_flags(const struct elf_section *section, bool module)
{
	uint32_t flags = section->header.sh_flags & SHF_EXECINSTR ? SECTION_CODE : 0;

	if (starts_with(section->name, ".data..percpu"))
		flags |= SECTION_PER_CPU;
	if (starts_with(section->name, ".init."))
		flags |= SECTION_INIT;
	if (module && (text_is(section->name, ".modinfo") || text_is(section->name, "__versions")))
		flags |= SECTION_UNLOADED;
	return flags;
}

static int compare_sections(const void *a, const void *b)
{
	const struct section *x = a, *y = b;

	return x->address != y->address ? ORDER(x->address, y->address) : strcmp(x->name, y->name);
}

/* x86-64 links per-CPU data at zero, which as an offset from the text comes out above it. */
static bool choose_base(struct object *object)
{
	for (uint32_t first = 0; first < 2 && first < object->sections.count; first++) {
		bool fits = true;

		object->base = object->sections.at[first].address;
		vec_each (section, &object->sections)
			fits &= section->size <= MAX_ADDRESS &&
				section->address - object->base < MAX_ADDRESS - section->size;
		if (fits)
			return true;
	}
	return !object->sections.count;
}

static bool load_sections(struct object *object, Elf *elf, struct arena *arena, struct error *error)
{
	for (struct elf_section section = { .elf = elf }; elf_section_next(&section);)
		if (is_loaded(&section.header))
			vec_push(arena, &object->sections,
				 (struct section){
					 arena_strdup(arena, section.name), section.header.sh_addr,
					 section.header.sh_size,
					 section_flags(&section, object->flags & OBJECT_MODULE) });
	vec_sort(&object->sections, compare_sections);
	if (!choose_base(object))
		return fail(error, ERROR_INPUT, "its sections are more than a terabyte apart");
	vec_each (section, &object->sections)
		section->address -= object->base;
	vec_sort(&object->sections, compare_sections);
	return true;
}

/* A stripped twin numbers its sections differently, but has them in the same order. */
static void source_open(struct source *source)
{
	const struct object *object = &source->image->record.object;
	bool *taken = arena_array(source->arena, bool, object->sections.count);
	uint32_t first_free = 0;
	size_t count = 0;

	elf_getshdrnum(source->elf, &count);
	vec_make(source->arena, &source->sections, (uint32_t)count);
	for (struct elf_section section = { .elf = source->elf }; elf_section_next(&section);) {
		if (section.header.sh_type == SHT_SYMTAB && section.header.sh_entsize) {
			source->symbols = elf_getdata(section.handle, NULL);
			source->strings = section.header.sh_link;
			source->symbol_count = section.header.sh_size / section.header.sh_entsize;
		}
		if (section.header.sh_type == SHT_SYMTAB_SHNDX)
			source->section_indexes = elf_getdata(section.handle, NULL);
		if (!is_loaded(&section.header))
			continue;
		while (first_free < object->sections.count && taken[first_free])
			first_free++;
		for (uint32_t i = first_free; i < object->sections.count; i++) {
			if (!taken[i] && text_is(object->sections.at[i].name, section.name)) {
				taken[i] = true;
				source->sections.at[elf_ndxscn(section.handle)] =
					&object->sections.at[i];
				break;
			}
		}
	}
}

static const struct section *source_section(const struct source *source, size_t index)
{
	return index < source->sections.count ? source->sections.at[index] : NULL;
}

/* Gives the symbol's section, or NULL if it has none, and makes its value an address. */
static const struct section *source_symbol(const struct source *source, size_t index,
					   GElf_Sym *symbol)
{
	Elf32_Word extended = 0;

	if (!gelf_getsymshndx(source->symbols, source->section_indexes, (int)index, symbol,
			      &extended) ||
	    (symbol->st_shndx >= SHN_LORESERVE && symbol->st_shndx != SHN_XINDEX))
		return NULL;

	const struct section *section = source_section(
		source, symbol->st_shndx == SHN_XINDEX ? extended : symbol->st_shndx);

	if (section)
		symbol->st_value +=
			source->relocatable ? section->address : -source->image->record.object.base;
	/* The low bit marks a Thumb function. */
	if (source->image->arch->machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		symbol->st_value &= ~(GElf_Addr)1;
	return section;
}

struct placed_symbol {
	uint64_t address;
	struct symbol symbol;
	bool is_weak;
};

static int merit(const struct symbol *symbol)
{
	return !symbol_is_padding(symbol->name) * 8 + !!(symbol->flags & SYMBOL_TYPED) * 4 +
	       !!symbol->size * 2 + !!(symbol->flags & SYMBOL_GLOBAL);
}

static int compare_symbols(const void *a, const void *b)
{
	const struct placed_symbol *x = a, *y = b;

	if (x->address != y->address)
		return ORDER(x->address, y->address);
	if (merit(&x->symbol) != merit(&y->symbol))
		return merit(&y->symbol) - merit(&x->symbol);
	return strcmp(x->symbol.name, y->symbol.name);
}

/* Local labels, and the marks by which Arm and RISC-V tell code from data, are not in kallsyms. */
static bool is_kept(const char *name, const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	return name && *name && *name != '$' && !starts_with(name, ".L") &&
	       strlen(name) <= MAX_NAME && type != STT_SECTION && type != STT_FILE &&
	       symbol->st_value <= MAX_ADDRESS;
}

static struct symbol symbol_from(const struct source *source, const struct section *section,
				 const GElf_Sym *raw, const char *name)
{
	struct symbol symbol = { .name = name, .size = raw->st_size };

	if (section->flags & SECTION_CODE && GELF_ST_TYPE(raw->st_info) != STT_OBJECT)
		symbol.flags |= SYMBOL_CODE;
	if (GELF_ST_TYPE(raw->st_info) != STT_NOTYPE)
		symbol.flags |= SYMBOL_TYPED;
	if (GELF_ST_BIND(raw->st_info) != STB_LOCAL)
		symbol.flags |= SYMBOL_GLOBAL;
	if (section->flags & SECTION_PER_CPU)
		symbol.flags |= SYMBOL_PER_CPU;
	if (source->image->arch->machine == EM_PPC64)
		symbol.local_entry = (uint32_t)PPC64_LOCAL_ENTRY_OFFSET(raw->st_other);
	return symbol;
}

static void load_symbols(const struct source *source)
{
	struct object_record *record = &source->image->record;
	g_autofree struct placed_symbol *placed =
		g_new(struct placed_symbol, source->symbol_count + 1);
	uint32_t count = 0;
	GElf_Sym raw;

	for (size_t i = 1; i < source->symbol_count; i++) {
		const struct section *section = source_symbol(source, i, &raw);
		const char *name =
			section ? elf_strptr(source->elf, source->strings, raw.st_name) : NULL;

		if (is_kept(name, &raw))
			placed[count++] =
				(struct placed_symbol){ raw.st_value,
							symbol_from(source, section, &raw, name),
							GELF_ST_BIND(raw.st_info) == STB_WEAK };
	}
	qsort(placed, count, sizeof(*placed), compare_symbols);

	struct symbol *symbols = arena_alloc(source->arena, count * sizeof(*symbols));

	record->object.symbols = count;
	record->alias_groups.at = arena_array(source->arena, struct aliases, count);
	for (uint32_t i = 0; i < count; i++) {
		symbols[i] = placed[i].symbol;
		if (placed[i].is_weak)
			vec_push(source->arena, &record->detail.weak_symbols, i);
		if (!i || placed[i].address != placed[i - 1].address)
			record->alias_groups.at[record->alias_groups.count++] =
				(struct aliases){ .address = placed[i].address,
						  .symbols.at = &symbols[i] };
		vec_last(&record->alias_groups)->symbols.count++;
	}
	for (uint32_t i = record->alias_groups.count; i--;)
		vec_each (symbol, &record->alias_groups.at[i].symbols)
			if (!symbol_is_padding(symbol->name))
				g_hash_table_insert(source->image->aliases_by_name,
						    (gpointer)symbol->name,
						    &record->alias_groups.at[i]);
}

/* The linker script's numbers, and the marks of sections that came out empty. */
static void load_loose_symbols(const struct source *source)
{
	struct object_detail *detail = &source->image->record.detail;

	for (size_t i = 1; !source->relocatable && i < source->symbol_count; i++) {
		GElf_Sym raw = { 0 };

		if (source_symbol(source, i, &raw) || raw.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(raw.st_info) > STT_FUNC)
			continue;

		const char *name = elf_strptr(source->elf, source->strings, raw.st_name);

		if (name && *name)
			vec_push(source->arena, &detail->loose_symbols,
				 (struct loose_symbol){ name, raw.st_value, raw.st_size,
							raw.st_info });
	}
}

/* Only the file that has the code says which sections have content. */
static void load_headers(const struct source *source)
{
	const struct object *object = &source->image->record.object;
	struct object_detail *detail = &source->image->record.detail;
	GElf_Ehdr header = { 0 };
	uint32_t order = 0;

	gelf_getehdr(source->elf, &header);
	detail->elf_type = header.e_type;
	detail->elf_flags = header.e_flags;
	detail->entry = header.e_entry;
	vec_make(source->arena, &detail->sections, object->sections.count);
	for (struct elf_section section = { .elf = source->elf }; elf_section_next(&section);) {
		const struct section *own = source_section(source, elf_ndxscn(section.handle));

		if (own)
			detail->sections.at[own - object->sections.at] =
				(struct section_detail){ order++, section.header.sh_type,
							 section.header.sh_flags,
							 section.header.sh_addralign };
	}
}

/* Reads a relocation of either kind. Without an addend, that is the word which it changes. */
static bool get_relocation(const struct source *source, const struct elf_section *table,
			   Elf_Data *data, int index, GElf_Rela *relocation)
{
	const struct section *target = source_section(source, table->header.sh_info);
	uint64_t origin =
		source->relocatable ? target->address : -source->image->record.object.base;
	GElf_Rel bare;

	if (table->header.sh_type == SHT_RELA) {
		if (!gelf_getrela(data, index, relocation))
			return false;
		relocation->r_offset += origin;
		return true;
	}
	if (!gelf_getrel(data, index, &bare))
		return false;

	struct cursor in = cursor_over(image_bytes(source->image, bare.r_offset + origin));

	*relocation =
		(GElf_Rela){ bare.r_offset + origin, bare.r_info,
			     sign_extend(get_fixed(&in, 4, source->image->arch->big_endian), 32) };
	return true;
}

static const char *import_name(const struct source *source, const GElf_Sym *symbol)
{
	const char *name = elf_strptr(source->elf, source->strings, symbol->st_name);

	return symbol->st_shndx == SHN_UNDEF && name && *name ? name : NULL;
}

static void load_relocations(const struct source *source, const struct elf_section *table)
{
	struct image *image = source->image;
	Elf_Data *data = elf_getdata(table->handle, NULL);
	GElf_Rela raw;

	for (int i = 0; data && get_relocation(source, table, data, i, &raw); i++) {
		struct relocation relocation = { raw.r_offset, NO_ADDRESS, NULL };
		GElf_Sym symbol = { 0 };

		/*
		 * RISC-V writes a difference as two relocations, of which the first is the target.
		 */
		if (i && image->relocations.count &&
		    vec_last(&image->relocations)->address == raw.r_offset)
			continue;
		if (source->relocatable && source_symbol(source, GELF_R_SYM(raw.r_info), &symbol))
			relocation.target = symbol.st_value + (uint64_t)raw.r_addend;
		else if (!source->relocatable && !GELF_R_SYM(raw.r_info) &&
			 table->header.sh_type == SHT_RELA)
			relocation.target = image_address(image, (uint64_t)raw.r_addend);
		else if (!source->relocatable)
			continue;
		else
			relocation.import = import_name(source, &symbol);
		vec_push(source->arena, &image->relocations, relocation);
	}
}

static int compare_relocations(const void *a, const void *b)
{
	return ORDER(((const struct relocation *)a)->address,
		     ((const struct relocation *)b)->address);
}

static bool has_events(const struct object *object)
{
	vec_each (section, &object->sections)
		if (text_is(section->name, "_ftrace_events"))
			return true;
	return false;
}

/* A module's code and tables, or what a relocatable vmlinux applies to itself at boot. */
static bool relocations_matter(const struct source *source, const struct elf_section *table)
{
	const struct section *target = source_section(source, table->header.sh_info);

	if (table->header.sh_type != SHT_RELA && table->header.sh_type != SHT_REL)
		return false;
	if (!source->relocatable)
		return table->header.sh_flags & SHF_ALLOC;
	if (target && (text_is(target->name, ".data") || text_is(target->name, ".ref.data") ||
		       starts_with(target->name, ".data.event_") ||
		       starts_with(target->name, ".data.trace_event_fields_")))
		return has_events(&source->image->record.object);
	return target &&
	       (target->flags & SECTION_CODE || target->name[0] == '_' ||
		text_is(target->name, ".static_call_sites") || text_is(target->name, ".eh_frame") ||
		text_is(target->name, ".orc_unwind_ip"));
}

static void load_content(const struct source *source)
{
	struct image *image = source->image;
	const struct object *object = &image->record.object;

	image->content = arena_array(source->arena, struct bytes, object->sections.count);
	for (struct elf_section section = { .elf = source->elf }; elf_section_next(&section);) {
		const struct section *own = source_section(source, elf_ndxscn(section.handle));

		if (own && section.header.sh_type == SHT_PROGBITS)
			image->content[own - object->sections.at] = elf_section_bytes(&section);
	}
	for (struct elf_section section = { .elf = source->elf }; elf_section_next(&section);)
		if (relocations_matter(source, &section))
			load_relocations(source, &section);
	vec_sort(&image->relocations, compare_relocations);
}

/* The sections between these symbols are freed after boot, whatever they are called. */
static void mark_init_sections(struct image *image)
{
	uint64_t begin = image_symbol(image, "__init_begin"),
		 end = image_symbol(image, "__init_end");

	vec_each (section, &image->record.object.sections)
		if (end != NO_ADDRESS && section->address >= begin && section->address < end)
			section->flags |= SECTION_INIT;
}

bool image_load(struct image *image, Elf *debug, Elf *code, struct arena *arena,
		struct error *error)
{
	struct object *object = &image->record.object;
	struct source source = { .image = image,
				 .arena = arena,
				 .relocatable = object->flags & OBJECT_MODULE };
	struct source symbols = source, content = source;

	image->aliases_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	if (!load_sections(object, debug, arena, error))
		return false;
	symbols.elf = debug;
	source_open(&symbols);
	load_symbols(&symbols);
	load_loose_symbols(&symbols);
	content.elf = code;
	source_open(&content);
	load_headers(&content);
	load_content(&content);
	mark_init_sections(image);
	return true;
}

void image_unload(struct image *image)
{
	g_clear_pointer(&image->aliases_by_name, g_hash_table_destroy);
}

#include "query/export/symbols.h"

#include "query/export/output.h"

struct builder {
	const struct module *module;
	const uint32_t *headers;
	struct arena *arena;
	struct symbol_table table;
	VEC(GElf_Sym) globals;
};

static void add(struct builder *builder, const char *name, GElf_Sym symbol)
{
	if (*name) {
		symbol.st_name = (GElf_Word)builder->table.names.size;
		put_text(&builder->table.names, name);
	}
	if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
		vec_push(builder->arena, &builder->table.symbols, symbol);
	else
		vec_push(builder->arena, &builder->globals, symbol);
}

static GElf_Sym symbol_at(const struct builder *builder, const struct section *section,
			  uint64_t address)
{
	const struct object *object = &builder->module->object;

	return (GElf_Sym){ .st_value = is_vmlinux(builder->module) ? object->base + address
								   : address - section->address,
			   .st_shndx =
				   (GElf_Section)builder->headers[section - object->sections.at] };
}

/* _etext is where the data starts, but it belongs to the code that ends there; and the reverse. */
static const struct section *section_of(const struct object *object, uint64_t address,
					const struct symbol *symbol)
{
	const struct section *section = section_for(object, address, NULL);

	if (section && section != object->sections.at && address == section->address &&
	    !symbol->size && !(symbol->flags & SYMBOL_CODE) != !(section->flags & SECTION_CODE))
		return section - 1;
	return section ? section : object->sections.at;
}

static void add_own(struct builder *builder, uint64_t address, const struct symbol *own,
		    bool is_weak)
{
	GElf_Sym symbol =
		symbol_at(builder, section_of(&builder->module->object, address, own), address);
	unsigned binding = own->flags & SYMBOL_GLOBAL ? STB_GLOBAL : STB_LOCAL;
	unsigned type = own->flags & SYMBOL_CODE ? STT_FUNC : STT_OBJECT;

	symbol.st_info = GELF_ST_INFO(is_weak ? STB_WEAK : binding,
				      own->flags & SYMBOL_TYPED ? type : STT_NOTYPE);
	symbol.st_size = own->size;
	if (store_arch(builder->module->store)->machine == EM_PPC64 && own->local_entry)
		symbol.st_other =
			(unsigned char)(__builtin_ctz(own->local_entry) << STO_PPC64_LOCAL_BIT);
	add(builder, own->name, symbol);
}

static void add_all_own(struct builder *builder, const struct object_detail *detail)
{
	uint64_t position = 0;

	for (const struct aliases **aliases = store_all_aliases(builder->module, builder->arena);
	     *aliases; aliases++)
		vec_each (symbol, &(*aliases)->symbols)
			add_own(builder, (*aliases)->address, symbol,
				detail && u64s_have(&detail->weak_symbols, position++));
}

struct symbol_table symbol_table_of(const struct module *module, const uint32_t *headers,
				    struct arena *arena)
{
	const struct object_detail *detail = store_object_detail(module);
	struct builder builder = { module, headers, arena, .table.names.arena = arena };

	put_byte(&builder.table.names, 0);
	add(&builder, "", (GElf_Sym){ 0 });
	vec_each (section, &module->object.sections) {
		GElf_Sym symbol = symbol_at(&builder, section, section->address);

		symbol.st_info = GELF_ST_INFO(STB_LOCAL, STT_SECTION);
		add(&builder, "", symbol);
	}
	if (module->object.sections.count)
		add_all_own(&builder, detail);
	for (uint32_t i = 0; detail && i < detail->loose_symbols.count; i++) {
		const struct loose_symbol *loose = &detail->loose_symbols.at[i];

		add(&builder, loose->name,
		    (GElf_Sym){ .st_value = loose->value,
				.st_size = loose->size,
				.st_info = (unsigned char)loose->info,
				.st_shndx = SHN_ABS });
	}
	builder.table.locals = builder.table.symbols.count;
	vec_each (global, &builder.globals)
		vec_push(arena, &builder.table.symbols, *global);
	return builder.table;
}

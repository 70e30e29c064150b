/* The tables of symbols and of modules. */
#include "query/sql/tables.h"

static const struct symbol *symbol_of(const struct cell *cell)
{
	return &store_aliases(cell->source->module, cell->source->number)
			->symbols.at[cell->item->index];
}

static void name(const struct cell *cell)
{
	give_text(cell, symbol_of(cell)->name);
}

static void address(const struct cell *cell)
{
	give_address(cell, cell->source->number);
}

static void size(const struct cell *cell)
{
	give_number(cell, symbol_of(cell)->size);
}

static void kind(const struct cell *cell)
{
	uint32_t flags = symbol_of(cell)->flags;

	if (flags & SYMBOL_PER_CPU)
		give_text(cell, "percpu");
	else
		give_text(cell, flags & SYMBOL_CODE ? "code" : "data");
}

static void is_global(const struct cell *cell)
{
	give_number(cell, symbol_of(cell)->flags & SYMBOL_GLOBAL ? 1 : 0);
}

static void section(const struct cell *cell)
{
	const struct section *found =
		object_section(&cell->source->module->object, cell->source->number);

	give_text(cell, found ? found->name : NULL);
}

static void subprogram_id(const struct cell *cell)
{
	if (cell->source->id >= 0)
		give_number(cell, (uint64_t)cell->source->id);
}

static void build_id(const struct cell *cell)
{
	give_text(cell, bytes_hex(cell->question->arena, cell->source->module->object.build_id));
}

/* The names of the padding before functions cannot be looked up, and are of no use. */
static bool list_symbols(struct question *question, const struct source *source, item_vec *items)
{
	const struct aliases *aliases = store_aliases(source->module, source->number);

	for (uint32_t i = 0;
	     aliases && aliases->address == source->number && i < aliases->symbols.count; i++)
		if (!*symbol_prefix(aliases->symbols.at[i].flags))
			vec_push(question->arena, items, (struct item){ .index = i });
	return true;
}

const struct table *symbol_table(size_t number)
{
	/* clang-format off */
	static const struct table tables[] = {
		{ "symbols", list_symbols, SOURCE_ALIASES, {
			NAME("name", name), MODULE, NUMBER("address", address), NUMBER("size", size),
			TEXT("kind", kind), NUMBER("is_global", is_global), TEXT("section", section),
			{ "subprogram_id", "INTEGER", subprogram_id, BY_ID } } },
		{ "modules", list_itself, SOURCE_MODULE, { MODULE, TEXT("build_id", build_id) } },
	};
	/* clang-format on */

	return number < COUNT_OF(tables) ? &tables[number] : NULL;
}

#include "query/sql/tables.h"

void give_text(const struct cell *cell, const char *text)
{
	if (text && *text)
		sqlite3_result_text(cell->result, text, -1, SQLITE_TRANSIENT);
}

void give_number(const struct cell *cell, uint64_t number)
{
	sqlite3_result_int64(cell->result, (sqlite3_int64)number);
}

void give_line(const struct cell *cell, uint32_t line)
{
	if (line)
		give_number(cell, line);
}

void give_address(const struct cell *cell, uint64_t address)
{
	give_number(cell, cell->source->module->object.base + address);
}

void give_module(const struct cell *cell)
{
	give_text(cell, cell->source->module->object.name);
}

bool list_itself(struct question *question, const struct source *source, item_vec *items)
{
	(void)source;
	vec_make(question->arena, items, 1);
	return true;
}

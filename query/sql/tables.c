#include "query/sql/tables.h"

const struct table *table_numbered(size_t number)
{
	const struct table *(*const families[])(size_t) = { code_table, type_table, symbol_table };

	for (size_t i = 0; i < COUNT_OF(families); i++)
		for (size_t own = 0; families[i](own); own++)
			if (!number--)
				return families[i](own);
	return NULL;
}

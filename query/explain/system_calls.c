#include "query/explain/system_calls.h"

#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

static const char *const entries[] = { "__x64_sys_*", "__ia32_*sys_*", "__arm64_*sys_*" };

const char *system_call_of(const struct position *function)
{
	const char *symbol = function->symbol;

	if (ANY_GLOB_MATCHES(entries, symbol))
		return strstr(symbol, "sys_") + strlen("sys_");
	if (!starts_with(symbol, "__do_sys_") || !function->owner)
		return NULL;

	/* The entry of a call without parameters is another name for its body. */
	const struct aliases *aliases = store_aliases(function->owner, function->address);

	for (uint32_t i = 0; aliases && i < aliases->symbols.count; i++)
		if (ANY_GLOB_MATCHES(entries, aliases->symbols.at[i].name))
			return symbol + strlen("__do_sys_");
	return NULL;
}

bool is_of_system_call_macro(const char *function)
{
	static const char *const inner[] = { "__se_*sys_*", "__do_*sys_*" };

	return ANY_GLOB_MATCHES(entries, function) || ANY_GLOB_MATCHES(inner, function);
}

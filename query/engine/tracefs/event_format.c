#include "query/engine/tracefs/event_format.h"

#include "schema/base/text.h"

/* The rest of the text from a field's name on, or NULL. */
static const char *find_field(const char *format, const char *field)
{
	size_t length = strlen(field);

	for (const char *at = format; (at = strstr(at, field)); at++)
		if (at > format && at[-1] == ' ' && (at[length] == ';' || at[length] == '['))
			return at;
	return NULL;
}

uint16_t event_format_id(const char *format)
{
	uint64_t id = number_after(format, "\nID: ");

	return id <= UINT16_MAX ? (uint16_t)id : 0;
}

bool event_format_offset(const char *format, const char *field, uint32_t *offset)
{
	const char *found = find_field(format, field);

	*offset = (uint16_t)number_after(found, "offset:");
	return found;
}

uint32_t event_format_word(const char *header_page)
{
	uint64_t size = number_after(find_field(header_page, "commit"), "size:");

	return size == 4 || size == 8 ? (uint32_t)size : 0;
}

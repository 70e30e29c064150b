/* The records that only an export reads. */
#include "query/store/internal.h"

DECODER(paths)
DECODER(type_details)
DECODER(function_details)
DECODER(object_detail)
DECODER(unwind_page)

const struct object_detail *store_object_detail(const struct module *module)
{
	uint64_t key = key_make(STREAM_OBJECT_DETAILS, ref_make(module->number, 0));
	const struct object_detail *detail =
		store_get_optional(module->store, key, decode_object_detail, sizeof(*detail));

	if (!detail || detail->sections.count == module->object.sections.count)
		return detail;
	store_damaged_record(module->store, key);
	return NULL;
}

const struct type_detail *store_type_detail(struct store *store, uint64_t type)
{
	static const struct type_detail none = { 0 };
	uint64_t position = (type - 1) % DETAILS_PER_PAGE;
	const type_detail_vec *page =
		type ? store_get_optional(store, key_make(STREAM_TYPE_DETAILS, type - position),
					  decode_type_details, sizeof(*page))
		     : NULL;

	return page && position < page->count ? &page->at[position] : &none;
}

const struct function_detail *store_function_detail(struct store *store, uint64_t function)
{
	static const struct function_detail none = { 0 };
	uint64_t position = (function - 1) % DETAILS_PER_PAGE;
	const function_detail_vec *page =
		function
			? store_get_optional(store,
					     key_make(STREAM_FUNCTION_DETAILS, function - position),
					     decode_function_details, sizeof(*page))
			: NULL;

	return page && position < page->count ? &page->at[position] : &none;
}

const char *store_place_path(struct store *store, struct type_place place)
{
	const string_vec *paths = store_get_optional(
		store, key_make(STREAM_TYPE_DETAILS, DETAIL_PATHS), decode_paths, sizeof(*paths));

	return paths && place.path && place.path <= paths->count ? paths->at[place.path - 1] : NULL;
}

const struct unwind_page *store_unwind_page(const struct module *module, uint64_t number)
{
	return store_get_optional(module->store,
				  key_make(STREAM_UNWIND, ref_make(module->number, number)),
				  decode_unwind_page, sizeof(struct unwind_page));
}

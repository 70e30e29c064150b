#include "query/library/values.h"

static void export_source(struct arena *arena, const struct fetch_source *source,
			  struct probedex_value *value)
{
	const struct fetch_source *base = source;

	for (; base->kind == SOURCE_MEMORY; base = base->from)
		value->offset_count++;
	value->offset_count += base->kind == SOURCE_SYMBOL;

	int64_t *offsets = arena_alloc(arena, value->offset_count * sizeof(*offsets));

	for (size_t i = value->offset_count; i--; source = source->from) {
		offsets[i] = source->number;
		value->user_reads = value->user_reads << 1 | source->user;
	}
	value->offsets = offsets;
	value->base = base->kind == SOURCE_REGISTER ? PROBEDEX_BASE_REGISTER
		      : base->kind == SOURCE_NUMBER ? PROBEDEX_BASE_CONSTANT
		      : base->kind == SOURCE_SYMBOL ? PROBEDEX_BASE_SYMBOL
						    : PROBEDEX_BASE_OTHER;
	if (base->kind == SOURCE_NUMBER)
		value->constant = (uint64_t)base->number;
	else if (value->base != PROBEDEX_BASE_OTHER)
		value->base_name = base->name;
}

struct probedex_value *export_value(struct question *question, const char *name, const char *type,
				    const struct resolved *resolved)
{
	struct arena *arena = question->arena;
	struct probedex_value *value = arena_alloc(arena, sizeof(*value));

	*value =
		(struct probedex_value){ .name = name, .type = type, .fetch = "", .base_name = "" };
	if (!resolved || resolved->why_not) {
		value->why_not = resolved ? resolved->why_not : "this site has no such value";
		return value;
	}

	struct format format = resolved->fetch.format;
	const char *source = source_text(arena, resolved->fetch.source),
		   *suffix = format_text(arena, format);
	uint32_t bits = format_is_string(format) && !format.count ? 8
			: format.bits				  ? format.bits
								  : 8 * question->indexes->word;

	export_source(arena, resolved->fetch.source, value);
	value->fetch = *suffix ? arena_join(arena, arena_join(arena, source, ":"), suffix) : source;
	value->count = format.count;
	value->is_string = format_is_string(format);
	if (format.kind == FORMAT_USTRING && !format.count && value->offset_count)
		value->user_reads |= 1U << (value->offset_count - 1) % 32;
	value->bytes = bits / 8;
	value->bits = format.kind == FORMAT_BITFIELD ? format.width : bits;
	value->shift = format.kind == FORMAT_BITFIELD ? format.shift : 0;

	struct shape shape = type_shape(question, resolved->formatted->value.typed);

	value->is_signed = format.kind == FORMAT_SIGNED ||
			   (format.kind == FORMAT_BITFIELD && shape_is_signed(&shape));
	return value;
}

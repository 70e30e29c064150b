/* A fetch argument as the library gives it. */
#include "query/library/handle.h"

static void export_base(const struct fetch_source *base, struct probedex_value *value)
{
	static const enum probedex_base bases[] = {
		[SOURCE_REGISTER] = PROBEDEX_BASE_REGISTER,
		[SOURCE_SPECIAL] = PROBEDEX_BASE_SPECIAL,
		[SOURCE_NUMBER] = PROBEDEX_BASE_CONSTANT,
		[SOURCE_TEXT] = PROBEDEX_BASE_OTHER,
		[SOURCE_SYMBOL] = PROBEDEX_BASE_SYMBOL,
		[SOURCE_THIS_CPU] = PROBEDEX_BASE_OTHER,
	};

	/* @ADDRESS is a symbol without a name. */
	value->base = base->kind == SOURCE_SYMBOL && !base->name ? PROBEDEX_BASE_CONSTANT
								 : bases[base->kind];
	if (value->base == PROBEDEX_BASE_CONSTANT)
		value->constant = (uint64_t)base->number;
	else if (value->base != PROBEDEX_BASE_OTHER)
		value->base_name = base->name;
}

static void export_source(struct arena *arena, const struct fetch_source *source,
			  struct probedex_value *value)
{
	const struct fetch_source *base = source;

	for (; base->kind == SOURCE_MEMORY; base = base->from)
		value->offset_count++;
	if (base->kind == SOURCE_SYMBOL)
		value->offset_count++;

	int64_t *offsets = arena_alloc(arena, value->offset_count * sizeof(*offsets));

	for (size_t i = value->offset_count; i--; source = source->from) {
		offsets[i] = source->kind == SOURCE_MEMORY || source->name ? source->number : 0;
		value->user_reads = value->user_reads << 1 | source->user;
	}
	value->offsets = offsets;
	export_base(base, value);
}

static void export_format(struct fetch fetch, uint32_t word, struct probedex_value *value)
{
	struct format format = fetch.format;

	value->count = format.count;
	value->is_string = format_is_string(format) || source_is_text(fetch.source);
	value->is_signed = format.kind == FORMAT_SIGNED;
	value->bytes = format.bits ? format.bits / 8U : word;
	if (value->is_string && !format.count)
		value->bytes = 1;
	value->bits = format.kind == FORMAT_BITFIELD ? format.width : 8 * value->bytes;
	value->shift = format.kind == FORMAT_BITFIELD ? format.shift : 0;
	if (format.kind == FORMAT_USTRING)
		value->user_reads |=
			1U << (format.count ? value->offset_count : value->offset_count - 1) % 32;
}

struct probedex_value *export_value(struct question *question, const char *name, const char *type,
				    const struct resolved *resolved)
{
	struct arena *arena = question->arena;
	struct probedex_value *value = arena_alloc(arena, sizeof(*value));

	*value =
		(struct probedex_value){ .name = name, .type = type, .fetch = "", .base_name = "" };
	if (!resolved)
		return value;

	struct fetch fetch = resolved->fetch;
	const char *source = source_text(arena, fetch.source),
		   *suffix = format_text(arena, fetch.format);

	value->fetch = suffix ? arena_join(arena, arena_join(arena, source, ":"), suffix) : source;
	export_source(arena, fetch.source, value);
	export_format(fetch, question->indexes->word, value);

	/* The kernel's bitfields have no sign, but the member may. */
	if (fetch.format.kind == FORMAT_BITFIELD && resolved->formatted &&
	    resolved->formatted->value.typed.store) {
		struct shape shape = type_shape(question, resolved->formatted->value.typed);

		value->is_signed = shape_is_signed(&shape);
	}
	return value;
}

#include "query/output/values.h"

#include <inttypes.h>

#include "query/term/errnos.h"

void print_escaped(FILE *out, struct bytes text, char quote)
{
	static const char specials[] = "\n\r\t\\", letters[] = "nrt\\";

	if (quote)
		putc_unlocked(quote, out);
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.at[i];
		const char *special = c ? strchr(specials, c) : NULL;

		if (special || (c && c == (uint8_t)quote))
			fprintf(out, "\\%c", special ? letters[special - specials] : quote);
		else if (c < ' ' || c > '~' || (c == ' ' && !quote))
			fprintf(out, "\\x%02x", c);
		else
			putc_unlocked(c, out);
	}
	if (quote)
		putc_unlocked(quote, out);
}

void print_name(FILE *out, const char *name)
{
	print_escaped(out, bytes_of(name), 0);
}

const char *duration_text(uint64_t nanoseconds, char text[DURATION_TEXT_SIZE])
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double time = (double)nanoseconds;
	size_t unit = 0;

	for (; time >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		time /= 1000;

	int decimals = time >= 9.995 ? 1 : 2;

	if (!unit || time >= 99.95)
		decimals = 0;
	snprintf(text, DURATION_TEXT_SIZE, "%.*f%s", decimals, time, units[unit]);
	return text;
}

void print_items(FILE *out, const struct datum *owner, const char *separator)
{
	vec_each (item, &owner->items) {
		fputs_unlocked(item == owner->items.at ? "" : separator, out);
		if (owner->kind == DATUM_RECORD) {
			print_name(out, item->name);
			putc_unlocked('=', out);
		}
		print_datum(out, item);
	}
	if (owner->cut)
		fprintf(out, "%s...", owner->items.count ? separator : "");
}

void print_datum(FILE *out, const struct datum *datum)
{
	switch (datum->kind) {
	case DATUM_ABSENT:
		putc_unlocked('?', out);
		break;
	case DATUM_FAULT:
		fputs_unlocked("(fault)", out);
		break;
	case DATUM_SIGNED:
		fprintf(out, "%" PRId64, (int64_t)datum->number);
		break;
	case DATUM_UNSIGNED:
		fprintf(out, "%" PRIu64, datum->number);
		break;
	case DATUM_LARGE:
	case DATUM_HEX:
		fprintf(out, "0x%" PRIx64, datum->number);
		break;
	case DATUM_DURATION:
		fputs_unlocked(duration_text(datum->number, (char[DURATION_TEXT_SIZE]){ 0 }), out);
		break;
	case DATUM_BOOL:
		fputs_unlocked(datum->number ? "true" : "false", out);
		break;
	case DATUM_WORD:
		print_escaped(out, datum->text, 0);
		fputs_unlocked(datum->cut ? "..." : "", out);
		break;
	case DATUM_STRING:
	case DATUM_CHAR:
		fputs_unlocked(datum->lacks_start ? "..." : "", out);
		print_escaped(out, datum->text, datum->kind == DATUM_CHAR ? '\'' : '"');
		fputs_unlocked(datum->cut ? "..." : "", out);
		fputs_unlocked(datum->deleted ? "(deleted)" : "", out);
		break;
	case DATUM_LIST:
	case DATUM_RECORD:
		putc_unlocked(datum->kind == DATUM_LIST ? '[' : '{', out);
		print_items(out, datum, ", ");
		putc_unlocked(datum->kind == DATUM_LIST ? ']' : '}', out);
		break;
	case DATUM_SKIPPED:
		fputs_unlocked("{...}", out);
	}
}

/* The values that are incomplete, each by its path: a, a.b or a[2]. */
struct flaws {
	json_object *faults, *truncated, *deleted;
	struct arena *arena;
};

static json_object *datum_value(const struct datum *datum, const char *path,
				const struct flaws *flaws)
{
	json_object *value;

	if (datum->kind == DATUM_FAULT)
		json_object_array_add(flaws->faults, json_text(path));
	if (datum->cut || datum->lacks_start || datum->kind == DATUM_SKIPPED)
		json_object_array_add(flaws->truncated, json_text(path));
	if (datum->deleted)
		json_object_array_add(flaws->deleted, json_text(path));
	switch (datum->kind) {
	case DATUM_SIGNED:
		return json_object_new_int64((int64_t)datum->number);
	case DATUM_UNSIGNED:
	case DATUM_LARGE:
	case DATUM_DURATION:
		return json_object_new_uint64(datum->number);
	case DATUM_HEX:
		return json_text(arena_printf(flaws->arena, "0x%" PRIx64, datum->number));
	case DATUM_BOOL:
		return json_object_new_boolean(datum->number != 0);
	case DATUM_WORD:
	case DATUM_STRING:
	case DATUM_CHAR:
		return json_string(datum->text);
	case DATUM_LIST:
		value = json_object_new_array();
		vec_each (item, &datum->items)
			json_object_array_add(
				value, datum_value(item,
						   arena_printf(flaws->arena, "%s[%td]", path,
								item - datum->items.at),
						   flaws));
		return value;
	case DATUM_RECORD:
		value = json_object_new_object();
		vec_each (item, &datum->items)
			json_put(value, item->name,
				 datum_value(item,
					     *path ? arena_printf(flaws->arena, "%s.%s", path,
								  item->name)
						   : item->name,
					     flaws));
		return value;
	default:
		return NULL;
	}
}

void json_put_datum(json_object *object, const char *key, const struct datum *datum,
		    struct arena *arena)
{
	struct flaws flaws = { json_object_new_array(), json_object_new_array(),
			       json_object_new_array(), arena };

	json_put(object, key, datum_value(datum, datum->name ? datum->name : "", &flaws));
	json_put(object, "faults", flaws.faults);
	json_put(object, "truncated", flaws.truncated);
	if (json_object_array_length(flaws.deleted))
		json_put(object, "deleted", flaws.deleted);
	else
		json_object_put(flaws.deleted);
}

struct datum datum_as_error(const struct datum *datum, struct arena *arena)
{
	const char *name = datum->kind == DATUM_SIGNED ? errno_name(-datum->number) : NULL;

	if (!name || !datum->name || !name_is_of_error(datum->name))
		return *datum;
	return (struct datum){ .kind = DATUM_WORD,
			       .name = datum->name,
			       .text = bytes_of(arena_join(arena, "-", name)) };
}

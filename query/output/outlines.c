#include "query/output/outlines.h"

#include <inttypes.h>

#include "query/output/json.h"
#include "schema/base/text.h"

/* Comments line up after the longest line, unless that would put them further right than this. */
enum { INDENT = 4, LAST_COLUMN = 60 };

struct page_row {
	const char *code, *comment; /* the comment may be NULL */
};

struct page {
	struct arena *arena;
	VEC(struct page_row) rows;
};

static void add_body(struct page *page, unsigned depth, const struct outline *outline);

static void add_row(struct page *page, unsigned depth, const char *code, const char *comment)
{
	vec_push(page->arena, &page->rows,
		 (struct page_row){
			 arena_printf(page->arena, "%*s%s", (int)depth * INDENT, "", code),
			 comment });
}

static const char *amount(struct arena *arena, uint64_t count, const char *unit)
{
	return arena_printf(arena, "%" PRIu64 " %s%s", count, unit, plural(count));
}

static void add_gap(struct page *page, unsigned depth, const char *what, uint64_t bits)
{
	if (bits)
		add_row(page, depth,
			arena_printf(page->arena, "/* %s of %s%s%s */", what,
				     bits / 8 ? amount(page->arena, bits / 8, "byte") : "",
				     bits / 8 && bits % 8 ? " and " : "",
				     bits % 8 ? amount(page->arena, bits % 8, "bit") : ""),
			NULL);
}

static const char *place_text(struct arena *arena, const struct outline_member *member)
{
	uint64_t byte = member->bit_offset / 8, bit = member->bit_offset % 8;

	if (member->bit_size)
		return arena_printf(arena, "%6" PRIu64 ":%" PRIu64 " %7s", byte, bit,
				    amount(arena, member->bit_size, "bit"));
	if (member->declared.size == SIZE_UNKNOWN)
		return arena_printf(arena, "%6" PRIu64 " %9s", byte, "?");
	return arena_printf(arena, "%6" PRIu64 " %9" PRIu64, byte, member->declared.size);
}

static void add_declaration(struct page *page, unsigned depth, const struct declared *declared,
			    const char *suffix, const char *comment)
{
	const char *start = declared->specifier;

	if (declared->body) {
		add_row(page, depth, arena_join(page->arena, start, " {"), NULL);
		add_body(page, depth + 1, declared->body);
		start = "}";
	}
	add_row(page, depth,
		arena_printf(page->arena, "%s%s%s%s;", start, *declared->declarator ? " " : "",
			     declared->declarator, suffix),
		comment);
}

static void add_body(struct page *page, unsigned depth, const struct outline *outline)
{
	struct arena *arena = page->arena;

	if (outline->kind == TYPE_ENUM)
		vec_each (each, &outline->type->members)
			add_row(page, depth,
				encoding_is_signed(outline->type->encoding)
					? arena_printf(arena, "%s = %" PRId64 ",", each->name,
						       each->value)
					: arena_printf(arena, "%s = %" PRIu64 ",", each->name,
						       (uint64_t)each->value),
				NULL);
	vec_each (member, &outline->members) {
		add_gap(page, depth, "hole", member->hole_bits);
		add_declaration(page, depth, &member->declared,
				member->bit_size ? arena_printf(arena, ":%u", member->bit_size)
						 : "",
				place_text(arena, member));
	}
	add_gap(page, depth, "padding", outline->padding_bits);
}

static void add_users(struct page *page, const struct found_type *found, uint32_t most)
{
	string_vec users = { 0 };

	vec_each (user, &found->users)
		vec_push(page->arena, &users,
			 is_vmlinux(user->module) ? user->file
						  : arena_printf(page->arena, "%s [%s]", user->file,
								 user->module->object.name));
	if (users.count)
		add_row(page, 0,
			arena_printf(page->arena, "/* in %s */",
				     strings_join(page->arena, &users, ", ", most)),
			NULL);
}

static void print_page(FILE *out, const struct page *page)
{
	size_t column = 0;

	vec_each (row, &page->rows)
		if (row->comment && strlen(row->code) > column && strlen(row->code) <= LAST_COLUMN)
			column = strlen(row->code);
	vec_each (row, &page->rows)
		if (row->comment)
			print_line(out, "%-*s  /* %s */", (int)column, row->code, row->comment);
		else
			print_line(out, "%s", row->code);
}

void print_type(FILE *out, struct arena *arena, const struct found_type *found, uint32_t most_users)
{
	const struct outline *outline = found->outline;
	const char *size =
		outline->size == SIZE_UNKNOWN ? NULL : amount(arena, outline->size, "byte");
	struct page page = { .arena = arena };

	add_users(&page, found, most_users);
	if (outline->kind == TYPE_TYPEDEF) {
		struct declared target = outline->target;
		uint32_t first = page.rows.count;

		target.specifier = arena_join(arena, "typedef ", target.specifier);
		add_declaration(&page, 0, &target, "", size);
		if (target.body && target.body->members.count)
			page.rows.at[first].comment = "offset      size";
	} else {
		add_row(&page, 0,
			arena_printf(arena, "%s %s {", type_keyword(outline->kind), outline->name),
			outline->members.count ? "offset      size" : NULL);
		add_body(&page, 1, outline);
		add_row(&page, 0, "};", size);
	}
	print_page(out, &page);
}

static void put_size(json_object *object, uint64_t size)
{
	json_put(object, "size", size == SIZE_UNKNOWN ? NULL : json_object_new_uint64(size));
}

static void put_body(json_object *object, const struct outline *outline);

static void put_declared(json_object *object, const struct declared *declared)
{
	json_object *body = declared->body ? json_object_new_object() : NULL;

	json_put_text(object, "name", declared->name);
	json_put_text(object, "type", declared->type);
	put_size(object, declared->size);
	if (body)
		put_body(body, declared->body);
	json_put(object, "body", body);
}

static void put_enumerators(json_object *array, const struct type *type)
{
	vec_each (enumerator, &type->members) {
		json_object *each = json_append(array);

		json_put_text(each, "name", enumerator->name);
		json_put(each, "value",
			 encoding_is_signed(type->encoding)
				 ? json_object_new_int64(enumerator->value)
				 : json_object_new_uint64((uint64_t)enumerator->value));
	}
}

static void put_members(json_object *array, const struct outline *outline)
{
	vec_each (member, &outline->members) {
		json_object *each = json_append(array);

		put_declared(each, &member->declared);
		json_put_number(each, "offset", member->bit_offset / 8);
		if (member->bit_size) {
			json_put_number(each, "bit", member->bit_offset % 8);
			json_put_number(each, "bits", member->bit_size);
		}
		json_put_number(each, "hole_bits", member->hole_bits);
	}
}

static void put_body(json_object *object, const struct outline *outline)
{
	if (outline->kind == TYPE_TYPEDEF) {
		json_put_text(object, "keyword", "typedef");
		put_declared(object, &outline->target);
		return;
	}
	json_put_text(object, "keyword", type_keyword(outline->kind));
	json_put_text(object, "name", outline->name);
	put_size(object, outline->size);
	if (outline->kind == TYPE_ENUM) {
		put_enumerators(json_put_array(object, "enumerators"), outline->type);
	} else {
		put_members(json_put_array(object, "members"), outline);
		json_put_number(object, "padding_bits", outline->padding_bits);
	}
}

void print_type_object(FILE *out, const struct found_type *found)
{
	json_object *object = json_begin("type");

	put_body(object, found->outline);

	json_object *users = json_put_array(object, "users");

	vec_each (user, &found->users) {
		json_object *each = json_append(users);

		json_put_text(each, "file", user->file);
		json_put_text(each, "module", user->module->object.name);
	}
	json_print(out, object);
}

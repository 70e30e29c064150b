/*
 * The index gives a type from the outside in: a pointer, to an array, of int. C writes it around
 * the name in that same order, `*p`, then `(*p)[3]`, and puts what is left in front. So one walk
 * builds the declarator, and ends at the specifier.
 */
#include "query/types/outline.h"

#include <inttypes.h>

#include "schema/base/text.h"

/* Types share their parts, so a small index could stand for more text than there is memory. */
enum { MOST_BYTES = 32 << 20, MOST_DEPTH = 64 };

struct outliner {
	struct question *question;
	uint64_t bytes;
	unsigned depth;
};

/* What goes on either side of the name so far. */
struct declarator {
	const char *before, *after;
	uint32_t qualifiers; /* a bit for each kind, not yet written */
	bool indirect;	     /* past a pointer or function */
};

/* Where a declaration stands. */
struct place {
	uint64_t bit_offset;
	bool needs_length; /* C has no [] here, so an array without elements is [0] */
	bool is_parameter;
};

static const struct outline *outline_body(struct outliner *outliner, struct typed typed,
					  const char *name, uint64_t bit_offset);
static struct declared declare(struct outliner *outliner, struct typed typed, const char *name,
			       struct place place);

static bool has_room(const struct outliner *outliner)
{
	return outliner->bytes < MOST_BYTES;
}

static const char *join(struct outliner *outliner, const char *a, const char *b, const char *c)
{
	outliner->bytes += strlen(a) + strlen(b) + strlen(c) + sizeof(struct declared);
	return has_room(outliner) ? arena_printf(outliner->question->arena, "%s%s%s", a, b, c) : "";
}

/* Joins two words with a blank, unless one is empty. */
static const char *join_words(struct outliner *outliner, const char *a, const char *b)
{
	return join(outliner, a, *a && *b ? " " : "", b);
}

static const char *take_qualifiers(struct outliner *outliner, struct declarator *declarator)
{
	static const char *const words[] = { "const", "volatile", "restrict", "_Atomic" };
	const char *text = "";

	for (unsigned i = 0; i < COUNT_OF(words); i++)
		if (declarator->qualifiers & 1U << (TYPE_CONST + i))
			text = join_words(outliner, text, words[i]);
	declarator->qualifiers = 0;
	return text;
}

static void add_pointer(struct outliner *outliner, struct declarator *declarator)
{
	const char *qualifiers = take_qualifiers(outliner, declarator);

	declarator->before = join(outliner, join(outliner, "*", qualifiers, ""),
				  *qualifiers ? " " : "", declarator->before);
	declarator->indirect = true;
}

/* Brackets and parameters bind more tightly than a star. */
static void add_suffix(struct outliner *outliner, struct declarator *declarator, const char *suffix,
		       bool after_pointer)
{
	declarator->before = join(outliner, after_pointer ? "(" : "", declarator->before, "");
	declarator->after = join(outliner, declarator->after, after_pointer ? ")" : "", suffix);
}

static const char *parameters(struct outliner *outliner, struct typed function)
{
	const char *list = "";

	vec_each (parameter, &store_type(function.store, function.type)->members) {
		struct subobject own =
			type_subobject(&(struct shape){ .target = function }, parameter);

		if (has_room(outliner))
			list = join(outliner, list, *list ? ", " : "",
				    declare(outliner, own.typed, "",
					    (struct place){ .is_parameter = true })
					    .type);
	}
	return join(outliner, "(", *list ? list : "void", ")");
}

/* Gives the type that is left for the specifier. */
static struct typed walk_declarator(struct outliner *outliner, struct typed typed,
				    struct declarator *declarator, bool needs_length)
{
	for (bool after_pointer = false; has_room(outliner); typed = type_target(typed)) {
		const struct type *type = store_type(typed.store, typed.type);

		if (kind_is_qualifier(type->kind)) {
			declarator->qualifiers |= 1U << type->kind;
			outliner->bytes++;
			continue;
		}
		if (type->kind == TYPE_POINTER) {
			add_pointer(outliner, declarator);
		} else if (type->kind == TYPE_ARRAY) {
			add_suffix(outliner, declarator,
				   type->size || needs_length
					   ? arena_printf(outliner->question->arena,
							  "[%" PRIu64 "]", type->size)
					   : "[]",
				   after_pointer);
		} else if (type->kind == TYPE_FUNCTION) {
			add_suffix(outliner, declarator, parameters(outliner, typed),
				   after_pointer);

			/* On a function, qualifiers stand for attributes, such as noreturn. */
			declarator->qualifiers = 0;
		} else {
			break;
		}
		after_pointer = type->kind == TYPE_POINTER;
		needs_length = type->kind == TYPE_ARRAY;
	}
	return typed;
}

static uint64_t size_of(struct question *question, struct typed typed)
{
	struct shape shape = type_shape(question, typed), element = shape;

	for (unsigned depth = 0; element.kind == TYPE_ARRAY && depth < MOST_DEPTH; depth++)
		element = type_shape(question, element.target);
	return element.kind == TYPE_TAG || element.kind == TYPE_VOID ||
			       element.kind == TYPE_FUNCTION
		       ? SIZE_UNKNOWN
		       : shape.size;
}

static struct declared declare(struct outliner *outliner, struct typed typed, const char *name,
			       struct place place)
{
	struct declared declared = { .name = name, .size = size_of(outliner->question, typed) };
	struct declarator around = { .before = "", .after = "" };

	if (++outliner->depth > MOST_DEPTH)
		outliner->bytes = MOST_BYTES;
	typed = walk_declarator(outliner, typed, &around, place.needs_length);

	const struct type *type = store_type(typed.store, typed.type);
	bool has_body = kind_takes_tag(type->kind);
	const char *base = type->kind == TYPE_VOID ? "void" : type->name;

	if (has_body)
		base = type_keyword(type->kind);
	else if (type->kind == TYPE_TAG)
		base = join(outliner, type_keyword(type->encoding), " ", type->name);

	/* A qualifier's blank is wanted only before a word or a star. */
	const char *bare = ends_with(around.before, " ")
				   ? arena_strndup(outliner->question->arena, around.before,
						   strlen(around.before) - 1)
				   : around.before;

	declared.specifier = join_words(outliner, take_qualifiers(outliner, &around), base);
	declared.declarator = join(outliner, around.before, name, around.after);
	declared.type =
		join(outliner, join(outliner, declared.specifier, has_body ? " {...}" : "", ""),
		     *bare ? " " : "", join(outliner, bare, around.after, ""));
	if (has_body && !place.is_parameter)
		declared.body =
			outline_body(outliner, typed, "", around.indirect ? 0 : place.bit_offset);
	outliner->depth--;
	return declared;
}

static void add_members(struct outliner *outliner, struct outline *outline, struct typed typed,
			uint64_t start)
{
	const struct type *type = outline->type;
	uint64_t end = 0; /* of the bits in use so far */

	vec_each (member, &type->members) {
		struct subobject own = type_subobject(&(struct shape){ .target = typed }, member);
		bool may_be_flexible = type->kind == TYPE_STRUCT && member != type->members.at &&
				       member == vec_last(&type->members);
		struct place place = { start + own.bit_offset, .needs_length = !may_be_flexible };

		if (!has_room(outliner))
			return;

		struct declared declared = declare(outliner, own.typed, member->name, place);
		uint64_t hole = own.bit_offset > end ? own.bit_offset - end : 0;
		uint64_t own_end =
			own.bit_offset + (own.bit_size ? own.bit_size : 8 * declared.size);

		if (!own.bit_size && declared.size == SIZE_UNKNOWN)
			own_end = SIZE_UNKNOWN;

		vec_push(outliner->question->arena, &outline->members,
			 (struct outline_member){ declared, place.bit_offset, own.bit_size, hole });
		if (own_end > end || type->kind == TYPE_STRUCT)
			end = own_end;
	}
	outline->padding_bits = 8 * type->size > end ? 8 * type->size - end : 0;
}

static const struct outline *outline_body(struct outliner *outliner, struct typed typed,
					  const char *name, uint64_t bit_offset)
{
	const struct type *type = store_type(typed.store, typed.type);
	struct outline *outline = arena_new(outliner->question->arena, struct outline);

	*outline = (struct outline){ type->kind, name, type->size, .type = type };
	if (type->kind == TYPE_TYPEDEF) {
		outline->target = declare(outliner, type_target(typed), name, (struct place){ 0 });
		outline->size = outline->target.size;
	} else if (type->kind == TYPE_ENUM) {
		vec_each (enumerator, &type->members)
			outliner->bytes += strlen(enumerator->name) + sizeof(*enumerator);
	} else {
		add_members(outliner, outline, typed, bit_offset);
	}
	return outline;
}

const struct outline *outline_of(struct question *question, struct typed typed, const char *name)
{
	struct outliner outliner = { .question = question };
	const struct outline *outline = outline_body(&outliner, typed, name, 0);

	if (has_room(&outliner))
		return outline;
	error_set(question->error, ERROR_LIMIT, "%s is too large or too deeply nested to print",
		  name);
	return NULL;
}

static bool declared_alike(const struct declared *a, const struct declared *b)
{
	return text_is(a->name, b->name) && text_is(a->type, b->type) && a->size == b->size &&
	       outlines_alike(a->body, b->body);
}

static bool members_alike(const struct outline *a, const struct outline *b, uint32_t i)
{
	const struct member *first = &a->type->members.at[i], *second = &b->type->members.at[i];

	return text_is(first->name, second->name) && first->value == second->value &&
	       first->bit_size == second->bit_size &&
	       (a->kind == TYPE_ENUM ||
		declared_alike(&a->members.at[i].declared, &b->members.at[i].declared));
}

bool outlines_alike(const struct outline *a, const struct outline *b)
{
	if (!a || !b)
		return a == b;
	if (a->kind != b->kind || !text_is(a->name, b->name) || a->size != b->size ||
	    a->type->members.count != b->type->members.count)
		return false;
	if (a->kind == TYPE_TYPEDEF)
		return declared_alike(&a->target, &b->target);
	for (uint32_t i = 0; i < a->type->members.count; i++)
		if (!members_alike(a, b, i))
			return false;
	return true;
}

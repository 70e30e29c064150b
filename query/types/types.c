#include "query/types/types.h"

#include <fnmatch.h>

#include "query/store/suggest.h"
#include "query/store/type_homes.h"
#include "query/syntax/tokens.h"
#include "schema/base/text.h"

/* A search of a struct stops after this many members, whatever the index says. */
enum { MAX_MEMBERS_SEARCHED = 20000, MAX_TYPE_DEPTH = 64 };

static const struct type *record_of(struct typed typed)
{
	return typed.builtin ? typed.builtin : store_type(typed.store, typed.type);
}

/* A type refers only to earlier ones, so following references always ends. */
static struct typed earlier(struct typed from, uint32_t type)
{
	from.type = type < from.type ? type : 0;
	return from;
}

struct typed type_target(struct typed typed)
{
	return earlier(typed, record_of(typed)->target);
}

static bool has_unit_between(const struct tag_definition *definition, uint64_t first, uint64_t last)
{
	uint32_t rank = u64s_rank(&definition->units, first);

	return rank < definition->units.count && definition->units.at[rank] <= last;
}

/*
 * In a unit, a tag means that unit's own definition. If the unit has none, the tag means the only
 * definition in the unit's object or vmlinux, or else the only one anywhere.
 */
static const struct tag_definition *definition_for(const struct type *tag, struct typed asker)
{
	enum { OWN, LINKED, ANY, CIRCLES };
	uint64_t object = ref_make(ref_object(asker.unit), 0);
	bool has_vmlinux = is_vmlinux(store_module(asker.store, 0));

	for (int circle = OWN; circle < CIRCLES; circle++) {
		const struct tag_definition *found = NULL;
		unsigned count = 0;

		vec_each (definition, &tag->definitions) {
			bool linked = has_unit_between(definition, object, object + MAX_ADDRESS) ||
				      (has_vmlinux && has_unit_between(definition, 0, MAX_ADDRESS));

			if (circle == OWN ? has_unit_between(definition, asker.unit, asker.unit)
					  : circle == ANY || linked) {
				found = definition;
				count++;
			}
		}
		if (count)
			return count == 1 ? found : NULL;
	}
	return NULL;
}

/* The asking unit is none of that index's, so none of its modules is preferred. */
static struct typed typed_at_home(struct type_home home)
{
	return (struct typed){ .store = home.store,
			       .type = home.type,
			       .unit = ref_make(MAX_OBJECTS - 1, MAX_ADDRESS) };
}

/* Moves a tag that its own index only declares to the index that defines it, if there is one. */
static bool borrow_tag(struct question *question, const struct type **tag, struct typed *typed)
{
	struct type_home home = { typed->store, typed->type };

	if ((*tag)->definitions.count || question->indexes->stores.count < 2 ||
	    !type_home_may_borrow(question, home))
		return true;
	if (!type_home_elsewhere(question, typed->store,
				 (struct type_wanted){ (*tag)->name, (*tag)->encoding }, &home))
		return false;
	if (home.store) {
		*typed = typed_at_home(home);
		*tag = record_of(*typed);
	}
	return true;
}

/* A borrowed definition's members are as a unit that has it sees them. */
static const char *follow_tag(struct question *question, const struct type *tag,
			      struct typed *typed)
{
	if (!borrow_tag(question, &tag, typed))
		return "has different definitions in the indexes of several modules";

	const struct tag_definition *definition = definition_for(tag, *typed);

	if (!definition && !tag->definitions.count)
		return "is not defined anywhere in this index";
	if (!definition)
		return arena_printf(
			question->arena,
			"has %u different definitions in this build, and this code does not say which it means",
			tag->definitions.count);
	if (definition->units.count && !has_unit_between(definition, typed->unit, typed->unit))
		typed->unit = definition->units.at[0];
	typed->type = definition->type;
	return NULL;
}

/* Leaves an array's size as its number of elements. */
static struct shape bare_shape(struct question *question, struct typed typed)
{
	if (typed.stars) {
		typed.stars--;
		return (struct shape){ .kind = TYPE_POINTER,
				       .target = typed,
				       .size = question->indexes->word };
	}

	const struct type *type = record_of(typed);

	for (; kind_is_alias(type->kind); type = record_of(typed))
		typed = earlier(typed, type->target);
	if (type->kind == TYPE_TAG) {
		const char *problem = follow_tag(question, type, &typed);
		const struct type *definition = problem ? NULL : record_of(typed);

		if (!definition || !kind_takes_tag(definition->kind))
			return (struct shape){ .kind = TYPE_TAG,
					       .type = type,
					       .problem = problem ? problem : "is damaged" };
		type = definition;
	}

	struct shape shape = { type->kind <= TYPE_OTHER ? type->kind : TYPE_OTHER, type, typed,
			       type->size, NULL };

	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		shape.target = earlier(typed, type->target);
	if (type->kind == TYPE_POINTER)
		shape.size = question->indexes->word;
	return shape;
}

struct shape type_shape(struct question *question, struct typed typed)
{
	struct shape shape = bare_shape(question, typed);

	for (struct shape element = shape; element.kind == TYPE_ARRAY;) {
		element = bare_shape(question, element.target);
		if (__builtin_mul_overflow(shape.size, element.size, &shape.size))
			shape.size = 0;
	}
	if (shape.size > UINT32_MAX)
		shape.size = 0;
	return shape;
}

bool type_is_called(struct typed typed, const char *pattern)
{
	for (const struct type *type; !typed.stars && (typed.type || typed.builtin);
	     typed = earlier(typed, type->target)) {
		type = record_of(typed);
		if (fnmatch(pattern, type->name, 0) == 0)
			return true;
		if (!kind_is_alias(type->kind))
			break;
	}
	return false;
}

bool type_is_swapped(struct question *question, struct typed typed)
{
	return type_is_called(typed, question->indexes->arch->big_endian ? "__le[136][624]"
									 : "__be[136][624]");
}

struct subobject type_subobject(const struct shape *owner, const struct member *member)
{
	return (struct subobject){ earlier(owner->target, member->type), (uint64_t)member->value,
				   member->bit_size };
}

/* perf probe shows enums in hexadecimal, whatever their sign. */
bool shape_is_signed(const struct shape *shape)
{
	return shape->kind == TYPE_BASE && encoding_is_signed(shape->type->encoding);
}

bool shape_has_sign(const struct shape *shape)
{
	return shape_is_signed(shape) ||
	       (shape->kind == TYPE_ENUM && shape->type->encoding == ENCODING_SIGNED);
}

const char *type_keyword(uint32_t kind)
{
	if (kind == TYPE_STRUCT)
		return "struct";
	return kind == TYPE_UNION ? "union" : "enum";
}

const char *type_spelling(struct question *question, struct typed typed)
{
	const char *suffix = "", *name = NULL;

	for (unsigned depth = 0; !name; depth++) {
		const struct type *type =
			depth < MAX_TYPE_DEPTH ? record_of(typed) : store_type(typed.store, 0);

		if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
			suffix = arena_join(question->arena,
					    type->kind == TYPE_POINTER ? "*" : "[]", suffix);
		else if (type->kind == TYPE_TAG)
			name = arena_join(
				question->arena,
				arena_join(question->arena, type_keyword(type->encoding), " "),
				type->name);
		else if (kind_takes_tag(type->kind))
			name = arena_printf(question->arena, "%s (anonymous)",
					    type_keyword(type->kind));
		else if (type->kind == TYPE_FUNCTION)
			name = "(function_type)";
		else if (type->kind == TYPE_VOID)
			name = "void";
		else if (*type->name || !kind_is_alias(type->kind))
			name = *type->name ? type->name : "(unknown_type)";
		typed = earlier(typed, type->target);
	}
	while (typed.stars--)
		suffix = arena_printf(question->arena, "%s*", suffix);
	return *suffix ? arena_join(question->arena, name, suffix) : name;
}

struct search {
	struct question *question;
	const char *name;
	struct suggestions *suggestions; /* if set, all nested members only become suggestions */
	unsigned members_left;
};

static bool search_members(struct search *search, const struct shape *owner, const char *path,
			   unsigned depth, struct subobject *field)
{
	if ((owner->kind != TYPE_STRUCT && owner->kind != TYPE_UNION) || depth == MAX_NESTING)
		return false;
	vec_each (member, &owner->type->members) {
		struct subobject own = type_subobject(owner, member);
		const char *inner_path = path;

		if (!search->members_left)
			return false;
		search->members_left--;
		if (search->suggestions && *member->name) {
			suggestions_consider(search->suggestions, path, member->name);
			inner_path =
				arena_printf(search->question->arena, "%s%s.", path, member->name);
		} else if (*member->name) {
			if (!text_is(member->name, search->name))
				continue;
			*field = own;
			return true;
		}

		struct shape inner = bare_shape(search->question, own.typed);

		if (search_members(search, &inner, inner_path, depth + 1, field)) {
			field->bit_offset += own.bit_offset;
			return true;
		}
	}
	return false;
}

bool type_member(struct question *question, struct typed owner, const char *name,
		 struct subobject *field)
{
	struct suggestions suggestions = { .arena = question->arena,
					   .wanted = name,
					   .takes_decorated = true };
	struct shape shape = bare_shape(question, owner);

	if (search_members(&(struct search){ question, name, NULL, MAX_MEMBERS_SEARCHED }, &shape,
			   "", 0, field))
		return true;
	if (shape.kind == TYPE_TAG)
		return fail(question->error,
			    shape.type->definitions.count ? ERROR_AMBIGUOUS : ERROR_NOT_FOUND,
			    "%s %s; give the offset yourself, as in +8(%%di)",
			    type_spelling(question, owner), shape.problem);

	/* What the source calls a member is often a macro for one further in. */
	search_members(&(struct search){ question, name, &suggestions, MAX_MEMBERS_SEARCHED },
		       &shape, "", 0, field);
	return fail(question->error, ERROR_NOT_FOUND, "%s has no member %s%s",
		    type_spelling(question, owner), name, suggestions_text(&suggestions, ""));
}

/*
 * The index does not say which language a type is of, but C's base types are spelled with its
 * keywords. Rust has base types u32 and bool, which are typedefs in C, and a char of four bytes.
 */
static bool is_of_c(const struct type *type)
{
	static const char *const keywords[] = { "int",	 "long",   "short", "signed",
						"float", "double", "_Bool", "unsigned" };

	if (type->kind != TYPE_BASE)
		return type->kind != TYPE_OTHER;
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (strstr(type->name, keywords[i]))
			return true;
	return text_is(type->name, "char") && type->size == 1;
}

/* Typedefs of one name count as one type if they agree. Those of C hide other languages'. */
static bool find_named(struct question *question, const struct type_name *cast, const char *name,
		       struct typed *typed, bool *ambiguous)
{
	u64_vec numbers = store_name(typed->store, name, question->arena).refs[NAMED_TYPE];
	struct typed found = *typed;
	bool in_c = false;

	vec_each (number, &numbers) {
		const struct type *type = store_type(typed->store, *number);

		if (!text_is(cast->keyword,
			     type->kind == TYPE_TAG ? type_keyword(type->encoding) : "") ||
		    (in_c && !is_of_c(type)))
			continue;
		if (!in_c && is_of_c(type)) {
			in_c = true;
			*ambiguous = false;
			typed->type = 0;
		}
		found.type = (uint32_t)*number;
		*ambiguous |= typed->type &&
			      bare_shape(question, found).type != bare_shape(question, *typed).type;
		*typed = found;
	}
	return typed->type;
}

struct typed type_integer(unsigned size, bool is_signed, unsigned word)
{
#define INTEGER(bytes, sign, spelling) \
	{ .kind = TYPE_BASE, .encoding = ENCODING_##sign, .size = (bytes), .name = (spelling) }
	static const struct type integers[][2] = {
		{ INTEGER(1, UNSIGNED_CHAR, "unsigned char"),
		  INTEGER(1, SIGNED_CHAR, "signed char") },
		{ INTEGER(2, UNSIGNED, "short unsigned int"), INTEGER(2, SIGNED, "short int") },
		{ INTEGER(4, UNSIGNED, "unsigned int"), INTEGER(4, SIGNED, "int") },
		{ INTEGER(8, UNSIGNED, "long unsigned int"), INTEGER(8, SIGNED, "long int") },
		{ INTEGER(8, UNSIGNED, "long long unsigned int"),
		  INTEGER(8, SIGNED, "long long int") },
	};
#undef INTEGER

	/* The last row is for a target whose long has only four bytes. */
	size_t row = size > word ? COUNT_OF(integers) - 1 : (size_t)__builtin_ctz(size);

	return (struct typed){ .builtin = &integers[row][is_signed] };
}

/* An integer type in any of C's spellings, which the build need not have used. */
static bool find_integer(struct question *question, const char *name, struct typed *typed)
{
	unsigned word = question->indexes->word, size = 4, longs = 0;
	const char *sign = NULL;

	for (char *rest = arena_strdup(question->arena, name), *each;
	     (each = strsep(&rest, " "));) {
		if (text_is(each, "long"))
			size = ++longs == 1 ? word : 8;
		else if (text_is(each, "short") || text_is(each, "char"))
			size = *each == 's' ? 2 : 1;
		else if (text_is(each, "signed") || text_is(each, "unsigned"))
			sign = each;
		else if (!text_is(each, "int"))
			return false;
	}

	/* Only the build knows whether a plain char has a sign. */
	if (size == 1 && !sign)
		return false;
	*typed = type_integer(size, !sign || *sign == 's', word);
	return true;
}

struct typed type_duration(void)
{
	static const struct type duration = {
		.kind = TYPE_BASE, .encoding = ENCODING_UNSIGNED, .size = 8, .name = "u64"
	};

	return (struct typed){ .builtin = &duration };
}

/* Leaves `typed` without a type if no other index has the name. */
static bool find_in_other_index(struct question *question, const struct type_name *cast,
				const struct module *module, struct typed *typed, bool *ambiguous)
{
	struct type_wanted wanted = { cast->name, TYPE_TYPEDEF };
	struct type_home home;

	for (enum type_kind kind = TYPE_STRUCT; kind <= TYPE_ENUM; kind++)
		if (text_is(cast->keyword, type_keyword(kind)))
			wanted.kind = kind;
	if (!type_home_elsewhere(question, module->store, wanted, &home))
		return false;
	if (home.store) {
		*typed = typed_at_home(home);
		typed->type = 0;
		find_named(question, cast, cast->name, typed, ambiguous);
	}
	return true;
}

bool type_named(struct question *question, const struct type_name *cast,
		const struct module *module, uint32_t unit, struct typed *typed)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	bool ambiguous = false;

	*typed = (struct typed){ .store = module->store, .unit = ref_make(module->number, unit) };

	bool found = text_is(cast->name, "void") ||
		     find_named(question, cast, cast->name, typed, &ambiguous) ||
		     find_named(question, cast, type_other_spelling(cast->name), typed, &ambiguous);

	if (!found && vmlinux && vmlinux->store != module->store) {
		*typed = (struct typed){ .store = vmlinux->store, .unit = MAX_ADDRESS };
		found = find_named(question, cast, cast->name, typed, &ambiguous);
	}
	found = found || (!*cast->keyword && find_integer(question, cast->name, typed));
	if (!found && !find_in_other_index(question, cast, module, typed, &ambiguous))
		return false;
	if (typed->type &&
	    !type_home_is_current(question, (struct type_home){ typed->store, typed->type }))
		return false;
	found = found || typed->type;
	typed->stars = cast->stars;
	if (ambiguous)
		return fail(
			question->error, ERROR_AMBIGUOUS,
			"%s names different types in this build; cast to the struct that it stands for",
			cast->name);
	return found ||
	       fail(question->error, ERROR_NOT_FOUND, "no type %s%s%s in this build%s",
		    cast->keyword, *cast->keyword ? " " : "", cast->name,
		    suggest_name(question, cast->name, 1U << NAMED_TYPE,
				 *cast->keyword ? "" : "; a struct needs the word struct"));
}

bool type_exists(struct question *question, const struct module *module, const char *name)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	struct type_name cast = { .keyword = "", .name = name };
	bool ambiguous = false;

	return find_named(question, &cast, name, &(struct typed){ .store = module->store },
			  &ambiguous) ||
	       (vmlinux && find_named(question, &cast, name,
				      &(struct typed){ .store = vmlinux->store }, &ambiguous));
}

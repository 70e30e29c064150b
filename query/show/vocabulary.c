/*
 * A prefix finds more than the names that people would say. O_ has the mask O_ACCMODE and the alias
 * O_NDELAY. So the constants are ranked, and the first for a value gets it. Flags are then tried in
 * this order:
 *
 *	the values of a field that is a number		O_RDONLY, REQ_OP_WRITE
 *	sets with a bit that has no name of its own	O_SYNC, GFP_KERNEL
 *	single bits					O_CREAT, __GFP_ZERO
 *
 * Nothing says which bits are a field, except for the families below. Elsewhere, a constant whose
 * bits lie close together may be a field's value, and goes with the sets. So 3 is SOCK_RAW, and not
 * SOCK_STREAM|SOCK_DGRAM.
 */
#include "query/show/vocabulary.h"

#include <inttypes.h>

#include "query/scope/enumerators.h"
#include "query/scope/prefixes.h"
#include "schema/base/text.h"

enum { WIDEST_FIELD = 8 };

/* What the kernel's types and headers do not say of its flags. */
static const struct family {
	const char *prefix;
	const char *type, *example; /* a typedef for them, and one of them */
	const char *field;	    /* the mask of some bits that are a number */
	const char *enumerator;	    /* one of that number's values, unless those are macros */
} families[] = {
	{ "GFP_", "gfp_t", "GFP_KERNEL", NULL, NULL },
	{ "FMODE_", "fmode_t", "FMODE_READ", NULL, NULL },
	{ "VM_", "vm_flags_t", "VM_READ", NULL, NULL },
	{ "REQ_", "blk_opf_t", "REQ_SYNC", "REQ_OP_MASK", "REQ_OP_READ" },
	{ "O_", NULL, NULL, "O_ACCMODE", NULL },
	{ "S_I", NULL, NULL, "S_IFMT", NULL },
	{ "MAP_", NULL, NULL, "MAP_TYPE", NULL },
};

struct ranked {
	struct macro_constant constant;
	bool internal; /* it has __ before the prefix */
};

struct gathering {
	struct question *question;
	const struct site *site;
	bool of_flags;
	VEC(struct ranked) all;
	bool is_known;	/* they are of one of the families */
	uint64_t field; /* that family's */
};

static void add_enumerators(struct gathering *gathering, const struct type *enumeration)
{
	vec_each (member, &enumeration->members)
		vec_push(gathering->question->arena, &gathering->all,
			 (struct ranked){
				 .constant = {
					 .name = member->name,
					 .value = (uint64_t)member->value,
					 .order = (uint32_t)(member - enumeration->members.at) } });
}

static bool gather_enum(struct gathering *gathering, const char *name)
{
	struct question *question = gathering->question;
	const struct site *site = gathering->site;
	struct site unbounded = *site;
	struct enumerator found;

	/* No variable can be meant here, so any file's enumerator serves unless a macro does. */
	unbounded.function = "";
	if (!enumerator_find(question, macro_find(question, name) ? site : &unbounded, name,
			     &found) &&
	    (question->error->code != ERROR_NOT_FOUND ||
	     !type_named(question, &(struct type_name){ "enum", name, 0 }, site->module,
			 site_unit(site), &found.enumeration)))
		return false;

	struct shape shape = type_shape(question, found.enumeration);

	if (shape.kind != TYPE_ENUM)
		return fail(question->error, ERROR_AMBIGUOUS,
			    "enum %s has no one definition here; name one of its enumerators",
			    name);
	add_enumerators(gathering, shape.type);
	return true;
}

/* `example` may be NULL. */
static bool gather_macros(struct gathering *gathering, const char *prefix, const char *example)
{
	struct question *question = gathering->question;
	struct prefix_wanted wanted = { prefix, example, gathering->of_flags };
	macro_constant_vec constants = { 0 };

	if (!prefix_constants(question, wanted, &constants))
		return false;
	vec_each (constant, &constants)
		vec_push(question->arena, &gathering->all,
			 (struct ranked){ *constant, !starts_with(constant->name, prefix) });
	for (const struct family *family = families; family < families + COUNT_OF(families);
	     family++) {
		const struct macro_constant *field = constant_named(&constants, family->field);

		if (field || constant_named(&constants, family->example))
			gathering->is_known = true;
		if (!field)
			continue;
		gathering->field = field->value;
		if (family->enumerator && !gather_enum(gathering, family->enumerator))
			return false;
	}
	return true;
}

/* NULL if the type is not that of a family of flags. */
static const struct family *family_of_type(struct typed typed)
{
	for (const struct family *family = families; family->type; family++)
		if (type_is_called(typed, family->type))
			return family;
	return NULL;
}

static bool gather_named(struct gathering *gathering, const char *names, struct typed typed)
{
	struct question *question = gathering->question;
	const struct family *family = family_of_type(typed);
	macro_constant_vec constants = { 0 };
	const char *last = strrchr(names, '_');

	if (!ends_with(names, "_") && gather_enum(gathering, names))
		return true;
	if ((!ends_with(names, "_") && question->error->code != ERROR_NOT_FOUND) ||
	    !macro_constants(question, names, &constants))
		return false;
	if (!constant_named(&constants, names))
		return gather_macros(gathering, names, family ? family->example : NULL);

	/* SIGKILL and POLLIN have no underscore to end their prefixes. */
	size_t length = last ? (size_t)(last + 1 - names) : strnlen(names, strlen("SIG"));

	return gather_macros(gathering, arena_strndup(question->arena, names, length), names);
}

static bool gather_for_type(struct gathering *gathering, struct typed typed)
{
	struct question *question = gathering->question;
	struct shape shape = type_shape(question, typed);
	const struct family *family = family_of_type(typed);

	if (shape.kind == TYPE_ENUM) {
		add_enumerators(gathering, shape.type);
		return true;
	}
	if (family && gathering->of_flags)
		return gather_macros(gathering, family->prefix, family->example);
	return fail(
		question->error, ERROR_NOT_FOUND,
		"%s does not say which names its values have; give an enum or a prefix of macros, as in :%s",
		type_spelling(question, typed), gathering->of_flags ? "flags(O_)" : "name(AF_)");
}

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	if (a->internal != b->internal)
		return ORDER(a->internal, b->internal);
	if (a->constant.is_alias != b->constant.is_alias)
		return ORDER(a->constant.is_alias, b->constant.is_alias);
	return ORDER(a->constant.order, b->constant.order);
}

static bool is_no_flag(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (families[i].field && text_is(name, families[i].field))
			return true;
	return names_no_value(name);
}

static void add_word(struct arena *arena, struct vocabulary *vocabulary,
		     const struct ranked *ranked, uint64_t mask)
{
	vec_push(arena, &vocabulary->words,
		 (struct meaning_of_bits){ ranked->constant.name, mask, ranked->constant.value });
}

/* `named` has the bits that have names of their own. */
static bool goes_before_its_bits(const struct gathering *gathering, uint64_t value, uint64_t named)
{
	if (value & gathering->field)
		return false;
	if (value & ~named)
		return true;
	return !gathering->is_known && value >> __builtin_ctzll(value) >> WIDEST_FIELD == 0;
}

static void add_flags(const struct gathering *gathering, struct vocabulary *vocabulary)
{
	struct arena *arena = gathering->question->arena;
	uint64_t field = gathering->field, named = 0;

	vec_each (ranked, &gathering->all) {
		/* An int with its top bit set has been extended by its sign. */
		if (ranked->constant.value == (uint64_t)INT32_MIN)
			ranked->constant.value = UINT32_C(1) << 31;

		uint64_t value = ranked->constant.value;

		if (is_no_flag(ranked->constant.name))
			continue;
		if (!(value & ~field))
			add_word(arena, vocabulary, ranked, field ? field : UINT64_MAX);
		else if (__builtin_popcountll(value) == 1 && !ranked->internal)
			named |= value;
	}
	for (int bits = 64; bits > 1; bits--)
		vec_each (ranked, &gathering->all)
			if (__builtin_popcountll(ranked->constant.value) == bits &&
			    !is_no_flag(ranked->constant.name) &&
			    goes_before_its_bits(gathering, ranked->constant.value, named))
				add_word(arena, vocabulary, ranked, ranked->constant.value);
	for (uint64_t bit = 1; bit; bit <<= 1)
		vec_each (ranked, &gathering->all)
			if (ranked->constant.value == bit && !(bit & field) &&
			    !is_no_flag(ranked->constant.name))
				add_word(arena, vocabulary, ranked, bit);
}

const struct vocabulary *vocabulary_find(struct question *question, const struct site *site,
					 const char *names, struct typed typed, bool of_flags)
{
	struct gathering gathering = { .question = question, .site = site, .of_flags = of_flags };
	struct vocabulary *vocabulary = arena_new(question->arena, struct vocabulary);

	if (!(names ? gather_named(&gathering, names, typed) : gather_for_type(&gathering, typed)))
		return NULL;
	vec_sort(&gathering.all, compare_ranks);
	if (of_flags)
		add_flags(&gathering, vocabulary);
	else
		vec_each (ranked, &gathering.all)
			add_word(question->arena, vocabulary, ranked, UINT64_MAX);
	return vocabulary;
}

const char *vocabulary_spell(const struct vocabulary *vocabulary, uint64_t number, unsigned bits,
			     struct arena *arena)
{
	string_vec names = { 0 };
	uint64_t used = 0;

	vec_each (word, &vocabulary->words) {
		uint64_t value = low_bits(word->value, bits);

		/* A constant that is wider than the number is none of its values. */
		if ((number & word->mask) != value || used & word->mask ||
		    (value != word->value && (uint64_t)sign_extend(value, bits) != word->value))
			continue;
		used |= word->mask;
		vec_push(arena, &names, word->name);
	}
	if (!names.count)
		return NULL;
	if (number & ~used)
		vec_push(arena, &names, arena_printf(arena, "%#" PRIx64, number & ~used));
	return strings_join(arena, &names, "|", names.count);
}

/*
 * A prefix finds more than the names that people would say. O_ has the mask O_ACCMODE and the alias
 * O_NDELAY, and VM_ has the flags of both memory areas and vmalloc(). So the constants are ranked,
 * and the first for a value gets it. Flags are then tried in this order:
 *
 *	the values of a field that is a number		O_RDONLY, REQ_OP_WRITE
 *	sets with a bit that has no name of its own	O_SYNC, GFP_KERNEL
 *	single bits					O_CREAT, __GFP_ZERO
 */
#include "query/values/vocabulary.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "query/values/enumerators.h"
#include "query/values/macros.h"
#include "schema/base/text.h"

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
	bool foreign;  /* it is from another header than the wanted ones */
	bool internal; /* it has __ before the prefix */
};

struct gathering {
	struct question *question;
	const struct site *site;
	VEC(struct ranked) all;
	uint64_t field;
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

static const struct macro_constant *constant_named(const macro_constant_vec *constants,
						   const char *name)
{
	vec_each (constant, constants)
		if (name && text_is(constant->name, name))
			return constant;
	return NULL;
}

static const char *commonest_header(const macro_constant_vec *constants)
{
	const char *best = NULL;
	uint32_t most = 0;

	vec_each (constant, constants) {
		uint32_t count = 0;

		if (constant != constants->at && text_is(constant[-1].header, constant->header))
			continue;
		vec_each (other, constants)
			count += text_is(other->header, constant->header);
		if (count > most) {
			most = count;
			best = constant->header;
		}
	}
	return best;
}

/* `example` may be NULL. With `only`, the other headers are left out, and not only ranked last. */
static bool gather_macros(struct gathering *gathering, const char *prefix, const char *example,
			  bool only)
{
	struct question *question = gathering->question;
	macro_constant_vec constants = { 0 }, internal = { 0 };

	if (!macro_constants(question, prefix, &constants) ||
	    !macro_constants(question, arena_join(question->arena, "__", prefix), &internal))
		return false;
	if (!constants.count)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s is no enum or enumerator, and no macro in the index starts so",
			    prefix);

	const struct macro_constant *model = constant_named(&constants, example);
	const char *header = model ? model->header : commonest_header(&constants);

	vec_each (constant, &constants)
		if (!only || text_is(constant->header, header))
			vec_push(question->arena, &gathering->all,
				 (struct ranked){ *constant, !text_is(constant->header, header),
						  false });
	vec_each (constant, &internal)
		if (text_is(constant->header, header))
			vec_push(question->arena, &gathering->all,
				 (struct ranked){ *constant, false, true });
	for (const struct family *family = families; family < families + COUNT_OF(families);
	     family++) {
		const struct macro_constant *field = constant_named(&constants, family->field);

		if (!field || !text_is(family->prefix, prefix))
			continue;
		gathering->field = field->value;
		if (family->enumerator && !gather_enum(gathering, family->enumerator))
			return false;
	}
	return true;
}

static bool gather_named(struct gathering *gathering, const char *names)
{
	struct question *question = gathering->question;
	macro_constant_vec constants = { 0 };
	const char *last = strrchr(names, '_');

	if (!ends_with(names, "_") && gather_enum(gathering, names))
		return true;
	if ((!ends_with(names, "_") && question->error->code != ERROR_NOT_FOUND) ||
	    !macro_constants(question, names, &constants))
		return false;
	if (!last || !constant_named(&constants, names))
		return gather_macros(gathering, names, NULL, false);
	return gather_macros(gathering,
			     arena_strndup(question->arena, names, (size_t)(last + 1 - names)),
			     names, false);
}

static bool gather_for_type(struct gathering *gathering, struct typed typed, bool of_flags)
{
	struct question *question = gathering->question;
	struct shape shape = type_shape(question, typed);

	if (shape.kind == TYPE_ENUM) {
		add_enumerators(gathering, shape.type);
		return true;
	}
	for (const struct family *family = families; of_flags && family->type; family++)
		if (type_is_called(typed, family->type))
			return gather_macros(gathering, family->prefix, family->example, true);
	return fail(question->error, ERROR_NOT_FOUND,
		    "%s does not say which names its values have; give an enum or a prefix of "
		    "macros, as in :%s",
		    type_spelling(question, typed), of_flags ? "flags(O_)" : "name(AF_)");
}

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	if (a->internal != b->internal)
		return ORDER(a->internal, b->internal);
	if (a->foreign != b->foreign)
		return ORDER(a->foreign, b->foreign);
	if (a->constant.is_alias != b->constant.is_alias)
		return ORDER(a->constant.is_alias, b->constant.is_alias);
	return ORDER(a->constant.order, b->constant.order);
}

/* Whether it is a mask, a position or a count, going by how the kernel names those. */
static bool is_no_flag(const char *name)
{
	static const char *const words[] = { "*MASK",	"*_SHIFT", "*_BIT", "*_BITS", "*_BIT_*",
					     "*_TABLE", "*_BAD",   "*_MAX", "*_LAST" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (fnmatch(words[i], name, 0) == 0)
			return true;
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (families[i].field && text_is(name, families[i].field))
			return true;
	return false;
}

static void add_word(struct arena *arena, struct vocabulary *vocabulary,
		     const struct ranked *ranked, uint64_t mask)
{
	vec_push(arena, &vocabulary->words,
		 (struct meaning_of_bits){ ranked->constant.name, mask, ranked->constant.value });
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
			    !ranked->foreign && ranked->constant.value & ~named &&
			    !(ranked->constant.value & field) && !is_no_flag(ranked->constant.name))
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
	struct gathering gathering = { .question = question, .site = site };
	struct vocabulary *vocabulary = arena_new(question->arena, struct vocabulary);

	if (!(names ? gather_named(&gathering, names)
		    : gather_for_type(&gathering, typed, of_flags)))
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

/* Enumerators by name. The expected values are those in tests/fixtures/enumerators. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

#include "query/scope/enumerators.h"

/* rules.mk puts the indexes beside this program. */
static const char *index_path(struct arena *arena, const char *name)
{
	const char *program = program_invocation_name;

	return arena_printf(arena, "%.*senumerators/%s.db", (int)(path_base(program) - program),
			    program, name);
}

/* A copy without some blocks: those from key `first` to `last`. */
static const char *index_without(struct arena *arena, const char *name, uint64_t first,
				 uint64_t last)
{
	const char *copy = arena_join(arena, name, "-cut");
	sqlite3 *db = NULL;

	unlink(index_path(arena, copy));
	assert_int_equal(sqlite3_open(index_path(arena, name), &db), SQLITE_OK);

	char *sql = sqlite3_mprintf(
		"VACUUM INTO %Q; ATTACH %Q AS copy; DELETE FROM copy.blocks WHERE id BETWEEN %llu AND %llu",
		index_path(arena, copy), index_path(arena, copy), (sqlite3_uint64)first,
		(sqlite3_uint64)last);

	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_free(sql);
	sqlite3_close(db);
	return copy;
}

static const char *older_index(struct arena *arena, const char *name)
{
	return index_without(arena, name, key_make(STREAM_ENUMERATORS, 0),
			     key_make(STREAM_ENUM_UNITS, MAX_ADDRESS));
}

/* `second` may be NULL. */
static struct question *open_indexes(struct indexes *indexes, const char *first, const char *second,
				     struct arena *arena)
{
	struct question *question = question_on("x86_64", arena);

	indexes_init(indexes);
	for (const char *name = first; name; name = name == first ? second : NULL)
		check(question->error->message,
		      indexes_add(indexes, store_open(index_path(arena, name), question->error),
				  question->error));
	question->indexes = indexes;
	return question;
}

/* The entry of a function. `module` is NULL for vmlinux. */
static struct site site_of(struct question *question, const char *module, const char *function)
{
	const struct module *object =
		module ? indexes_module(question->indexes, module, question->arena)
		       : indexes_vmlinux(question->indexes);

	check(function, object);

	struct name name = store_name(object->store, function, question->arena);
	u64_vec bodies = refs_within(&name.refs[NAMED_BODY], object);

	check(function, bodies.count == 1);

	const struct body *body = store_body(object, ref_number(bodies.at[0]), question->arena);

	return site_at_entry(object, body, 0, body->scopes.at->entries.at[0]);
}

struct example {
	const char *module, *function, *name;
	int64_t value;
	enum error_code error;
	const char *message; /* a part of it */
};

static void try_example(struct question *question, struct example example)
{
	struct site site = site_of(question, example.module, example.function);
	const char *label = arena_printf(question->arena, "%s in %s of %s", example.name,
					 example.function, store_path(site.module->store));
	struct enumerator found;

	if (enumerator_find(question, &site, example.name, &found)) {
		check(label, !example.error && found.value == example.value);
		check(label, type_shape(question, found.enumeration).kind == TYPE_ENUM);
	} else {
		label = arena_printf(question->arena, "%s: %s", label, question->error->message);
		check(label, question->error->code == example.error);
		check(label, strstr(question->error->message, example.message));
	}
	check(label, question_intact(question));
}

#define VALUE(number) .value = (number), .message = ""
#define AMBIGUOUS(text) .error = ERROR_AMBIGUOUS, .message = (text)
#define NOT_FOUND(text) .error = ERROR_NOT_FOUND, .message = (text)

/* These hold whether the modules are in the kernel's index or in their own. */
static const struct example examples[] = {
	{ NULL, "first", "RED", VALUE(0) },
	{ NULL, "third", "GREEN", VALUE(5) },
	{ NULL, "first", "UNNAMED", VALUE(7) },
	{ NULL, "first", "NEGATIVE", VALUE(-3) },
	{ NULL, "first", "HUGE", VALUE(-2) },
	{ NULL, "first", "TOP_BIT", VALUE(0x80000000) },
	{ NULL, "first", "IN_STRUCT", VALUE(12) },
	{ NULL, "first", "IN_INLINE", VALUE(13) },
	{ NULL, "first", "IN_FUNCTION", VALUE(14) },
	{ NULL, "first", "IN_BLOCK", VALUE(16) },
	{ NULL, "third", "colour", NOT_FOUND("no enumerator colour") },
	{ NULL, "first", "PER_FILE", VALUE(1) },
	{ NULL, "second", "PER_FILE", VALUE(2) },
	{ NULL, "first", "TWICE", AMBIGUOUS("this file (15, 17)") },
	{ "one", "with_enums", "IN_FIRST_AND_MODULE", VALUE(20) },
	{ "two", "with_enums", "IN_FIRST_AND_MODULE", VALUE(30) },
	{ "two", "with_enums", "PER_FILE", VALUE(3) },
	{ "two", "with_enums", "ABSENT", NOT_FOUND("no enumerator ABSENT") },

	/* A header's are seen from anywhere, and another .c file's only with that file. */
	{ "two", "without_enums", "GREEN", VALUE(5) },
	{ NULL, "third", "amber", VALUE(6) },
	{ NULL, "first", "active", VALUE(8) },
	{ NULL, "third", "active", NOT_FOUND("is seen here") },
	{ NULL, "third", "UNNAMED", NOT_FOUND("is seen here") },
	{ NULL, "third", "PER_FILE", NOT_FOUND("is seen here") },
	{ "one", "without_enums", "PER_MODULE", NOT_FOUND("is seen here") },
	{ "two", "with_enums", "UNNAMED", NOT_FOUND("is seen here") },
	{ NULL, "third", "active@first.c", VALUE(8) },
	{ NULL, "third", "active@second.c", NOT_FOUND("is seen here") },
	{ NULL, "first", "PER_FILE@enumerators/second.c", VALUE(2) },
	{ "two", "with_enums", "PER_FILE@first.c", VALUE(1) },
	{ "two", "without_enums", "PER_MODULE@module.c", VALUE(31) },
};

/* These hold for an index that does not say which enums are local. */
static const struct example examples_without_locals[] = {
	{ NULL, "third", "UNNAMED", VALUE(7) },
	{ NULL, "third", "WIDTH", VALUE(4) },
	{ NULL, "third", "active", NOT_FOUND("is seen here") },
	{ NULL, "third", "active@first.c", VALUE(8) },
	{ NULL, "second", "PER_FILE", VALUE(2) },
	{ NULL, "third", "PER_FILE", AMBIGUOUS("other files (1, 2)") },
	{ NULL, "third", "ALL_ONES", AMBIGUOUS("(-1, 18446744073709551615)") },
	{ NULL, "third", "IN_FIRST_AND_MODULE", VALUE(10) },
	{ "one", "without_enums", "IN_FIRST_AND_MODULE", AMBIGUOUS("(10, 20)") },
	{ "one", "without_enums", "PER_MODULE", VALUE(21) },
	{ "two", "without_enums", "PER_MODULE", VALUE(31) },
	{ "one", "with_enums", "PER_FILE", AMBIGUOUS("(1, 2)") },
	{ "two", "without_enums", "PER_FILE", AMBIGUOUS("(1, 2, 3)") },
	{ "two", "with_enums", "ONLY_IN_ONE", VALUE(50) },
	{ "two", "with_enums", "UNNAMED", VALUE(7) },
};

static void a_site_gets_the_nearest_value(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question = open_indexes(&indexes, "all", NULL, *state);

	for (size_t i = 0; i < COUNT_OF(examples); i++)
		try_example(question, examples[i]);
}

static const char *index_without_locals(struct arena *arena, const char *name)
{
	return index_without(arena, name, key_make(STREAM_LOCAL_ENUMS, 0),
			     key_make(STREAM_LOCAL_ENUMS, 0));
}

static void without_local_enums_only_names_with_capitals_are_borrowed(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question =
		open_indexes(&indexes, index_without_locals(*state, "all"), NULL, *state);

	for (size_t i = 0; i < COUNT_OF(examples_without_locals); i++)
		try_example(question, examples_without_locals[i]);
	try_example(question, (struct example){ NULL, "third", "IN_BOTH_MODULES", VALUE(40) });
	try_example(question,
		    (struct example){ NULL, "third", "PER_MODULE", AMBIGUOUS("(21, 31)") });
}

static void the_same_holds_for_modules_apart(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question = open_indexes(&indexes, index_without_locals(*state, "kernel"),
						 index_without_locals(*state, "modules"), *state);

	for (size_t i = 0; i < COUNT_OF(examples_without_locals); i++)
		try_example(question, examples_without_locals[i]);
}

static void modules_apart_fall_back_on_the_kernel(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question = open_indexes(&indexes, "kernel", "modules", *state);

	for (size_t i = 0; i < COUNT_OF(examples); i++)
		try_example(question, examples[i]);
}

static void one_value_has_the_type_of_its_own_unit(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question = open_indexes(&indexes, "all", NULL, *state);
	struct site first = site_of(question, NULL, "first"),
		    second = site_of(question, NULL, "second");
	struct enumerator found;

	assert_true(enumerator_find(question, &first, "WIDTH", &found));
	assert_int_equal(type_shape(question, found.enumeration).size, 4);
	assert_true(enumerator_find(question, &second, "WIDTH", &found));
	assert_int_equal(type_shape(question, found.enumeration).size, 8);
}

static void an_older_index_has_none(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question =
		open_indexes(&indexes, older_index(*state, "kernel"), "modules", *state);
	struct site old = site_of(question, NULL, "first"),
		    new = site_of(question, "one", "with_enums");

	assert_false(store_has_enumerators(old.module->store));
	assert_true(store_has_enumerators(new.module->store));
	try_example(question, (struct example){ NULL, "first", "RED", NOT_FOUND("again") });
	try_example(question, (struct example){ "one", "with_enums", "PER_MODULE", VALUE(21) });
	try_example(question,
		    (struct example){ "one", "with_enums", "PER_FILE", NOT_FOUND("again") });
}

static void lost_units_are_damage(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	const char *damaged = index_without(*state, "all", key_make(STREAM_ENUM_UNITS, 0),
					    key_make(STREAM_ENUM_UNITS, MAX_ADDRESS));
	struct question *question = open_indexes(&indexes, damaged, NULL, *state);
	struct site site = site_of(question, NULL, "first");

	enumerator_find(question, &site, "PER_FILE", &(struct enumerator){ 0 });
	assert_false(question_intact(question));
}

/* It is here because this is the one unit test with compiled code. */
static void an_entry_value_keeps_the_frame_rules(void **state)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	struct question *question = open_indexes(&indexes, "all", NULL, *state);
	struct site site = site_of(question, NULL, "third");

	assert_int_not_equal(site.body->frame_rules.count, 0);
	assert_int_equal(site.body->frame_rules.at->address, site.at.address);
	assert_int_equal(site.body->frame_rules.at->reg, indexes.arch->stack_pointer);
	assert_int_equal(site.body->frame_base.locations.count, 0);
	assert_int_equal(site_of(question, NULL, "second").body->frame_rules.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_site_gets_the_nearest_value),
		TEST(without_local_enums_only_names_with_capitals_are_borrowed),
		TEST(the_same_holds_for_modules_apart),
		TEST(modules_apart_fall_back_on_the_kernel),
		TEST(one_value_has_the_type_of_its_own_unit),
		TEST(an_older_index_has_none),
		TEST(lost_units_are_damage),
		TEST(an_entry_value_keeps_the_frame_rules),
	};

	return cmocka_run_group_tests_name("enumerators", tests, NULL, NULL);
}

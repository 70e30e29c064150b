/* Paths of an error through source text. The expected lines are marked in that text. */
#include <errno.h>

#include "query/flow/paths.h"
#include "tests/unit/unit.h"

struct example {
	struct arena arena[1];
	string_vec lines;
	struct function_text text;
	statement_vec statements;
	struct error_flow flow;
	struct evidence evidence;
};

/* A line that ends with `//h` has a hit, `//p` only a probe, and `//f` a call that failed. All have
 * code. */
static bool read_example(struct example *example, const char *text)
{
	struct arena *arena = example->arena;
	u64_vec code_lines = { 0 };

	*example = (struct example){ 0 };
	arena_init(arena);
	for (char *rest = arena_strdup(arena, text), *line; (line = strsep(&rest, "\n"));) {
		vec_push(arena, &example->lines, line);

		uint32_t number = example->lines.count;

		if (!strstr(line, "unbuilt"))
			vec_push(arena, &code_lines, *line == '#' ? 0 : number);
		if (strstr(line, "//h") || strstr(line, "//p"))
			vec_push(arena, &example->evidence.probed, number);
		if (strstr(line, "//h"))
			vec_push(arena, &example->evidence.sightings,
				 (struct sighting){ .line = number });
		if (strstr(line, "//f"))
			vec_push(arena, &example->evidence.failed,
				 (struct failed_line){ number, true });
	}
	u64s_sort_unique(&code_lines);

	struct scanned_file file = { c_scan(&example->lines, arena), example->lines.count };

	return function_text_read(&file, 1, "f", &code_lines, arena, &example->text) &&
	       statements_parse(example->text.body, arena, &example->statements) &&
	       error_flow_make(&example->text, &example->statements, EINVAL, &(string_vec){ 0 },
			       arena, &example->flow);
}

/* The one source that fits has `SOURCE` on its line, and any branch that decided has `DECIDES`. */
static void check_example(const char *text)
{
	struct example example;
	struct path best = { .cost = COST_IMPOSSIBLE };
	uint32_t line = 0, second = COST_IMPOSSIBLE;

	assert_true(read_example(&example, text));
	vec_each (source, &example.flow.sources)
		source->has_failed = source->kind == FROM_CALL &&
				     strstr(example.lines.at[source->text.at->line - 1], "//f");
	vec_each (source, &example.flow.sources) {
		source->is_own = source->kind == FROM_CONSTANT;
		if (!source->is_own && !source->has_failed)
			continue;

		struct path path =
			path_from(&example.flow, source, &example.evidence, example.arena);

		if (path.cost >= best.cost && path.cost < second)
			second = path.cost;
		if (path.cost < best.cost) {
			second = best.cost;
			best = path;
			line = source->text.at->line;
		}
	}
	assert_int_equal(best.cost, 0);
	assert_true(second >= COST_MARGIN);
	assert_non_null(strstr(example.lines.at[line - 1], "SOURCE"));
	if (strstr(text, "DECIDES"))
		assert_non_null(
			strstr(example.lines.at[best.branch->text.at->line - 1], "DECIDES"));
	arena_free(example.arena);
}

static void the_last_test_that_ran_decides_and_no_clean_up(void **state)
{
	(void)state;
	check_example(
		"int f(void)\n{\nint err = -EINVAL; // SOURCE\nif (a) //h\ngoto out;\nif (b) //h DECIDES\ngoto out;\n"
		"if (c) //p\ngoto out;\nerr = 0; //p\nout:\nif (buffer) //h\nfree(buffer);\nif (copied) //h\nreturn copied;\nreturn err;\n}");
	check_example(
		"int f(void)\n{\nif (a) //h DECIDES\nerr = -EINVAL; //h SOURCE\nif (err) //h\nreturn err;\nwork(); //p\nreturn -EINVAL;\n}");
}

static void loops_switches_and_macros_are_followed(void **state)
{
	(void)state;
	check_example(
		"void *f(int n)\n{\nlist_for_each_entry(p, h, m) {\nswitch (p->kind) { //h DECIDES\ncase A:\nwork(); //p\nbreak;\n"
		"default:\nreturn ERR_PTR(-EINVAL); // SOURCE\n}\n}\ndo {\nwork(); //p\n} while (n--);\nreturn ERR_PTR(-EINVAL);\n}");
	check_example(
		"SYSCALL_DEFINE1(g, int, n)\n{\n#ifdef A\nif (x) { // unbuilt\n#else\nif (y) { //h DECIDES\n#endif\n"
		"return (long)-EINVAL; /* } */ // SOURCE\n}\nreturn work(\"}\"); //p\n}");
}

static void a_failed_call_is_passed_on_only_if_the_source_says_so(void **state)
{
	(void)state;
	check_example(
		"int f(void)\n{\nerr = g(); //f SOURCE\nif (unlikely(err < 0))\nreturn err;\nreturn -EINVAL;\n}");
	check_example(
		"int f(void)\n{\np = g(); //f SOURCE\nif (IS_ERR(p)) {\nerr = PTR_ERR(p);\ngoto out;\n}\nerr = -EINVAL;\nout:\nreturn err;\n}");
	check_example("int f(void)\n{\na = g(); //f SOURCE\nb = h(); //f\nreturn a ? a : b;\n}");
	check_example(
		"int f(void)\n{\nerr = g(); //f\nif (err == -EINVAL)\nerr = 0;\nif (b)\nreturn -EINVAL; // SOURCE\nreturn err;\n}");
}

static void a_function_that_a_macro_makes_has_no_body(void **state)
{
	struct example example;

	(void)state;
	assert_false(read_example(&example,
				  "DEFINE_STORE(f)\nstatic int g(void)\n{\nreturn -EINVAL;\n}"));
	arena_free(example.arena);
}

static void operands_are_those_that_nothing_has_changed(void **state)
{
	struct example example;
	string_vec texts = { 0 };
	tokens_vec operands = { 0 };

	(void)state;
	assert_true(read_example(
		&example,
		"int f(void)\n{\nif (a->b[i].c > MAX || sizeof(*p) < *n || get(&x, q) || x || q->r || !ok(a->b[i].c, y))\nreturn 1;\n}"));
	operands_find(statement_on_line(&example.statements, 3)->expression, example.arena,
		      &operands);
	vec_each (operand, &operands) {
		const char *text = tokens_text(*operand, example.arena);

		vec_push(example.arena, &texts, text);
	}
	assert_string_equal(strings_join(example.arena, &texts, " ", texts.count),
			    "a->b[i].c i *n q y");
	arena_free(example.arena);
}

/* Under the sanitizers, this finds reads past the tokens of text that is no C. */
static void any_tokens_give_a_path_or_none(void **state)
{
	static const char *const words[] = {
		"if (",	    "else",	 "for (",     "while (",   "do",   "switch (", "case 1:",
		"default:", "break;",	 "continue;", "goto out;", "out:", "return",   "err",
		"err =",    "-EINVAL",	 "g(",	      "&",	   "*",	   "?",	       ":",
		"||",	    "&&",	 "!",	      ",",	   ";",	   ";",	       ";",
		"(",	    ")",	 ")",	      ")",	   "{",	   "}",	       "//h\n",
		"//f\n",    "\n#if A\n", "\n#else\n", "\n#endif\n"
	};
	unsigned seed = 1, parsed = 0;

	(void)state;
	for (int round = 0; round < 4000; round++) {
		char text[512], *end = stpcpy(text, "int f(int err)\n{ ");
		struct example example;

		for (int i = rand_r(&seed) % 24; i; i--)
			end = stpcpy(stpcpy(end, words[(size_t)rand_r(&seed) % COUNT_OF(words)]),
				     " ");
		stpcpy(end, "; return err; }");
		if (read_example(&example, text) &&
		    example.evidence.failed.count <= MOST_FAILED_CALLS) {
			parsed++;
			vec_each (source, &example.flow.sources)
				source->is_own = true;
			vec_each (source, &example.flow.sources)
				assert_true(path_from(&example.flow, source, &example.evidence,
						      example.arena)
						    .cost <= COST_IMPOSSIBLE);
			vec_each (statement, &example.statements)
				operands_find(statement->expression, example.arena,
					      &(tokens_vec){ 0 });
		}
		arena_free(example.arena);
	}
	assert_true(parsed > 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_test_that_ran_decides_and_no_clean_up),
		cmocka_unit_test(loops_switches_and_macros_are_followed),
		cmocka_unit_test(a_failed_call_is_passed_on_only_if_the_source_says_so),
		cmocka_unit_test(a_function_that_a_macro_makes_has_no_body),
		cmocka_unit_test(operands_are_those_that_nothing_has_changed),
		cmocka_unit_test(any_tokens_give_a_path_or_none),
	};

	return cmocka_run_group_tests_name("flow", tests, NULL, NULL);
}

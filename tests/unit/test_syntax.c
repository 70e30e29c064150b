/* The grammar of perf-probe(1), and what probedex adds to it. */
#include "tests/unit/unit.h"

#include "query/syntax/definition.h"
#include "query/syntax/name_filter.h"

static struct definition parsed(const char *text, struct arena *arena)
{
	struct definition definition;
	struct error error;

	check(error.message, definition_parse(text, arena, &definition, &error));
	return definition;
}

/* 0 if the text is accepted. */
static enum error_code refusal(const char *text, struct arena *arena)
{
	struct definition definition;
	struct error error;

	return definition_parse(text, arena, &definition, &error) ? 0 : error.code;
}

static void check_point(const char *text, struct probe_point got, struct probe_point want)
{
	check(text, got.kind == want.kind && got.number == want.number && got.glob == want.glob);
	check(text, same_text(got.function, want.function));
	check(text, same_text(got.file, want.file));
	check(text, same_text(got.pattern, want.pattern));
}

static void points(void **state)
{
	static const struct {
		const char *text;
		struct probe_point point;
	} cases[] = {
		{ "schedule", { POINT_ENTRY, .function = "schedule" } },
		{ " schedule:12\tcpu\n", { POINT_LINE, "schedule", .number = 12 } },
		{ "schedule+16", { POINT_OFFSET, "schedule", .number = 16 } },
		{ "schedule+0x10", { POINT_OFFSET, "schedule", .number = 16 } },
		{ "schedule%return", { POINT_RETURN, .function = "schedule" } },
		{ "schedule*", { POINT_ENTRY, "schedule*", .glob = true } },
		{ "vfs_[rw]*%return", { POINT_RETURN, "vfs_[rw]*", .glob = true } },
		{ "f@kernel/sched.c", { POINT_ENTRY, "f", .file = "kernel/sched.c" } },
		{ "f@sched.c:3", { POINT_LINE, "f", .file = "sched.c", .number = 3 } },
		{ "f:3@sched.c", { POINT_LINE, "f", .file = "sched.c", .number = 3 } },
		{ "sched.c:1234", { POINT_LINE, .file = "sched.c", .number = 1234 } },
		{ "md/dm-io.c:010", { POINT_LINE, .file = "md/dm-io.c", .number = 10 } },
		{ "@sched.c:7", { POINT_LINE, .file = "sched.c", .number = 7 } },
		{ "f;update_rq*", { POINT_PATTERN, "f", .pattern = "update_rq*" } },
		{ "a.c;rq=cpu_rq*", { POINT_PATTERN, .file = "a.c", .pattern = "rq=cpu_rq*" } },
		{ "f;a = b cpu", { POINT_PATTERN, "f", .pattern = "a=b" } },
		{ "f\\@GLIBC_2.2.5", { POINT_ENTRY, .function = "f@GLIBC_2.2.5" } },
		{ "f.isra.0+4", { POINT_OFFSET, "f.isra.0", .number = 4 } },
		{ "f.cold", { POINT_ENTRY, .function = "f.cold" } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		check_point(cases[i].text, parsed(cases[i].text, *state).point, cases[i].point);
}

static void points_are_written_back_as_perf_does(void **state)
{
	static const char *const cases[][2] = {
		{ "f", "f" },
		{ "f+0x10", "f+16" },
		{ "f@a.c:3", "f:3@a.c" },
		{ "a.c:3", "@a.c:3" },
		{ "f@a.c%return", "f%return@a.c" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct probe_point point = parsed(cases[i][0], *state).point;

		assert_string_equal(point_text(&point, *state), cases[i][1]);
		check_point(cases[i][1], parsed(cases[i][1], *state).point, point);
	}
}

static void event_names(void **state)
{
	static const char *const cases[][3] = {
		{ "f:3 a=b", NULL, NULL },
		{ "f;a=b", NULL, NULL },
		{ "mine=f:3", NULL, "mine" },
		{ "my-group:_e1=f", "my-group", "_e1" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct definition got = parsed(cases[i][0], *state);

		check(cases[i][0], same_text(got.group, cases[i][1]));
		check(cases[i][0], same_text(got.event, cases[i][2]));
		check(cases[i][0], same_text(got.point.function, "f"));
	}
}

/* From the leaves up: each node follows what it applies to. */
static const char *postfix(const struct expression *node, struct arena *arena)
{
	const char *left = node->left ? postfix(node->left, arena) : "";
	const char *right = node->right ? postfix(node->right, arena) : "";
	const char *type = node->type.name ? arena_printf(arena, "(%s,%s,%u)", node->type.keyword,
							  node->type.name, node->type.stars)
					   : "";

	switch (node->kind) {
	case EXPRESSION_GROUP:
		return left;
	case EXPRESSION_WORD:
		return arena_printf(arena, "<%s>", node->spelling);
	case EXPRESSION_MEMBER:
	case EXPRESSION_ARROW:
		return arena_printf(arena, "%s %s%s", left,
				    node->kind == EXPRESSION_ARROW ? "->" : ".", node->name);
	case EXPRESSION_INDEX:
		return arena_printf(arena, "%s [%s]", left, right);
	case EXPRESSION_DEREF:
	case EXPRESSION_ADDRESS:
	case EXPRESSION_NOT:
	case EXPRESSION_COMPLEMENT:
	case EXPRESSION_MINUS:
	case EXPRESSION_PLUS:
		return arena_printf(arena, "%s u%c", left, *node->spelling);
	case EXPRESSION_CAST:
		return arena_printf(arena, "%s %s", left, type);
	case EXPRESSION_BINARY:
		return arena_printf(arena, "%s %s %s", left, right, operator_text(node->op));
	case EXPRESSION_CHOICE:
		return arena_printf(arena, "%s %s %s ?:", left, right, postfix(node->third, arena));
	case EXPRESSION_SIZEOF:
		return arena_printf(arena, "%s sizeof", node->left ? left : type);
	case EXPRESSION_OFFSETOF:
	case EXPRESSION_CONTAINER:
	case EXPRESSION_CALL:
	case EXPRESSION_PER_CPU:
	case EXPRESSION_PER_CPU_PTR:
	case EXPRESSION_ENTRY:
		return arena_printf(arena, "{%s;%s;%s} %s", left, type, right, node->name);
	case EXPRESSION_FETCH:
		return arena_printf(arena, "%s %sload%+d", left, node->user ? "u" : "",
				    (int)node->number);
	default:
		return node->spelling;
	}
}

static const char *spelled_out(const struct argument *argument, struct arena *arena)
{
	struct format format = argument->format;
	const char *text = postfix(argument->expression, arena);

	if (argument->name)
		text = arena_printf(arena, "%s = %s", argument->name, text);
	if (format.kind)
		text = arena_printf(arena, "%s :%s,%u,%u", text, format_text(arena, format),
				    format.bits, format.count);
	return arena_printf(arena, "%s%s", text, argument->user ? " user" : "");
}

static void arguments(void **state)
{
	static const struct {
		enum argument_kind kind;
		const char *text, *parts;
	} cases[] = {
		{ ARGUMENT_VALUE, "cpu", "cpu" },
		{ ARGUMENT_VALUE, "n=a->b.c[2]:u32", "n = a ->b .c [2] :u32,32,0" },
		{ ARGUMENT_VALUE, "a[-1][0x10]:x", "a [1 u-] [0x10] :x,0,0" },
		{ ARGUMENT_VALUE, "buf:string@user", "buf :string,0,0 user" },
		{ ARGUMENT_VALUE, "buf@user:ustring", "buf :ustring,0,0 user" },
		{ ARGUMENT_VALUE, "flags:b4@2/32", "flags :b4@2/32,32,0" },
		{ ARGUMENT_VALUE, "a:s16[64]", "a :s16[64],16,64" },
		{ ARGUMENT_VALUE, "*p->q", "p ->q u*" },
		{ ARGUMENT_VALUE, "(*p).q", "p u* .q" },
		{ ARGUMENT_VALUE, "*(unsigned long **)p", "p (,unsigned long,2) u*" },
		{ ARGUMENT_VALUE, "((const struct file *)%di)->f", "%di (struct,file,1) ->f" },
		{ ARGUMENT_VALUE, "+8(-u16(%sp)):x64", "%sp uload-16 load+8 :x64,64,0" },
		{ ARGUMENT_VALUE, "@jiffies+8", "@jiffies+8" },
		{ ARGUMENT_VALUE, "@0xffffffff81000000", "@0xffffffff81000000" },
		{ ARGUMENT_VALUE, "s=$stack3", "s = $stack3" },
		{ ARGUMENT_VALUE, "\\-5", "\\-5" },
		{ ARGUMENT_VALUE, "\\\"text\"", "\\\"text\"" },
		{ ARGUMENT_VALUE, "$retval->a", "$retval ->a" },
		{ ARGUMENT_VALUE, "kb=( count / 1024 ):u32", "kb = count 1024 / :u32,32,0" },
		{ ARGUMENT_VALUE, "a==b", "a b ==" },
		{ ARGUMENT_VALUE, "a?b:c:x8", "a b c ?: :x8,8,0" },
		{ ARGUMENT_VALUE, "a[i + 1]", "a [i 1 +]" },
		{ ARGUMENT_VALUE, "(s == \"a ) b\")", "s \"a ) b\" ==" },
		{ ARGUMENT_VALUE, "(p)@user", "p user" },
		{ ARGUMENT_PARAMS, "$params", "$params" },
		{ ARGUMENT_VARS, "$vars", "$vars" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct definition got =
			parsed(arena_printf(*state, "f a %s z", cases[i].text), *state);

		check(cases[i].text,
		      got.arguments.count == 3 && got.arguments.at[1].kind == cases[i].kind);
		assert_string_equal(spelled_out(&got.arguments.at[1], *state), cases[i].parts);
	}
}

static const char *parts_of_filter(const char *text, struct arena *arena)
{
	struct error error;
	const struct expression *filter = filter_parse(text, arena, &error);

	check(error.message, filter);
	return postfix(filter, arena);
}

/* Every pair of C's binary operators, against the table of the standard's section 6.5. */
static void operators_bind_as_in_c(void **state)
{
	static const char *const levels[][4] = {
		{ "||" },
		{ "&&" },
		{ "|" },
		{ "^" },
		{ "&" },
		{ "==", "!=" },
		{ "<", ">", "<=", ">=" },
		{ "<<", ">>" },
		{ "+", "-" },
		{ "*", "/", "%" },
	};

	for (size_t i = 0; i < 4 * COUNT_OF(levels); i++) {
		for (size_t j = 0; j < 4 * COUNT_OF(levels); j++) {
			const char *first = levels[i / 4][i % 4], *second = levels[j / 4][j % 4];

			if (!first || !second)
				continue;

			const char *want =
				i / 4 >= j / 4 ? arena_printf(*state, "a b %s c %s", first, second)
					       : arena_printf(*state, "a b c %s %s", second, first);
			const char *tight = arena_printf(*state, "a%sb%sc", first, second);
			const char *spaced = arena_printf(*state, "a %s b %s c", first, second);

			assert_string_equal(postfix(parsed(arena_join(*state, "f ", tight), *state)
							    .arguments.at->expression,
						    *state),
					    want);
			assert_string_equal(parts_of_filter(tight, *state), want);
			assert_string_equal(parts_of_filter(spaced, *state), want);
		}
	}
}

static void expressions(void **state)
{
	static const char *const cases[][2] = {
		{ "-a * ~b[1]", "a u- b [1] u~ *" },
		{ "&a->b & *c", "a ->b u& c u* &" },
		{ "a - -b - +c", "a b u- - c u+ -" },
		{ "!a->b == c", "a ->b u! c ==" },
		{ "!a == !b", "a u! b u! ==" },
		{ "a == b?c:d", "a b == c d ?:" },
		{ "a->b == 7z || c", "a ->b <7z> == c ||" },
		{ "a != x.y", "a x .y !=" },
		{ "a || b ? c : d ? e : f", "a b || c d e f ?: ?:" },
		{ "a ? b ? c : d : e", "a b c d ?: e ?:" },
		{ "a ? b == c:d", "a b c == d ?:" },
		{ "a == b ? c : d", "a b == c d ?:" },
		{ "(u8)a + b", "a (,u8,0) b +" },
		{ "(u32)-1", "1 u- (,u32,0)" },
		{ "(count)-1", "count 1 -" },
		{ "(count) * 2", "count 2 *" },
		{ "(size_t)*p", "p u* (,size_t,0)" },
		{ "(mine)(a)", "a (,mine,0)" },
		{ "(long)(unsigned char)a->b", "a ->b (,unsigned char,0) (,long,0)" },
		{ "(const char __user * const)p", "p (,char,1)" },
		{ "(enum state)1", "1 (enum,state,0)" },
		{ "sizeof a + 1", "a sizeof 1 +" },
		{ "sizeof(*p) * 2", "p u* sizeof 2 *" },
		{ "sizeof(struct file *) - 1", "(struct,file,1) sizeof 1 -" },
		{ "sizeofs", "sizeofs" },
		{ "offsetof(struct a, b.c[2])", "{;(struct,a,0);b .c [2]} offsetof" },
		{ "container_of(p->q, struct a, b)->c", "{p ->q;(struct,a,0);b} container_of ->c" },
		{ "f(p + 1)->c", "{p 1 +;;} f ->c" },
		{ "per_cpu(v, cpu + 1).x", "{v;;cpu 1 +} per_cpu .x" },
		{ "this_cpu_ptr(&v)->x", "{v u&;;} this_cpu_ptr ->x" },
		{ "$retval < $entry(a + 1)", "$retval {a 1 +;;} $entry <" },
		{ "%di % %si", "%di %si %" },
		{ "+8(%di) + 8", "%di load+8 8 +" },
		{ "comm ~ kworker/?:1 && a", "comm <kworker/?:1> ~ a &&" },
	};
	static const char *const bad[] = {
		"",
		"a +",
		"!a == 1",
		"!a & 1",
		"a b",
		"a = 1",
		"a++",
		"--a",
		"a += 1",
		"a, b",
		"a ? b",
		"a ? : c",
		"f(a, b)",
		"f()",
		"f(a",
		"(int)",
		"1.5 + a",
		"1x + a",
		"08 + a",
		"1uu + a",
		"\"a",
		"18446744073709551616",
		"sizeof",
		"offsetof(struct a)",
		"offsetof(struct a, 1)",
		"per_cpu(v)",
		"$entry()",
		"container_of(p, struct a)",
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(parts_of_filter(cases[i][0], *state), cases[i][1]);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(bad[i], !filter_parse(bad[i], *state, &error) && error.code == ERROR_SYNTAX);
}

static void integers_keep_what_decides_their_type(void **state)
{
	static const struct {
		const char *text;
		int64_t number;
		struct literal literal;
	} cases[] = {
		{ "10", 10, { true, false, 0 } },
		{ "010", 8, { false, false, 0 } },
		{ "0x10u", 16, { false, true, 0 } },
		{ "1LU", 1, { true, true, 1 } },
		{ "18446744073709551615ull", -1, { true, true, 2 } },
		{ "'a'", 'a', { false, false, 0 } },
		{ "'\\n'", '\n', { false, false, 0 } },
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct expression *got = filter_parse(cases[i].text, *state, &error);

		check(cases[i].text,
		      got && got->kind == EXPRESSION_NUMBER && got->number == cases[i].number);
		check(cases[i].text,
		      !memcmp(&got->literal, &cases[i].literal, sizeof(got->literal)));
	}
}

static void a_definition_ends_with_its_filter(void **state)
{
	static const struct {
		const char *text;
		uint32_t arguments;
		const char *filter;
	} cases[] = {
		{ "f if a", 0, "a" },
		{ "e=f:3 a n=(b + 1) if n > 4 && a", 2, "n 4 > a &&" },
		{ "f%return $retval\tif\t$retval < 0\r\n", 1, "$retval 0 <" },
		{ "f a if(a)", 1, "a" },
		{ "f iface if ifindex == 1", 1, "ifindex 1 ==" },
		{ "f s if s == \"a if (b\"", 1, "s \"a if (b\" ==" },
		{ "f if (!a) == 1", 0, "a u! 1 ==" },
	};
	static const char *const bad[] = { "f if",    "f a if ",  "f if a if b",
					   "f if (a", "f if a b", "f if !a == 1" };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct definition got = parsed(cases[i].text, *state);

		check(cases[i].text, got.arguments.count == cases[i].arguments && got.filter);
		assert_string_equal(postfix(got.filter, *state), cases[i].filter);
	}
	assert_null(parsed("f iface", *state).filter);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(bad[i], refusal(bad[i], *state) == ERROR_SYNTAX);
}

static void bad_definitions_are_refused(void **state)
{
	static const char *const cases[] = {
		"",	   "a.c",	"a.c+4",	"a.c%return",  "f:",
		"f:1x",	   "f:-1",	"f+",		"f:1+2",       "f:1%return",
		"f+1;a",   "f;",	"f@",		"f@a.c@b.c",   "f%ret",
		"=f",	   "e=",	"1e=f",		"a-b=f",       ":e=f",
		"g/h:e=f", "f a->",	"f a[",		"f a[]",       "f (a",
		"f a:",	   "f a:u7",	"f a:u08",	"f a:b0@0/8",  "f a:b4@6/8",
		"f 1=a",   "f n=$vars", "f $params:u8", "f +8(a)",     "f +8(%di",
		"f %",	   "f %di;p:x", "f %di#",	"f \\\"a;b\"", "f \\\"a\\\nb\"",
		"f a\033", "e\\\np=f",
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		check(cases[i], refusal(cases[i], *state) == ERROR_SYNTAX);
	assert_int_equal(refusal("%sdt_libc:setjmp", *state), ERROR_UNSUPPORTED);
	assert_int_equal(refusal("sdt_libc:setjmp", *state), ERROR_UNSUPPORTED);
	assert_int_equal(refusal("0xffffffff81000000", *state), ERROR_UNSUPPORTED);
}

static const char *repeated(const char *before, const char *unit, unsigned count, const char *after,
			    struct arena *arena)
{
	string_vec units;

	vec_make(arena, &units, count);
	vec_each (each, &units)
		*each = unit;
	return arena_printf(arena, "%s%s%s", before, strings_join(arena, &units, "", count), after);
}

static void limits_are_exact(void **state)
{
	static const struct {
		const char *before, *unit, *after;
		unsigned most;
		enum error_code code;
	} cases[] = {
		{ "", "f", "", MAX_DEFINITION, ERROR_LIMIT },
		{ "f", " a", "", MAX_ARGUMENTS, ERROR_LIMIT },
		{ "f ", "*", "a", MAX_NESTING, ERROR_LIMIT },
		{ "f if ", "~", "a", MAX_NESTING, ERROR_LIMIT },
		{ "f ", "(int)", "a", MAX_NESTING, ERROR_LIMIT },
		{ "f ", "a?b:", "c", MAX_NESTING, ERROR_LIMIT },
		{ "f -a", "+b", "", MAX_NODES / 2 - 1, ERROR_LIMIT },
		{ "f if !a", "||b", "", MAX_NODES / 2 - 1, ERROR_LIMIT },
		{ "f a", ".b", "", MAX_STEPS, ERROR_LIMIT },
		{ "f ", "n", "=a", MAX_ARGUMENT_NAME, ERROR_LIMIT },
		{ "", "e", "=f", MAX_EVENT_NAME, ERROR_SYNTAX },
		{ "", "g", ":e=f", MAX_EVENT_NAME, ERROR_SYNTAX },
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		for (unsigned over = 0; over < 2; over++)
			check(cases[i].unit,
			      refusal(repeated(cases[i].before, cases[i].unit, cases[i].most + over,
					       cases[i].after, *state),
				      *state) == (over ? cases[i].code : 0));
	assert_int_equal(refusal("f a:u8[65]", *state), ERROR_LIMIT);
	assert_non_null(
		name_filter_parse(repeated("", "!", MAX_NESTING, "a", *state), *state, &error));
	assert_null(
		name_filter_parse(repeated("", "!", MAX_NESTING + 1, "a", *state), *state, &error));
	assert_int_equal(error.code, ERROR_LIMIT);
}

static void the_first_syntax(void **state)
{
	static const char *const bad[] = {
		"p", "p:e", "x:e f", "pe f", "p: f", "r:e f+4", "r f:3"
	};
	struct definition got;
	struct error error;

	assert_true(definition_parse_first_syntax("p:g/e f+4@a.c a b", *state, &got, &error));
	check("p",
	      same_text(got.group, "g") && same_text(got.event, "e") && got.arguments.count == 2);
	check_point("p", got.point,
		    (struct probe_point){ POINT_OFFSET, "f", .file = "a.c", .number = 4 });
	assert_true(definition_parse_first_syntax("r:e f $rv", *state, &got, &error));
	check("r", !got.group && got.arguments.count == 1 &&
			   expression_is_special(got.arguments.at->expression, "retval"));
	check_point("r", got.point, (struct probe_point){ POINT_RETURN, .function = "f" });
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(bad[i], !definition_parse_first_syntax(bad[i], *state, &got, &error) &&
				      error.code == ERROR_SYNTAX);
}

static void line_ranges(void **state)
{
	static const struct {
		const char *text, *function, *file;
		uint64_t first, last;
	} cases[] = {
		{ "f", "f", NULL, 0, UINT32_MAX },
		{ "f:5", "f", NULL, 5, UINT32_MAX },
		{ "f:5-5", "f", NULL, 5, 5 },
		{ "f@a.c:10+20", "f", "a.c", 10, 29 },
		{ "f:10-20@a.c", "f", "a.c", 10, 20 },
		{ "source.c", NULL, "source.c", 0, UINT32_MAX },
		{ "dm-io.c:100-120", NULL, "dm-io.c", 100, 120 },
	};
	static const char *const bad[] = { "",	    ":5",  "f:5-4",    "f:5+0", "f:5-",
					   "f:5-x", "f+4", "f%return", "f;a",	"f g" };
	struct line_range got;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *text = cases[i].text;

		check(text, line_range_parse(text, *state, &got, &error));
		check(text, same_text(got.point.function, cases[i].function));
		check(text, same_text(got.point.file, cases[i].file));
		check(text, got.point.number == cases[i].first && got.last == cases[i].last);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(bad[i], !line_range_parse(bad[i], *state, &got, &error) &&
				      error.code == ERROR_SYNTAX);
}

static const struct name_filter *filter_of(const char *text, struct arena *arena)
{
	struct error error;
	const struct name_filter *filter = name_filter_parse(text, arena, &error);

	check(error.message, filter);
	return filter;
}

static void filters(void **state)
{
	/* A filter, a name that it takes, one that it leaves, and its prefix. */
	static const char *const cases[][4] = {
		{ "foo* | bar*", "barn", "baz", "" },
		{ "foo* & *bar", "foobar", "foo", "foo" },
		{ "!__k???tab_* & !__crc_*", "jiffies", "__ksymtab_f", "" },
		{ "a | b & c", "a", "b", "" },
		{ "(a | b) & !a", "b", "a", "" },
		{ "!a & ?", "b", "ab", "" },
		{ "x[!a-c]", "xd", "xb", "x" },
		{ "a\\*", "a*", "ab", "a" },
	};
	static const char *const bad[] = {
		"", "!", "a &", "| a", "a b", "(a", "a)", "()", "a && b"
	};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct name_filter *filter = filter_of(cases[i][0], *state);

		check(cases[i][0], name_filter_matches(filter, cases[i][1]));
		check(cases[i][0], !name_filter_matches(filter, cases[i][2]));
		assert_string_equal(name_filter_prefix(filter, *state), cases[i][3]);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(bad[i],
		      !name_filter_parse(bad[i], *state, &error) && error.code == ERROR_SYNTAX);
}

static void a_filter_reaches_other_groups_only_by_naming_one(void **state)
{
	static const struct {
		const char *text;
		bool own, other;
	} cases[] = {
		{ "*", true, false },	   { "!x", true, false },
		{ "*:*", true, true },	   { "other:e", false, true },
		{ "oth*/e", false, true }, { "e | third:*", true, false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct name_filter *filter = filter_of(cases[i].text, *state);

		check(cases[i].text,
		      name_filter_matches_event(filter, "probe", "e", "probe") == cases[i].own);
		check(cases[i].text,
		      name_filter_matches_event(filter, "other", "e", "probe") == cases[i].other);
	}
	assert_true(name_filter_matches_event(filter_of("e", *state), "other", "e", NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(points),
		TEST(points_are_written_back_as_perf_does),
		TEST(event_names),
		TEST(arguments),
		TEST(operators_bind_as_in_c),
		TEST(expressions),
		TEST(integers_keep_what_decides_their_type),
		TEST(a_definition_ends_with_its_filter),
		TEST(bad_definitions_are_refused),
		TEST(limits_are_exact),
		TEST(the_first_syntax),
		TEST(line_ranges),
		TEST(filters),
		TEST(a_filter_reaches_other_groups_only_by_naming_one),
	};

	return cmocka_run_group_tests_name("syntax", tests, NULL, NULL);
}

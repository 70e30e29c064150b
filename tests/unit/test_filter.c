/*
 * Seeded filters on seeded values. What C makes of each is compared with its term, with its BPF,
 * and with what a kernel makes of the lowered text. The site is readable() of the traced fixture,
 * on x86-64.
 */
#include "tests/unit/unit.h"

#include <endian.h>
#include <inttypes.h>

#include "query/term/evaluator.h"
#include "tests/unit/plan.h"
#include "tests/unit/sample.h"

enum { FILTERS = 3000, CALLS = 32, MOST_ERRNO = 4095 };

#define DEFINITION                                                                            \
	"readable packet->port packet->address packet->signed_bits packet->whole phase flag " \
	"packet->next small=packet->whole:s16 some=packet->whole:b3@2/16 number=phase:s32"

enum { PORT, ADDRESS, SIGNED_BITS, WHOLE, PHASE, FLAG, NEXT, SMALL, SOME, NUMBER, VALUES };

static const struct {
	const char *name;
	unsigned bits;
	bool is_signed;
	bool unordered; /* the kernel cannot tell which of two is less */
} subjects[VALUES] = {
	{ "port", 16, false, true },	  { "address", 32, false, true },
	{ "signed_bits", 5, true, true }, { "whole", 16, false, false },
	{ "phase", 32, true, false },	  { "flag", 1, false, false },
	{ "next", 64, false, false },	  { "small", 16, true, false },
	{ "some", 3, false, false },	  { "number", 32, true, false },
};

/* One call: the values as C has them, and the registers and the packet that hold them. */
struct call {
	uint64_t values[VALUES];
	uint64_t si, dx;
	uint8_t packet[72];
};

static uint64_t roll_value(struct dice *dice, unsigned subject)
{
	unsigned bits = subjects[subject].bits;
	uint64_t value =
		roll(dice, 2) ? roll_bits(dice, bits) : roll(dice, 2) * 4095 + roll(dice, 3);

	value = low_bits(roll(dice, 3) ? value : -value, bits);
	return subjects[subject].is_signed ? (uint64_t)sign_extend(value, bits) : value;
}

/* The bits around each value are noise. */
static struct call roll_call(struct dice *dice)
{
	struct call call;
	uint64_t *values = call.values;

	for (unsigned i = 0; i < VALUES; i++)
		values[i] = roll_value(dice, i);
	values[SMALL] = (uint64_t)(int16_t)values[WHOLE];
	values[SOME] = values[WHOLE] >> 2 & 7;
	values[NUMBER] = values[PHASE];
	call.si = roll_bits(dice, 32) << 32 | (uint32_t)values[PHASE];
	call.dx = roll_bits(dice, 32) << 8 | values[FLAG];
	for (size_t i = 0; i < sizeof(call.packet); i++)
		call.packet[i] = (uint8_t)roll(dice, 256);
	memcpy(call.packet, &(uint16_t){ htobe16((uint16_t)values[PORT]) }, 2);
	memcpy(call.packet + 4, &(uint32_t){ htobe32((uint32_t)values[ADDRESS]) }, 4);
	call.packet[16] = (uint8_t)((call.packet[16] & ~31U) | (values[SIGNED_BITS] & 31));
	memcpy(call.packet + 18, &(uint16_t){ htole16((uint16_t)values[WHOLE]) }, 2);
	memcpy(call.packet + 56, &(uint64_t){ htole64(values[NEXT]) }, 8);
	return call;
}

static bool holds(uint64_t a, const char *op, uint64_t b, bool is_signed)
{
	bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;

	if (*op == '&')
		return a & b;
	if (a == b)
		return op[0] != '!' && op[1] == '=';
	return *op == '!' || *op == (less ? '<' : '>');
}

/* A filter, and a bit for each call that it is true of. */
struct filter {
	const char *text;
	uint32_t truth;
	bool refusable, is_or;
};

static const char *spelled(struct dice *dice, unsigned subject, uint64_t value)
{
	if (subject == FLAG && roll(dice, 2))
		return value ? "true" : "false";
	if (subject == PHASE && (!value || value == (uint64_t)-2))
		return value ? "BROKEN" : "IDLE";
	if (subject == NEXT && (!value || value == (uint64_t)-2))
		return value ? "-ENOENT" : "NULL";
	if (subjects[subject].is_signed)
		return arena_printf(dice->arena, "%" PRId64, (int64_t)value);
	return arena_printf(dice->arena, roll(dice, 2) ? "%" PRIu64 : "%#" PRIx64, value);
}

static struct filter roll_comparison(struct dice *dice, const struct call *calls)
{
	static const char *const ops[] = { "==", "!=", "&", "<", ">=", "<=", ">" };
	unsigned subject = roll(dice, VALUES), op = roll(dice, COUNT_OF(ops));
	uint64_t value = roll(dice, 2) ? calls[roll(dice, CALLS)].values[subject]
				       : roll_value(dice, subject);

	/* Against 0, a pointer is negative if it is an error. */
	bool of_sign = subject == NEXT && op >= 3 && !value;
	struct filter filter = {
		.text = arena_printf(dice->arena, roll(dice, 4) ? "%s %s %s" : "%s%s%s",
				     subjects[subject].name, ops[op],
				     op == 2 && !value ? "0" : spelled(dice, subject, value)),
		.refusable = (op >= 3 && subjects[subject].unordered) || (of_sign && op >= 5) ||
			     (op == 3 && !value && !subjects[subject].is_signed),
	};

	for (unsigned i = 0; i < CALLS; i++) {
		uint64_t own = calls[i].values[subject];

		if (of_sign && own < (uint64_t)-MOST_ERRNO)
			own = own != 0;
		filter.truth |=
			(uint32_t)holds(own, ops[op], value, subjects[subject].is_signed || of_sign)
			<< i;
	}
	return filter;
}

static struct filter roll_bare_value(struct dice *dice, const struct call *calls)
{
	unsigned subject = roll(dice, VALUES);
	struct filter filter = { .text = subjects[subject].name };

	for (unsigned i = 0; i < CALLS; i++)
		filter.truth |= (uint32_t)(calls[i].values[subject] != 0) << i;
	return filter;
}

static struct filter roll_filter(struct dice *dice, const struct call *calls, unsigned depth)
{
	if (!roll(dice, 16))
		return roll_bare_value(dice, calls);
	if (!depth || !roll(dice, 3))
		return roll_comparison(dice, calls);

	struct filter a = roll_filter(dice, calls, depth - 1),
		      b = roll_filter(dice, calls, depth - 1);
	bool refusable = a.refusable || b.refusable;

	switch (roll(dice, 3)) {
	case 0:
		return (struct filter){ arena_printf(dice->arena, "!(%s)", a.text), ~a.truth,
					a.refusable, false };
	case 1:
		return (struct filter){ arena_printf(dice->arena, "%s || %s", a.text, b.text),
					a.truth | b.truth, refusable, true };
	default:
		return (struct filter){ arena_printf(dice->arena, "%s%s%s&&%s%s%s",
						     a.is_or ? "(" : "", a.text,
						     a.is_or ? ")" : " ", b.is_or ? "(" : " ",
						     b.text, b.is_or ? ")" : ""),
					a.truth & b.truth, refusable, false };
	}
}

/* The kernel's side: a filter that is being read, for one call. */
struct reading {
	const char *at;
	const struct event_filter *filter;
	const struct call *call;
};

static uint64_t fetched(struct fetch fetch, const struct call *call)
{
	const struct fetch_source *source = fetch.source;
	uint64_t value;

	if (source->kind == SOURCE_MEMORY) {
		assert_string_equal(source->from->name, "di");
		value = bytes_number((struct bytes){ call->packet, sizeof(call->packet) },
				     (size_t)source->number, fetch.format.bits / 8, false);
	} else {
		value = text_is(source->name, "si") ? call->si : call->dx;
	}
	return fetch.format.kind == FORMAT_BITFIELD
		       ? low_bits(value >> fetch.format.shift, fetch.format.width)
		       : value;
}

static bool takes(struct reading *reading, const char *token)
{
	reading->at += strspn(reading->at, " ");
	if (!starts_with(reading->at, token))
		return false;
	reading->at += strlen(token);
	return true;
}

/* Both sides are cut to the field's type, and only a signed field takes a minus. */
static bool read_comparison(struct reading *reading)
{
	char *op, *end;

	if (takes(reading, "common_pid >= 0"))
		return true;
	if (takes(reading, "common_pid < 0"))
		return false;
	assert_true(takes(reading, "__where"));

	unsigned long field = strtoul(reading->at, &op, 10);

	assert_true(field < reading->filter->fields.count);
	op += strspn(op, " ");

	struct fetch fetch = reading->filter->fields.at[field];
	const char *operand = op + strspn(op, "=!<>& ");
	bool is_signed = fetch.format.kind == FORMAT_SIGNED;
	unsigned unused = 64U - fetch.format.bits;
	uint64_t number = strtoull(operand, &end, 0);

	assert_true(end > operand && (is_signed || *operand != '-'));
	reading->at = end;
	return holds(fetched(fetch, reading->call) << unused, op, number << unused, is_signed);
}

static bool read_alternatives(struct reading *reading);

static bool read_operand(struct reading *reading)
{
	if (takes(reading, "!"))
		return !read_operand(reading);
	if (!takes(reading, "("))
		return read_comparison(reading);

	bool inner = read_alternatives(reading);

	assert_true(takes(reading, ")"));
	return inner;
}

static bool read_alternatives(struct reading *reading)
{
	bool any = false;

	do {
		bool all = read_operand(reading);

		while (takes(reading, "&&"))
			all &= read_operand(reading);
		any |= all;
	} while (takes(reading, "||"));
	return any;
}

/* DWARF numbers dx, si and di as 1, 4 and 5. */
static struct moment moment_of(const struct call *call)
{
	return (struct moment){ .registers = { [1] = call->dx, [4] = call->si, [5] = 0x10000 },
				.memory_start = 0x10000,
				.memory = { call->packet, sizeof(call->packet) },
				.pid = 1,
				.task_name = "test" };
}

static enum value_status evaluate(struct question *question, const struct plan *plan,
				  const struct call *call, uint64_t *truth)
{
	struct moment moment = moment_of(call);
	struct machine_state state = moment_state(&moment);

	return term_evaluate(&state, condition_term(question->arena, plan->sites.at->condition), 32,
			     truth);
}

/* A bit for each call of which the first site's program sends a record. */
static uint32_t calls_sent(struct question *question, struct plan *plan, const struct call *calls)
{
	struct bpf_plan programs;
	uint32_t sent = 0;
	struct vm vm;

	plan->sites.count = 1;
	assert_true(plan_programs(question, plan, &programs, &vm));
	for (unsigned i = 0; i < CALLS; i++) {
		struct moment moment = moment_of(&calls[i]);

		vm.ring.count = 0;
		vm_run(&vm, &programs.probes.at->program, &moment, 0);
		sent |= vm.ring.count << i;
	}
	vm_free(&vm);
	return sent;
}

static void the_term_of_a_filter_means_what_c_does(void **state)
{
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (uint64_t seed = 1; seed <= FILTERS; seed++) {
		struct dice dice = { seed, question.arena };
		struct call calls[CALLS];
		struct plan plan = { 0 };

		for (unsigned i = 0; i < CALLS; i++)
			calls[i] = roll_call(&dice);

		struct filter filter = roll_filter(&dice, calls, 3);
		bool ok = plan_define(&question, DEFINITION, &plan) &&
			  plan_sites(&question, &plan, filter.text);

		check(filter.text, ok ? plan.sites.at->condition != NULL : filter.refusable);
		for (unsigned i = 0; ok && i < CALLS; i++) {
			uint64_t truth;

			check(filter.text,
			      evaluate(&question, &plan, &calls[i], &truth) == STATUS_KNOWN);
			check(filter.text, truth == (filter.truth >> i & 1));
		}
		check(filter.text, !ok || calls_sent(&question, &plan, calls) == filter.truth);
		question_clear(&question);
	}
}

/* NULL if it is refused. */
static const struct event_filter *lowered(struct question *question, const char *definition,
					  const char *where)
{
	struct plan plan = { 0 };

	assert_true(plan_define(question, definition, &plan));
	return plan_probes(question, where, "g", &plan) ? &plan.probes.at->filter : NULL;
}

static void a_lowered_filter_means_what_c_does(void **state)
{
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (uint64_t seed = 1; seed <= FILTERS; seed++) {
		struct dice dice = { seed, question.arena };
		struct call calls[CALLS];

		for (unsigned i = 0; i < CALLS; i++)
			calls[i] = roll_call(&dice);

		struct filter filter = roll_filter(&dice, calls, 3);
		const struct event_filter *kernels = lowered(&question, DEFINITION, filter.text);

		check(filter.text, kernels || filter.refusable);
		for (unsigned i = 0; kernels && i < CALLS; i++) {
			struct reading reading = { kernels->text, kernels, &calls[i] };

			check(filter.text, read_alternatives(&reading) == (filter.truth >> i & 1));
			check(filter.text, takes(&reading, "") && !*reading.at);
		}
		question_clear(&question);
	}
}

/* A filter with tests of `absent`, and the calls that it is surely and possibly true of. */
struct doubtful {
	const char *text;
	uint32_t surely, possibly;
};

static struct doubtful roll_doubtful(struct dice *dice, const struct call *calls, unsigned depth)
{
	if (!depth && !roll(dice, 3))
		return (struct doubtful){ "absent > 1", 0, UINT32_MAX };
	if (!depth) {
		struct filter test;

		do
			test = roll_comparison(dice, calls);
		while (test.refusable);
		return (struct doubtful){ test.text, test.truth, test.truth };
	}

	struct doubtful a = roll_doubtful(dice, calls, roll(dice, depth));
	struct doubtful b = roll_doubtful(dice, calls, depth - 1);

	switch (roll(dice, 3)) {
	case 0:
		return (struct doubtful){ arena_printf(dice->arena, "!(%s)", b.text), ~b.possibly,
					  ~b.surely };
	case 1:
		return (struct doubtful){ arena_printf(dice->arena, "(%s || %s)", a.text, b.text),
					  a.surely | b.surely, a.possibly | b.possibly };
	default:
		return (struct doubtful){ arena_printf(dice->arena, "%s && %s", a.text, b.text),
					  a.surely & b.surely, a.possibly & b.possibly };
	}
}

/* A bit for each call that the kernel records with the first site's probes of one kind. */
static uint32_t calls_recorded(const struct plan *plan, bool of_undecided, const struct call *calls)
{
	uint32_t recorded = 0;

	vec_each (probe, &plan->probes) {
		const struct event_filter *filter = &probe->filter;

		if (probe->site != plan->sites.at ||
		    (probe->purpose == COUNTS_UNDECIDED) != of_undecided)
			continue;
		for (unsigned i = 0; i < CALLS; i++)
			if (!filter->text ||
			    read_alternatives(&(struct reading){ filter->text, filter, &calls[i] }))
				recorded |= UINT32_C(1) << i;
	}
	return recorded;
}

static void a_hit_that_needs_a_lacking_value_is_undecided(void **state)
{
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (uint64_t seed = 1; seed <= FILTERS / 4; seed++) {
		struct dice dice = { seed, question.arena };
		struct call calls[CALLS];
		struct plan plan = { 0 };

		for (unsigned i = 0; i < CALLS; i++)
			calls[i] = roll_call(&dice);

		struct doubtful filter = roll_doubtful(&dice, calls, roll(&dice, 4));
		uint32_t undecided = filter.possibly & ~filter.surely;

		check(filter.text,
		      plan_define(&question, DEFINITION, &plan) &&
			      plan_define(&question, "other=" DEFINITION " absent=phase:s32",
					  &plan) &&
			      plan_probes(&question, filter.text, "g", &plan));
		check(filter.text, calls_recorded(&plan, false, calls) == filter.surely);
		check(filter.text, calls_recorded(&plan, true, calls) == undecided);
		for (unsigned i = 0; i < CALLS; i++) {
			uint64_t truth;

			if (evaluate(&question, &plan, &calls[i], &truth) == STATUS_KNOWN)
				check(filter.text,
				      !(undecided >> i & 1) && truth == (filter.surely >> i & 1));
			else
				check(filter.text, undecided >> i & 1);
		}
		question_clear(&question);
	}
}

static void what_the_kernel_would_misread_is_refused(void **state)
{
	static const char *const filters[] = {
		"whole == 65536",   "whole < -1",	   "small < 32768",
		"small == -32769",  "signed_bits == 32",   "signed_bits == -17",
		"some == 8",	    "port == 0x10000",	   "whole ~ 1",
		"whole == 1x",	    "whole == 1 &&",	   "(whole == 1",
		"whole = 1",	    "phase == 4294967294", "address == -2147483648",
		"whole == '\\xff'",
	};
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		check(filters[i], !lowered(&question, DEFINITION, filters[i]) &&
					  question.error->code == ERROR_SYNTAX);
}

static void text_is_compared_as_a_string(void **state)
{
	static const char *const cases[][3] = {
		{ "note == noted", "__where0 == \"noted\"", "+0(+32(%di))" },
		{ "label != \"a\\\"b\"", "!(__where0 == 'a\"b')", "+20(%di)" },
		{ "text ~ \"20*\"", "__where0 ~ \"[2]0*\"", "+0(%cx)" },
		{ "text == \"\\x41\\t\"", "__where0 == \"A\t\"", "+0(%cx)" },
	};
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct event_filter *filter =
			lowered(&question, "readable packet->note packet->label text", cases[i][0]);

		check(cases[i][0], filter && filter->fields.at->format.kind == FORMAT_STRING);
		assert_string_equal(filter->text, cases[i][1]);
		assert_string_equal(source_text(question.arena, filter->fields.at->source),
				    cases[i][2]);
	}
}

/* In this call, packet is 0x10000 and starts with the bytes 0xff and 0, and phase is BROKEN (-2).
 */
static void the_right_side_may_be_written_as_a_trace_shows_the_left(void **state)
{
	static const char *const true_of_call[] = {
		"readable if comm ~ t* && phase == -2",
		"readable if comm != a- && phase == -2",
		"readable p=packet:x16 if p == 0",
		"readable p=packet:x if p & 0x10000",
		"readable p=((char *)packet-0x10001):s if p < 0 && p > -2",
		"readable p=((char *)packet-0x20000):s if p < 0",
		"readable phase:u8 if phase == BROKEN",
		"readable c=*(char *)packet:char if c == '\\xff'",
		"readable phase:x if !(phase == 1|1<<3)",
	};
	const struct call call = { .si = 0xfffffffe, .packet = { 0xff } };
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (size_t i = 0; i < COUNT_OF(true_of_call); i++) {
		struct plan plan = { 0 };
		uint64_t truth;

		check(true_of_call[i], plan_define(&question, true_of_call[i], &plan) &&
					       plan_sites(&question, &plan, NULL));
		check(true_of_call[i],
		      evaluate(&question, &plan, &call, &truth) == STATUS_KNOWN && truth);
	}
}

int main(void)
{
	struct indexes indexes = { 0 };
	DEFER(indexes_free, &indexes);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(the_term_of_a_filter_means_what_c_does, &indexes),
		cmocka_unit_test_prestate(a_lowered_filter_means_what_c_does, &indexes),
		cmocka_unit_test_prestate(a_hit_that_needs_a_lacking_value_is_undecided, &indexes),
		cmocka_unit_test_prestate(what_the_kernel_would_misread_is_refused, &indexes),
		cmocka_unit_test_prestate(text_is_compared_as_a_string, &indexes),
		cmocka_unit_test_prestate(the_right_side_may_be_written_as_a_trace_shows_the_left,
					  &indexes),
	};

	indexes_of_release(&indexes, "traced");
	return cmocka_run_group_tests_name("filter", tests, NULL, NULL);
}

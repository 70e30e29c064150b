/*
 * Seeded arguments on seeded registers and memory. What the evaluator makes of each is compared
 * with what is decoded from its BPF program's record, and from the record that tracefs would make.
 * The site is readable() of the traced fixture, on x86-64.
 */
#include "tests/unit/unit.h"

#include <inttypes.h>

#include "tests/simulator/fetches.h"
#include "tests/unit/plan.h"
#include "tests/unit/sample.h"

enum { ARGUMENTS = 1500, MOMENTS = 8, PAGE = 4096, START = 0x10000 };

#define PICK(dice, array) ((array)[roll(dice, COUNT_OF(array))])

/* The first half of the page has numbers and pointers, and the second has short texts. */
static struct moment roll_moment(struct dice *dice)
{
	uint64_t *words = arena_array(dice->arena, uint64_t, PAGE / 8);
	uint8_t *texts = (uint8_t *)words + PAGE / 2;
	struct moment moment = { .memory_start = START,
				 .memory = { (uint8_t *)words, PAGE },
				 .pid = 1,
				 .task_name = "test" };

	for (size_t i = 0; i < PAGE / 16; i++) {
		const uint64_t choices[] = { roll_bits(dice, 64), START + 8 * roll(dice, 200),
					     START + PAGE / 2 + 8 * roll(dice, 200) };

		words[i] = PICK(dice, choices);
	}
	for (size_t i = 0; i < PAGE / 2; i++)
		texts[i] = (uint8_t)"ab\0"[roll(dice, 3)];
	for (size_t i = 0; i < MOMENT_REGISTERS; i++)
		moment.registers[i] = words[i];
	if (roll(dice, 8))
		moment.registers[5] = START + 8 * roll(dice, 200);
	return moment;
}

static const char *roll_number(struct dice *dice, unsigned depth)
{
	static const char *const values[] = { "packet->whole",
					      "packet->signed_bits",
					      "packet->low",
					      "packet->next->whole",
					      "packet->label[1]",
					      "ntohs(packet->port)",
					      "phase",
					      "(long)text",
					      "*text" };
	static const char *const types[] = { "(char)", "(unsigned short)", "(int)", "(unsigned)",
					     "(long)", "(unsigned long)",  "-",	    "~",
					     "!" };
	static const char *const operators[] = { "+",  "-",  "*", "/",	"%",  "&",  "|", "^",
						 "<<", ">>", "<", ">=", "==", "&&", "||" };

	if (!depth || !roll(dice, 5))
		return roll(dice, 4) ? PICK(dice, values)
				     : arena_printf(dice->arena, "%#" PRIx64, roll_bits(dice, 40));

	const char *left = roll_number(dice, depth - 1), *right = roll_number(dice, depth - 1);

	if (!roll(dice, 4))
		return arena_printf(dice->arena, "(%s(%s))", PICK(dice, types), left);
	if (!roll(dice, 8))
		return arena_printf(dice->arena, "(%s ? %s : %s)", left, right, PICK(dice, values));
	return arena_printf(dice->arena, "(%s %s %s)", left, PICK(dice, operators), right);
}

static const char *roll_argument(struct dice *dice)
{
	static const char *const others[] = { "packet->port",
					      "packet->address:ip4",
					      "packet->label",
					      "packet->note",
					      "packet->inner",
					      "packet->next->note:string",
					      "text",
					      "text:u8[4]",
					      "text:text(3)",
					      "packet->whole:b3@2/16",
					      "(text == \"ab\")",
					      "(text ~ \"a*a\")",
					      "$comm" };

	return roll(dice, 4) ? roll_number(dice, 3) : PICK(dice, others);
}

static bool define(struct question *question, enum backend backend, const char *argument,
		   struct plan *plan)
{
	question->options.backend = backend;
	return plan_define(question, arena_join(question->arena, "readable x=", argument), plan);
}

static struct datum evaluated(struct question *question, const struct plan *plan,
			      const struct moment *moment)
{
	struct machine_state state = moment_state(moment);

	return decode_value(&(struct decoder){ .state = &state, .arena = question->arena },
			    plan->sites.at->arguments.at->display);
}

static struct datum decoded(struct question *question, const struct plan *plan, struct bytes record)
{
	struct decoder decoder = { .record = record,
				   .slots = plan->sites.at->slots,
				   .word = 8,
				   .arena = question->arena };

	return decode_value(&decoder, plan->sites.at->values.items.at);
}

/* Where a read faults and a division is by zero too, either may be told. */
static bool agree(struct datum wanted, struct datum got)
{
	if (!datum_is_known(&wanted))
		return !datum_is_known(&got);

	/* A struct that cannot be read at all is one fault. */
	if (got.kind == DATUM_FAULT && wanted.items.count)
		return wanted.items.at->kind == DATUM_FAULT;
	return datum_order(&wanted, &got) == 0;
}

static void bpf_gives_what_the_evaluator_does(void **state)
{
	struct question question;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (uint64_t seed = 1; seed <= ARGUMENTS; seed++) {
		struct dice dice = { seed, question.arena };
		const char *argument = roll_argument(&dice);
		struct plan plan = { 0 };
		struct bpf_plan programs;
		struct vm vm;

		check(argument, define(&question, BACKEND_BPF, argument, &plan) &&
					plan_sites(&question, &plan, NULL) &&
					plan_programs(&question, &plan, &programs, &vm));
		for (unsigned i = 0; i < MOMENTS; i++) {
			struct moment moment = roll_moment(&dice);

			vm_run(&vm, &programs.probes.at->program, &moment, 0);
			check(argument, vm.ring.count == i + 1 &&
						agree(evaluated(&question, &plan, &moment),
						      decoded(&question, &plan, vm.ring.at[i])));
		}
		vm_free(&vm);
		question_clear(&question);
	}
}

static void tracefs_gives_what_the_evaluator_does(void **state)
{
	struct question question;
	unsigned taken = 0;

	question_begin(&question, *state, &TRACE_OPTIONS);
	DEFER(question_end, &question);
	for (uint64_t seed = 1; seed <= ARGUMENTS; seed++) {
		struct dice dice = { seed, question.arena };
		const char *argument = roll_argument(&dice);
		struct plan plan = { 0 };

		if (!define(&question, BACKEND_TRACEFS, argument, &plan)) {
			check(argument, question.error->code == ERROR_UNAVAILABLE);
			continue;
		}
		check(argument, plan_probes(&question, NULL, "g", &plan));

		struct trace_probe *probe = plan.probes.at;

		check(argument, probe_lay_out(&question, probe,
					      line_format(&probe->line, NULL, 8, question.arena)));
		for (unsigned i = 0; i < MOMENTS; i++) {
			struct moment moment = roll_moment(&dice);

			check(argument,
			      agree(evaluated(&question, &plan, &moment),
				    decoded(&question, &plan,
					    line_record(&probe->line, &moment, question.arena))));
		}
		taken++;
		question_clear(&question);
	}
	assert_true(taken > ARGUMENTS / 2);
}

int main(void)
{
	struct indexes indexes;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(bpf_gives_what_the_evaluator_does, &indexes),
		cmocka_unit_test_prestate(tracefs_gives_what_the_evaluator_does, &indexes),
	};

	indexes_of_release(&indexes, "traced");
	DEFER(indexes_free, &indexes);
	return cmocka_run_group_tests_name("back ends", tests, NULL, NULL);
}

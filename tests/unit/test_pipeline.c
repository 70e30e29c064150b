/* Stages run on other threads, where cmocka cannot assert, so they only take notes. */
#include "tests/unit/unit.h"

#include <pthread.h>
#include <sched.h>

#include "indexer/pipeline.h"

enum { STAGES = 4, JOBS = 200, NONE = JOBS };

struct notes {
	pthread_mutex_t lock;
	uint32_t failing_job, failing_stage;
	uint32_t stages_done[JOBS];
	uint32_t runs[STAGES], order[STAGES][JOBS];
	uint32_t busy[STAGES], most_busy[STAGES];
	uint32_t most_under_way;
	uint32_t prefetches_run[STAGES];
	bool out_of_turn;
};

static bool take_notes(struct notes *notes, uint32_t stage, uint32_t job, struct error *error)
{
	pthread_mutex_lock(&notes->lock);
	notes->out_of_turn |= notes->stages_done[job] != stage;
	notes->order[stage][notes->runs[stage]++ % JOBS] = job;
	if (++notes->busy[stage] > notes->most_busy[stage])
		notes->most_busy[stage] = notes->busy[stage];
	if (notes->runs[0] - notes->runs[STAGES - 1] > notes->most_under_way)
		notes->most_under_way = notes->runs[0] - notes->runs[STAGES - 1];
	pthread_mutex_unlock(&notes->lock);

	/* Lets later jobs overtake this one. */
	if ((job + stage) % 7 == 0)
		sched_yield();

	pthread_mutex_lock(&notes->lock);
	notes->busy[stage]--;
	notes->stages_done[job]++;
	pthread_mutex_unlock(&notes->lock);
	return job != notes->failing_job || stage != notes->failing_stage ||
	       fail(error, ERROR_INPUT, "job %u", job);
}

static bool first(void *notes, uint32_t job, struct error *error)
{
	return take_notes(notes, 0, job, error);
}

static bool second(void *notes, uint32_t job, struct error *error)
{
	return take_notes(notes, 1, job, error);
}

static bool third(void *notes, uint32_t job, struct error *error)
{
	return take_notes(notes, 2, job, error);
}

static bool fourth(void *notes, uint32_t job, struct error *error)
{
	return take_notes(notes, 3, job, error);
}

static struct pipeline four_stages(uint32_t jobs, uint32_t threads, struct arena *arena)
{
	struct notes *notes = arena_new(arena, struct notes);

	pthread_mutex_init(&notes->lock, NULL);
	notes->failing_job = NONE;
	return (struct pipeline){ .stages = { { first, false },
					      { second, true },
					      { third, false },
					      { fourth, true } },
				  .context = notes,
				  .jobs = jobs,
				  .threads = threads };
}

static void ordered_stages_take_one_job_at_a_time_in_order(void **state)
{
	static const uint32_t job_counts[] = { 0, 1, 3, JOBS };

	for (uint32_t i = 0; i < 4 * COUNT_OF(job_counts); i++) {
		struct pipeline pipeline = four_stages(job_counts[i / 4], 1U << i % 4, *state);
		const struct notes *notes = pipeline.context;
		struct error error;

		assert_true(pipeline_run(&pipeline, &error));
		assert_false(notes->out_of_turn);
		assert_true(notes->most_under_way <= 4 * pipeline.threads);
		for (uint32_t stage = 0; stage < STAGES; stage++) {
			bool ordered = pipeline.stages[stage].ordered;

			assert_int_equal(notes->runs[stage], pipeline.jobs);
			assert_true(notes->most_busy[stage] <= (ordered ? 1 : pipeline.threads));
			for (uint32_t job = 0; ordered && job < pipeline.jobs; job++)
				assert_int_equal(notes->order[stage][job], job);
		}
	}
}

static void stages_end_at_the_first_gap(void **state)
{
	struct pipeline pipeline = four_stages(JOBS, 3, *state);
	const struct notes *notes = pipeline.context;
	struct error error;

	pipeline.stages[2].run = NULL;
	assert_true(pipeline_run(&pipeline, &error));
	for (uint32_t job = 0; job < JOBS; job++)
		assert_int_equal(notes->stages_done[job], 2);
}

static void prefetch(void *notes, uint32_t number)
{
	((struct notes *)notes)->prefetches_run[number]++;
}

static void each_prefetch_is_run_once(void **state)
{
	static const uint32_t due[STAGES] = { 0, 0, 7, JOBS / 2 };
	struct pipeline pipeline = four_stages(JOBS, 3, *state);
	const struct notes *notes = pipeline.context;
	struct error error;

	pipeline.run_prefetch = prefetch;
	pipeline.due = due;
	pipeline.prefetches = COUNT_OF(due);
	assert_true(pipeline_run(&pipeline, &error));
	for (uint32_t i = 0; i < COUNT_OF(due); i++)
		assert_int_equal(notes->prefetches_run[i], 1);
}

static void a_failure_stops_the_run_and_gives_its_error(void **state)
{
	for (uint32_t i = 0; i < 2 * STAGES; i++) {
		struct pipeline pipeline = four_stages(JOBS, i < STAGES ? 1 : 4, *state);
		struct notes *notes = pipeline.context;
		struct error error;

		notes->failing_job = 50;
		notes->failing_stage = i % STAGES;
		assert_false(pipeline_run(&pipeline, &error));
		assert_int_equal(error.code, ERROR_INPUT);
		assert_string_equal(error.message, "job 50");
		assert_int_equal(notes->stages_done[50], notes->failing_stage + 1);
		assert_true(notes->runs[STAGES - 1] <= 51);
		assert_true(notes->runs[0] <= 50 + 4 * pipeline.threads);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(ordered_stages_take_one_job_at_a_time_in_order),
		TEST(stages_end_at_the_first_gap),
		TEST(each_prefetch_is_run_once),
		TEST(a_failure_stops_the_run_and_gives_its_error),
	};

	return cmocka_run_group_tests_name("pipeline", tests, NULL, NULL);
}

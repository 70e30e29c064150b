/* A survey of the simulated kernel. Its recording is one system call of one thread. */
#include "query/engine/tracefs/survey.h"

#include "tests/simulator/recording.h"

static struct playback playback;
static uint32_t thread;

bool survey_plan(struct survey *survey, struct question *question, const struct kernel *kernel,
		 const struct trace_options *options)
{
	(void)options;
	*survey = (struct survey){ .instance = { .question = question, .kernel = kernel } };
	return true;
}

bool survey_start(struct survey *survey, const u64_vec *pids, bool with_workers)
{
	(void)with_workers;
	playback_open(&playback, getenv("PROBEDEX_RECORDING"), survey->instance.question->arena);
	thread = (uint32_t)*pids->at;
	return true;
}

void survey_poll(struct survey *survey)
{
	(void)survey;
}

/* All of it comes at once, since the recording's clock is not this machine's. */
bool survey_next(struct survey *survey, uint64_t until, struct survey_record *record)
{
	const struct moment *moment = &playback.moment;

	(void)survey, (void)until;
	for (uint32_t depth = moment->callers.count; playback_step(&playback);
	     depth = moment->callers.count) {
		if (moment->callers.count > depth) {
			*record = (struct survey_record){ .thread = thread,
							  .time = moment->time,
							  .function = moment->registers[MOMENT_IP],
							  .caller = *vec_last(&moment->callers) };
			return true;
		}
	}
	return false;
}

void survey_end(struct survey *survey)
{
	(void)survey;
}

#include "indexer/pipeline.h"

#include <glib.h>
#include <pthread.h>
#include <time.h>

struct job {
	uint8_t stage; /* its next */
	bool busy;
};

struct run {
	const struct pipeline *pipeline;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job *jobs;
	uint32_t oldest;	   /* the first job that is not done */
	uint32_t turn[MAX_STAGES]; /* how many jobs each stage has done */
	uint32_t next_prefetch;
	struct error *error;
	bool failed;
};

static bool is_done(const struct run *run, uint32_t job)
{
	return run->jobs[job].stage == MAX_STAGES ||
	       !run->pipeline->stages[run->jobs[job].stage].run;
}

static double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool run_prefetch(struct run *run)
{
	const struct pipeline *pipeline = run->pipeline;
	uint32_t prefetch = run->next_prefetch;

	if (prefetch == pipeline->prefetches || pipeline->due[prefetch] > run->oldest)
		return false;
	run->next_prefetch++;
	pthread_mutex_unlock(&run->lock);
	pipeline->run_prefetch(pipeline->context, prefetch);
	pthread_mutex_lock(&run->lock);
	return true;
}

/* Waits for a job that can go on. False when there will be none. */
static bool claim(struct run *run, uint32_t *claimed)
{
	const struct pipeline *pipeline = run->pipeline;
	uint32_t window = 2 * pipeline->threads + 2;

	while (!run->failed && run->oldest < pipeline->jobs) {
		if (run_prefetch(run))
			continue;
		for (uint32_t job = run->oldest; job < MIN(pipeline->jobs, run->oldest + window);
		     job++) {
			uint8_t stage = run->jobs[job].stage;

			if (run->jobs[job].busy || is_done(run, job) ||
			    (pipeline->stages[stage].ordered && run->turn[stage] != job))
				continue;
			run->jobs[job].busy = true;
			*claimed = job;
			return true;
		}
		pthread_cond_wait(&run->changed, &run->lock);
	}
	return false;
}

static void *work(void *data)
{
	struct run *run = data;
	struct error error;
	uint32_t job;

	pthread_mutex_lock(&run->lock);
	while (claim(run, &job)) {
		uint8_t stage = run->jobs[job].stage;

		pthread_mutex_unlock(&run->lock);

		double started = thread_seconds();
		bool ok = run->pipeline->stages[stage].run(run->pipeline->context, job, &error);

		pthread_mutex_lock(&run->lock);
		if (run->pipeline->seconds)
			run->pipeline->seconds[stage] += thread_seconds() - started;
		if (!ok && !run->failed)
			*run->error = error;
		run->failed |= !ok;
		run->turn[stage]++;
		run->jobs[job] = (struct job){ .stage = stage + 1 };
		while (run->oldest < run->pipeline->jobs && is_done(run, run->oldest))
			run->oldest++;
		pthread_cond_broadcast(&run->changed);
	}
	pthread_mutex_unlock(&run->lock);
	return NULL;
}

bool pipeline_run(const struct pipeline *pipeline, struct error *error)
{
	g_autofree struct job *jobs = g_new0(struct job, pipeline->jobs + 1);
	g_autofree pthread_t *helpers = g_new(pthread_t, pipeline->threads);
	struct run run = { .pipeline = pipeline,
			   .lock = PTHREAD_MUTEX_INITIALIZER,
			   .changed = PTHREAD_COND_INITIALIZER,
			   .jobs = jobs,
			   .error = error };
	uint32_t started = 0;

	/* The caller works too, so the jobs get done even if no thread can be started. */
	while (started + 1 < MIN(pipeline->threads, pipeline->jobs) &&
	       pthread_create(&helpers[started], NULL, work, &run) == 0)
		started++;
	work(&run);
	while (started)
		pthread_join(helpers[--started], NULL);
	return !run.failed;
}

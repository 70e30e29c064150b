#include "query/trace/choice.h"

#include "query/trace/bpf_engine.h"
#include "query/trace/tracefs_engine.h"

static struct engine *planned(struct engine *engine)
{
	return engine->operations->plan(engine) ? engine : NULL;
}

/* A tally of recorded hits is not exact once some are lost. */
static enum shortfall worst_shortfall(const struct engine *engine)
{
	enum shortfall worst = engine->keys ? SHORT_OF_EXACT : SHORT_OF_NOTHING;

	vec_each (site, engine->sites)
		worst = site->shortfall > worst ? site->shortfall : worst;
	return worst;
}

static bool needs_tracefs(const traced_site_vec *sites)
{
	vec_each (site, sites)
		if (site->condition && !site->condition->term)
			return true;
	return false;
}

static bool needs_bpf(const traced_site_vec *sites)
{
	vec_each (site, sites)
		if (site->probe->site.tracepoint || site->probe->site.wide ||
		    site->probe->site.breakpoint || site->event->span)
			return true;
	return false;
}

static bool is_bpf_better(const struct engine *common, enum shortfall shortfall,
			  const traced_site_vec *asked)
{
	struct question *question = common->question;

	/* A dry run away from any kernel shows the plan that needs least of one. */
	if (!shortfall ||
	    (shortfall == SHORT_OF_EXACT &&
	     (needs_tracefs(asked) || !kernel_has_bpf(common->kernel, question->arena))))
		return false;
	if (common->options->dry_run)
		return true;

	struct error of_tracefs = *question->error;

	if (bpf_engine_is_usable(common->kernel, question))
		return true;
	question_warn(question, "BPF would do this better, but cannot be used: %s",
		      question->error->message);
	*question->error = of_tracefs;
	return false;
}

struct engine *engine_choose_and_plan(struct engine common)
{
	struct question *question = common.question;
	const struct trace_options *options = common.options;

	if (question->options.backend == BACKEND_TRACEFS)
		return planned(tracefs_engine_new(common));
	if (options->engine == ENGINE_BPF || needs_bpf(common.sites) ||
	    (!options->dry_run && kernel_pid_namespace()))
		return planned(bpf_engine_new(common));

	traced_site_vec asked = *common.sites;

	vec_detach(question->arena, &asked);

	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	struct engine *engine = planned(tracefs_engine_new(common));
	struct remarks of_tracefs = question_swap_remarks(question, outer);

	if (is_bpf_better(&common, engine ? worst_shortfall(engine) : SHORT_OF_ASKED, &asked)) {
		*common.sites = asked;
		question_note(question,
			      "the trace uses BPF, as tracefs cannot do all of it exactly");
		return planned(bpf_engine_new(common));
	}
	question_adopt(question, &of_tracefs);
	return engine;
}

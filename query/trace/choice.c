#include "query/trace/choice.h"

#include "query/trace/bpf_engine.h"
#include "query/trace/tracefs_engine.h"

static struct engine *planned(struct engine *engine)
{
	return engine->operations->plan(engine) ? engine : NULL;
}

static enum shortfall worst_shortfall(const traced_site_vec *sites)
{
	enum shortfall worst = SHORT_OF_NOTHING;

	vec_each (site, sites)
		if (site->shortfall > worst)
			worst = site->shortfall;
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

/* What an engine made of the sites. The trace's own sites and remarks are as they were. */
struct trial {
	struct engine *engine; /* NULL if it failed, with: */
	struct error error;
	traced_site_vec sites;
	struct remarks remarks;
};

static struct trial try_engine(struct engine *engine)
{
	struct question *question = engine->question;
	traced_site_vec asked = *engine->sites;
	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	struct trial trial;

	/* BPF follows the modules that the definitions involve. */
	vec_each (module, &outer.involved)
		question_involve(question, *module);
	vec_detach(question->arena, engine->sites);
	trial.engine = planned(engine);
	trial.error = *question->error;
	trial.sites = *engine->sites;
	trial.remarks = question_swap_remarks(question, outer);
	*engine->sites = asked;
	return trial;
}

static struct engine *accept_trial(const struct engine *common, const struct trial *trial)
{
	*common->sites = trial->sites;
	*common->question->error = trial->error;
	question_adopt(common->question, &trial->remarks);
	return trial->engine;
}

/* A tally of recorded hits is not exact once some are lost. */
static enum shortfall tracefs_shortfall(const struct trial *trial)
{
	if (!trial->engine)
		return SHORT_OF_ASKED;

	enum shortfall worst = worst_shortfall(&trial->sites);

	return !worst && trial->engine->keys ? SHORT_OF_EXACT : worst;
}

static bool bpf_does_all(const struct trial *trial)
{
	return trial->engine && !trial->engine->lacks_addresses && !worst_shortfall(&trial->sites);
}

/* BPF is there. It comes first, since nothing of it stays armed if probedex is killed. */
static struct engine *choose_with_bpf(struct engine common)
{
	struct trial bpf = try_engine(bpf_engine_new(common));

	if (bpf_does_all(&bpf))
		return accept_trial(&common, &bpf);

	struct trial tracefs = try_engine(tracefs_engine_new(common));
	enum shortfall shortfall = tracefs_shortfall(&tracefs);

	if (shortfall == SHORT_OF_ASKED ||
	    (shortfall == SHORT_OF_EXACT && !needs_tracefs(common.sites)))
		return accept_trial(&common, &bpf);
	question_note(common.question, "the trace uses tracefs, as BPF cannot do all of it");
	return accept_trial(&common, &tracefs);
}

/* The question's error says why BPF cannot be used. */
static struct engine *choose_without_bpf(struct engine common)
{
	struct question *question = common.question;
	struct error why = *question->error;
	struct trial tracefs = try_engine(tracefs_engine_new(common));

	if (tracefs_shortfall(&tracefs))
		question_warn(question, "BPF would do this better, but cannot be used: %s",
			      why.message);
	else
		question_note(question, "the trace uses tracefs, as %s", why.message);
	return accept_trial(&common, &tracefs);
}

/* A dry run away from any kernel shows the plan that needs least of one. */
static struct engine *choose_without_kernel(struct engine common)
{
	struct trial tracefs = try_engine(tracefs_engine_new(common));

	if (tracefs_shortfall(&tracefs) != SHORT_OF_ASKED)
		return accept_trial(&common, &tracefs);
	question_note(common.question, "the trace uses BPF, as tracefs cannot do all of it");
	return planned(bpf_engine_new(common));
}

struct engine *engine_choose_and_plan(struct engine common)
{
	struct question *question = common.question;
	const struct trace_options *options = common.options;

	if (question->options.backend == BACKEND_TRACEFS)
		return planned(tracefs_engine_new(common));
	if (options->engine == ENGINE_BPF || needs_bpf(common.sites))
		return planned(bpf_engine_new(common));
	if (options->dry_run)
		return kernel_has_bpf(common.kernel, question->arena)
			       ? choose_with_bpf(common)
			       : choose_without_kernel(common);
	if (kernel_pid_namespace())
		return planned(bpf_engine_new(common));
	return bpf_engine_is_usable(common.kernel, question) ? choose_with_bpf(common)
							     : choose_without_bpf(common);
}

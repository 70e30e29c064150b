#include "query/trace/choice.h"

#include "query/engine/bpf/engine.h"
#include "query/engine/tracefs/engine.h"

static struct engine *planned(struct engine *engine)
{
	return engine->operations->plan(engine) ? engine : NULL;
}

static bool needs_bpf(const traced_site_vec *sites)
{
	vec_each (site, sites)
		if (site->probe->site.attachment != ATTACH_KPROBE || site->event->role != ROLE_HIT)
			return true;
	return false;
}

static bool is_complete(const traced_site_vec *sites)
{
	vec_each (site, sites)
		if (site->is_incomplete)
			return false;
	return true;
}

/*
 * A BPF program must be given the addresses of the globals that it reads, while the kernel looks up
 * those of a fetch argument itself. So tracefs serves while addresses are hidden, or a module is
 * not loaded yet, if it can do all the rest.
 */
static struct engine *plan_with_addresses(struct engine common)
{
	struct question *question = common.question;
	traced_site_vec asked = *common.sites;
	struct trial trial = trial_begin(question);

	vec_detach(question->arena, &asked);

	struct engine *bpf = planned(bpf_engine_new(common));

	if (!bpf || !bpf->lacks_addresses) {
		trial_keep(&trial);
		return bpf;
	}

	struct diagnostics of_bpf = trial_undo(&trial);
	traced_site_vec sites_of_bpf = *common.sites;

	*common.sites = asked;
	trial = trial_begin(question);

	struct engine *tracefs = planned(tracefs_engine_new(common));

	if (tracefs && is_complete(common.sites)) {
		trial_keep(&trial);
		question_note(question,
			      "the trace uses tracefs, as BPF would lack the address of a global");
		return tracefs;
	}
	trial_undo(&trial);
	question_adopt(question, &of_bpf);
	*common.sites = sites_of_bpf;
	return bpf;
}

struct engine *engine_choose_and_plan(struct engine common)
{
	struct question *question = common.question;
	const struct trace_options *options = common.options;

	if (question->options.backend == BACKEND_TRACEFS)
		return planned(tracefs_engine_new(common));
	if (options->engine == ENGINE_BPF || options->dry_run || needs_bpf(common.sites) ||
	    kernel_pid_namespace())
		return planned(bpf_engine_new(common));
	if (bpf_engine_is_usable(common.kernel, question))
		return plan_with_addresses(common);
	question_warn(question, "the trace uses tracefs, as %s", question->error->message);
	return planned(tracefs_engine_new(common));
}

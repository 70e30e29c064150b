#include "query/plan/system_calls.h"

#include "query/expr/snippets.h"
#include "query/scope/tracepoints.h"

/* What is the same for all calls. The tracepoints' first argument is the saved registers. */
struct kernel_terms {
	const struct term *at_entry, *at_exit, *is_foreign;
};

static struct kernel_terms kernel_terms_of(struct question *question)
{
	bool is_x86 = question->indexes->arch->machine == EM_X86_64;
	struct term saved = { .kind = TERM_ARGUMENT, .number = 1 };
	struct term number = { .kind = TERM_ARGUMENT, .number = 2 };
	struct snippets snippets = snippets_of_kernel(question);

	snippets_define(&snippets, "saved", term_new(question->arena, saved));

	/* These bits are TS_COMPAT and TIF_32BIT. */
	return (struct kernel_terms){
		term_new(question->arena, number),
		snippet_term(&snippets, is_x86 ? "((struct pt_regs *)saved)->orig_ax"
					       : "((struct pt_regs *)saved)->syscallno"),
		snippet_term(&snippets, is_x86 ? "current->thread_info.status & 2"
					       : "current->thread_info.flags & (1 << 22)")
	};
}

static bool reads(const struct term *term, const void *text)
{
	return term_contains(term, text);
}

static void plan_entry(struct question *question, struct traced_site *site, uint32_t number)
{
	struct traced_system_call *call = &site->system_call;
	term_vec texts = system_call_texts(question, &site->probe->site);

	call->entry = number;
	vec_each (text, &texts)
		if (site->event->role == ROLE_HIT && traced_site_has_term(site, reads, *text))
			vec_push(question->arena, &call->texts, *text);
	if (call->texts.count)
		call->arguments = system_call_arguments(question, &site->probe->site);
}

bool system_calls_plan(struct question *question, traced_site_vec *sites)
{
	const struct traced_site *entry = NULL;
	struct kernel_terms terms = { 0 };

	vec_each (site, sites) {
		const struct site *own = &site->probe->site;

		if (!own->system_call)
			continue;
		if (!terms.at_entry)
			terms = kernel_terms_of(question);
		if (!terms.at_exit || !terms.is_foreign)
			return fail(
				question->error, ERROR_UNSUPPORTED,
				"this kernel's tasks do not tell their system call; trace raw_syscalls:sys_enter");
		if (own->attachment != ATTACH_KPROBE) {
			site->system_call.number = own->system_call->phase == SYSTEM_CALL_ENTRY
							   ? terms.at_entry
							   : terms.at_exit;
			site->system_call.is_foreign = terms.is_foreign;
		}
		if (own->system_call->phase == SYSTEM_CALL_ENTRY) {
			plan_entry(question, site, (uint32_t)(site - sites->at));
			entry = site;
		} else if (own->system_call->phase == SYSTEM_CALL_LATE && entry) {
			site->system_call.entry = entry->system_call.entry;
			site->dropped |= !entry->system_call.texts.count;
		}
	}
	return true;
}

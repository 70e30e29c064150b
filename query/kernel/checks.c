#include "query/kernel/checks.h"

#include "query/sites/symbols.h"

bool check_modules(const struct kernel *kernel, struct question *question)
{
	vec_each (module, &question->remarks.involved) {
		enum module_state state =
			kernel_compare(kernel, *module, question->arena, question->error);

		if (state == MODULE_DIFFERS)
			return false;
		if (state == MODULE_ABSENT)
			question_warn(question,
				      "%s; the probe takes effect when it is loaded, and is right "
				      "only for the build that was indexed",
				      question->error->message);
	}
	return true;
}

bool check_vmlinux(const struct kernel *kernel, struct question *question)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	return !vmlinux ||
	       kernel_compare(kernel, vmlinux, question->arena, question->error) == MODULE_MATCHES;
}

const char *events_why_silent(const struct kernel *kernel, struct question *question,
			      const event_vec *events)
{
	/* The ftrace site may follow an instruction that marks the entry. */
	enum { LAST_FTRACE_OFFSET = 4 };
	bool at_entry = false;

	vec_each (event, events)
		vec_each (probe, &event->probes)
			at_entry |= !probe->site.module ||
				    address_symbol(probe->site.module, probe->site.at.address, NULL)
						    .offset <= LAST_FTRACE_OFFSET;
	return kernel_why_silent(
		kernel, at_entry && question->indexes->capabilities & CAN_PROBE_FTRACE_SITE,
		question->arena);
}

#include "query/explain/reports.h"

#include "query/events/define.h"
#include "query/explain/returns.h"

/* A survey knows a thread by this id, which a PID namespace does not change. */
#define THREAD "thread=current->pid"

#define FILES "current->files->fdt"
#define OPEN_FILE(fd)                                                          \
	"((unsigned)" fd " < " FILES "->max_fds ? " FILES "->fd[(unsigned)" fd \
	"] : (struct file *)0)"

/* The values of a system call, given the registers of its number and its first two arguments. */
#define SYSTEM_CALL(number, first, second, is_32_bit)                                           \
	"result=ret", THREAD, "has_filter=(current->seccomp.mode == 2)", "number=(int)" number, \
		"is_32_bit=(" is_32_bit ")",                                                    \
		"entry=(sys_call_table[(unsigned)" number                                       \
		" < sizeof(sys_call_table) / 8 ? (unsigned)" number " : 0]):symbol",            \
		"has_entry=((unsigned)" number " < sizeof(sys_call_table) / 8)",                \
		"first=((char *)" first ")", "second=((char *)" second ")",                     \
		"socket=((struct socket *)" OPEN_FILE(first) "->private_data)->sk:x64",         \
		"mapping=" OPEN_FILE(first) "->f_mapping:x64"

enum { MOST_VALUES = 11 };

/* Of several with one kind, the first that fits the kernel counts. It must give its first value. */
static const struct report_form {
	enum report_kind kind;
	const char *point, *filter;
	const char *values[MOST_VALUES];
} forms[] = {
	{ REPORT_SYSTEM_CALL,
	  "t:raw_syscalls:sys_exit",
	  "ret < 0 && ret >= -4095 && sizeof(regs->orig_ax)",
	  { SYSTEM_CALL("regs->orig_ax", "regs->di", "regs->si",
			"current->thread_info.status & 2") } },
	{ REPORT_SYSTEM_CALL,
	  "t:raw_syscalls:sys_exit",
	  "ret < 0 && ret >= -4095",
	  { SYSTEM_CALL("regs->syscallno", "regs->orig_x0", "regs->regs[1]",
			"regs->pstate & 0x10") } },
	{ REPORT_NETLINK, "netlink_ack", "err < 0", { "result=err", THREAD, "text=extack->_msg" } },
	{ REPORT_COMPLETION,
	  "t:io_uring:io_uring_complete",
	  "cqe->res < 0",
	  { "result=cqe->res", THREAD } },
	{ REPORT_COMPLETION, "t:io_uring:io_uring_complete", "res < 0", { "result=res", THREAD } },
	{ REPORT_SOCKET_ERROR,
	  "sk_getsockopt",
	  "optname == 4 && sk->sk_err",
	  { "result=(-sk->sk_err)", THREAD, "socket=sk:x64" } },
	{ REPORT_SOCKET_ERROR,
	  "sock_getsockopt",
	  "optname == 4 && sock->sk->sk_err",
	  { "result=(-sock->sk->sk_err)", THREAD, "socket=sock->sk:x64" } },
	{ REPORT_SIGNAL,
	  "t:signal:signal_deliver",
	  "(unsigned long)ka->sa.sa_handler > 1",
	  { "signal=sig", "flags=ka->sa.sa_flags", "code=info->si_code",
	    "sender=info->_sifields._kill._pid" } },

	/* Where there is log_store(), the tracepoint fires only later, and only for a console. */
	{ REPORT_LOGGED, "log_store", NULL, { "text=text:text(text_len)" } },
	{ REPORT_LOGGED, "t:printk:console", NULL, { "text=text:text(len)" } },
	{ REPORT_MOUNT_MESSAGE,
	  "logfc%return",
	  "$entry(log)",
	  { "text=$entry(log)->buffer[($entry(log)->head - 1) & 7]" } },
	{ REPORT_WORKER, "t:io_uring:io_uring_queue_async_work", NULL, { THREAD } },
	{ REPORT_SOCKET_STORE,
	  "sock_def_error_report",
	  "sk->sk_err",
	  { "result=(-sk->sk_err)", "object=sk:x64" } },
	{ REPORT_WRITE_BACK, "__filemap_set_wb_err", NULL, { "result=err", "object=mapping:x64" } },

	/* perror() writes to a copy of the descriptor. */
	{ REPORT_STANDARD_ERROR,
	  "ksys_write",
	  "fd != 1 && " OPEN_FILE("fd") " == " FILES "->fd[2]",
	  { "text=buf:text(count)" } },
};

static bool defines(struct question *question, const struct definition *definition,
		    event_vec *events)
{
	struct trial trial = trial_begin(question);

	question->options.module = NULL;
	question->options.no_inlines = false;
	question->options.missing = MISSING_FILL;

	struct definition copy = *definition;
	bool defined = events_define(question, &copy, events);

	trial_keep_quietly(&trial);
	return defined;
}

/* Whether the definition's sites can give a value, which is then added to it. */
static bool add_value(struct question *question, struct definition *definition, const char *text)
{
	struct definition alone = { .point = definition->point };

	if (!arguments_parse(text, question->arena, &alone.arguments, question->error) ||
	    !defines(question, &alone, &(event_vec){ 0 }))
		return false;
	vec_push(question->arena, &definition->arguments, *alone.arguments.at);
	return true;
}

static bool add_form(struct question *question, const struct report_form *form, event_vec *events)
{
	struct definition definition;

	if (!definition_parse(form->point, question->arena, &definition, question->error))
		return false;

	/* A filter that cannot be applied would fail only when the whole trace is planned. */
	struct definition test = definition;

	if (form->filter &&
	    (!add_value(question, &test, arena_printf(question->arena, "(%s)", form->filter)) ||
	     !(definition.filter = filter_parse(form->filter, question->arena, question->error))))
		return false;
	if (!add_value(question, &definition, form->values[0]))
		return false;
	for (size_t i = 1; i < MOST_VALUES && form->values[i]; i++)
		if (!add_value(question, &definition, form->values[i]))
			question_note(question, "%s: %s", form->point, question->error->message);
	if (form->kind == REPORT_SOCKET_STORE || form->kind == REPORT_WRITE_BACK)
		definition.role = ROLE_HIT_OF_ANY_TASK;
	return defines(question, &definition, events);
}

static void claim_last(struct question *question, struct reports *reports, enum report_kind kind,
		       const event_vec *events)
{
	reports->events = events;
	vec_push(question->arena, &reports->own, (struct report_event){ events->count - 1, kind });
}

bool reports_add(struct question *question, struct reports *reports, enum report_kind kind,
		 event_vec *events)
{
	if (question->options.backend != BACKEND_BPF)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "the BPF engine cannot be used, as %s", question->options.why_no_bpf);
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (forms[i].kind == kind && add_form(question, &forms[i], events)) {
			claim_last(question, reports, kind, events);
			return true;
		}
	}
	return false;
}

bool reports_add_function(struct question *question, struct reports *reports,
			  const struct position *function, event_vec *events)
{
	struct definition definition = {
		.event = "failure", .point = { .kind = POINT_RETURN, .function = function->symbol }
	};
	struct probe probe;

	if (!return_probe_of(question, function, &probe))
		return fail(question->error, ERROR_UNPROBEABLE,
			    "%s takes no return probe; start from a function that calls it",
			    function->symbol);
	definition.filter =
		filter_parse("low < 0 && low >= -4095", question->arena, question->error);
	if (!arguments_parse("result=$retval:x64, low=$retval:s32", question->arena,
			     &definition.arguments, question->error) ||
	    !events_define_at(question, &definition, &(probe_vec){ &probe, 1, 1 }, events))
		return false;
	claim_last(question, reports, REPORT_FUNCTION, events);
	return true;
}

enum report_kind report_of(const struct reports *reports, const struct hit *hit)
{
	vec_each (event, &reports->own)
		if (hit->site->event == &reports->events->at[event->number])
			return event->kind;
	return REPORT_NONE;
}

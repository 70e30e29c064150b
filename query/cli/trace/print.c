/* --print: values of the running kernel, now. */
#include "query/cli/commands.h"
#include "query/engine/bpf/engine.h"
#include "query/engine/bpf/snapshot.h"
#include "query/output/values.h"
#include "query/target/checks.h"
#include "schema/base/text.h"

static bool print_one(struct session *session, struct addresses *addresses, const char *typed)
{
	struct question *question = &session->question;
	const char *text = text_trimmed(question->arena, typed);
	struct argument argument;
	struct snapshot snapshot;

	if (!argument_parse(text, question->arena, &argument, question->error) ||
	    !snapshot_take(question, addresses, &argument, &snapshot))
		return false;

	const char *name = argument.name ? argument.name : text;

	if (!session->options->json) {
		fputs(name, session->out);
		if (snapshot.of_task)
			fputs(" (of probedex)", session->out);
		if (snapshot.of_cpu)
			fprintf(session->out, " (on CPU %u)", snapshot.cpu);
		fputs(" = ", session->out);
		print_datum(session->out, &snapshot.value);
		putc('\n', session->out);
		return true;
	}

	json_object *object = json_begin("value");

	snapshot.value.name = "value";
	json_put_text(object, "expression", name);
	json_put_text(object, "type", snapshot.c_type);
	json_put_datum(object, "value", &snapshot.value, question->arena);
	json_put_flag(object, "of_probedex", snapshot.of_task);
	if (snapshot.of_cpu)
		json_put_number(object, "cpu", snapshot.cpu);
	json_print(session->out, object);
	return true;
}

bool command_print(struct session *session)
{
	struct question *question = &session->question;
	struct addresses addresses;

	addresses_init(&addresses, &session->kernel, question);
	DEFER(addresses_free, &addresses);
	if (!check_vmlinux(&session->kernel, question))
		return false;
	if (question->options.backend != BACKEND_BPF)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "--print reads the kernel with BPF, but %s",
			    question->options.why_no_bpf);
	if (!bpf_engine_is_usable(&session->kernel, question))
		return false;
	vec_each (subject, &session->options->subjects)
		if (!print_one(session, &addresses, subject->text))
			return false;
	return true;
}

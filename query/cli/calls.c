/* --callers and --callees. */
#include "query/cli/commands.h"
#include "query/output/edges.h"

static bool find_functions(struct question *question, const char *text, function_vec *functions)
{
	struct definition definition;
	const struct probe_point *point = &definition.point;

	if (!definition_parse(text, question->arena, &definition, question->error))
		return false;
	if (point->kind != POINT_ENTRY || !point->function || point->glob || point->tracepoint ||
	    definition.arguments.count || definition.filter)
		return fail(
			question->error, ERROR_SYNTAX,
			"give one function, as [MODULE:]FUNC[@FILE]; --sql can ask the table calls about many");
	return functions_find(question, point, functions);
}

bool command_calls(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	bool callers = options->command == COMMAND_CALLERS;

	vec_each (subject, &options->subjects) {
		function_vec functions = { 0 };
		edge_vec edges = { 0 };

		if (!find_functions(question, subject->text, &functions) ||
		    !(callers ? edges_to : edges_from)(question, functions.at, &edges))
			return false;
		if (!edges.count)
			question_warn(
				question,
				callers ? "%s has no direct call; it may be called through a pointer, or by a module that is not indexed"
					: "%s calls nothing",
				functions.at->name);
		if (options->json)
			edges_print_objects(session->out, &edges);
		else
			(callers ? callers_print : callees_print)(session->out, &edges,
								  question->arena);
	}
	return true;
}

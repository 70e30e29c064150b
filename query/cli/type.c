/* --type: a type's definition and layout. */
#include "query/cli/commands.h"
#include "query/output/outlines.h"
#include "query/syntax/tokens.h"

enum { USERS_NAMED = 3 };

bool command_type(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	bool first = true;

	vec_each (subject, &options->subjects) {
		struct type_name name;
		found_type_vec types;

		if (!type_name_parse(subject->text, question->arena, &name, question->error) ||
		    !type_search(question, &name, &types))
			return false;
		vec_each (found, &types) {
			if (options->json) {
				print_type_object(session->out, found);
				continue;
			}
			if (!first)
				fputc('\n', session->out);
			first = false;
			print_type(session->out, question->arena, found,
				   options->verbose ? UINT32_MAX : USERS_NAMED);
		}
	}
	return true;
}

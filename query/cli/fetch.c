/* --fetch: opening the indexes has done the work, and this says where they are. */
#include "query/cli/commands.h"
#include "query/output/json.h"
#include "schema/base/text.h"

bool command_fetch(struct session *session)
{
	vec_each (store, &session->indexes.stores) {
		if (session->options->json) {
			json_object *object = json_begin("fetched");

			json_put_text(object, "index", store_path(*store));
			json_print(session->out, object);
		} else if (!session->options->quiet) {
			print_line(session->out, "%s", store_path(*store));
		}
	}
	return true;
}

/* --sql: the user's own questions. */
#include <math.h>

#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/sql/connection.h"
#include "schema/base/text.h"
#include "schema/digest.h"

static json_object *column_value(sqlite3_stmt *select, int column)
{
	int type = sqlite3_column_type(select, column);

	if (type == SQLITE_INTEGER)
		return json_object_new_int64(sqlite3_column_int64(select, column));
	if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(select, column)))
		return json_object_new_double(sqlite3_column_double(select, column));

	const uint8_t *text = sqlite3_column_text(select, column);

	return text ? json_string(
			      (struct bytes){ text, (size_t)sqlite3_column_bytes(select, column) })
		    : NULL;
}

static void print_object(FILE *out, sqlite3_stmt *select, struct arena *arena)
{
	json_object *object = json_begin("row"), *columns = json_object_new_object();

	for (int i = 0; i < sqlite3_column_count(select); i++) {
		const char *stem = sqlite3_column_name(select, i), *name = stem;

		for (unsigned number = 1; json_object_object_get_ex(columns, name, NULL); number++)
			name = arena_printf(arena, "%s_%u", stem, number);
		json_put(columns, name, column_value(select, i));
	}
	json_put(object, "columns", columns);
	json_print(out, object);
}

static void print_row(FILE *out, sqlite3_stmt *select, struct arena *arena)
{
	string_vec texts = { 0 };

	for (int i = 0; i < sqlite3_column_count(select); i++) {
		const char *text = (const char *)sqlite3_column_text(select, i);

		vec_push(arena, &texts, text ? text : "");
	}
	print_line(out, "%s", strings_join(arena, &texts, "\t", texts.count));
}

static bool run_statements(struct session *session, const struct connection *connection,
			   const char *sql)
{
	sqlite3 *db = connection->db;
	struct question *question = &session->question;
	int status = SQLITE_DONE;
	bool any = false;

	while (*sql && status == SQLITE_DONE) {
		sqlite3_stmt *select = NULL;
		DEFER(statement_release, &select);

		status = sqlite3_prepare_v2(db, sql, -1, &select, &sql);
		if (status == SQLITE_OK && !sqlite3_stmt_readonly(select) &&
		    !sqlite3_stmt_isexplain(select))
			status = SQLITE_AUTH;
		if (status == SQLITE_AUTH)
			return fail(question->error, ERROR_UNSUPPORTED,
				    "the tables are read-only; --sql takes SELECT");
		if (status != SQLITE_OK)
			return fail(
				question->error, ERROR_SYNTAX,
				"%s; SELECT name FROM sqlite_schema lists the tables, and PRAGMA table_info(TABLE) their columns",
				sqlite3_errmsg(db));
		if (select)
			any = true;
		for (status = SQLITE_DONE;
		     select && (status = sqlite3_step(select)) == SQLITE_ROW;) {
			void *mark = arena_mark(question->arena);

			(session->options->json ? print_object : print_row)(session->out, select,
									    question->arena);
			arena_rewind(question->arena, mark);
			if (!session_stream(session))
				return false;
		}
		if (status != SQLITE_DONE && connection->provider.error.code)
			*question->error = connection->provider.error;
		else if (status != SQLITE_DONE)
			error_set(question->error, ERROR_INPUT, "the query failed: %s",
				  sqlite3_errmsg(db));
	}
	return status == SQLITE_DONE &&
	       (any || fail(question->error, ERROR_USAGE, "--sql takes a SELECT statement"));
}

bool command_sql(struct session *session)
{
	struct connection connection = { 0 };
	DEFER(connection_close, &connection);
	bool ok = connection_open(&connection, &session->question);

	vec_each (subject, &session->options->subjects)
		ok = ok && run_statements(session, &connection, subject->text);
	return ok;
}

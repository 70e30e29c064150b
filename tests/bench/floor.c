/*
 * floor INDEX: the least that any answer from SQLite costs. It opens the file and reads six rows.
 */
#include <sqlite3.h>
#include <stddef.h>

int main(int argc, char **argv)
{
	sqlite3_stmt *select = NULL;
	sqlite3 *db = NULL;
	int bytes = 0;

	if (argc != 2 ||
	    sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY, "unix-none") != SQLITE_OK ||
	    sqlite3_prepare_v2(db, "SELECT data FROM blocks WHERE id >= ? LIMIT 1", -1, &select,
			       NULL) != SQLITE_OK)
		return 1;
	for (sqlite3_int64 stream = 1; stream <= 6; stream++) {
		sqlite3_bind_int64(select, 1, stream << 56);
		if (sqlite3_step(select) == SQLITE_ROW)
			bytes += sqlite3_column_bytes(select, 0);
		sqlite3_reset(select);
	}
	return !bytes;
}

/* SQLite's functions. In the extension they must be those of the program that has loaded it. */
#ifndef QUERY_SQL_API_H
#define QUERY_SQL_API_H

#ifdef PROBEDEX_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif

#endif

/* The line that adds a probe of the tracefs engine, and where its fields then are in a record. */
#ifndef QUERY_ENGINE_TRACEFS_LINES_H
#define QUERY_ENGINE_TRACEFS_LINES_H

#include "query/engine/tracefs/probes.h"

/* Gives the probe its `line`, of which the caller still has to set the names and `max_active`. */
void probe_make_line(struct arena *arena, struct trace_probe *probe);

/* Gives the probe's site its `slots`, from its event's format. False if that lacks a field. */
bool probe_lay_out(struct question *question, struct trace_probe *probe, const char *format);

#endif

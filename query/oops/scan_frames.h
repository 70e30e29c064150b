/* The frames in a line, as the kernel, ftrace, perf and bpftrace print them. */
#ifndef QUERY_OOPS_SCAN_FRAMES_H
#define QUERY_OOPS_SCAN_FRAMES_H

#include "query/oops/scan.h"

#define HEX_DIGITS "0123456789abcdef"

void scan_frames(const char *text, struct arena *arena, struct scanned *scanned);

/* Whether the line is just one of perf's or bpftrace's frames, which have no size. */
bool line_is_tracer_frame(const char *text);

#endif

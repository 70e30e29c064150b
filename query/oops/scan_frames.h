/* The frames in a line, as the kernel, ftrace, perf and bpftrace print them. */
#ifndef QUERY_OOPS_SCAN_FRAMES_H
#define QUERY_OOPS_SCAN_FRAMES_H

#include "query/oops/scan.h"

#define SYMBOL_CHARACTERS IDENTIFIER_CHARACTERS ".$"

enum { BUILD_ID_DIGITS = 40 };

void scan_frames(const char *text, struct arena *arena, struct scanned *scanned);

/* Whether the line is just one of perf's or bpftrace's frames, which have no size. */
bool line_is_tracer_frame(const char *text);

/* Whether these words, and any blanks, come just before a place in a line. */
bool words_precede(const char *text, const char *at, const char *words);

/* Takes [MODULE] or [MODULE BUILD-ID], if the text starts with that. */
void scan_module_tag(const char *text, struct arena *arena, struct scanned_frame *frame);

#endif

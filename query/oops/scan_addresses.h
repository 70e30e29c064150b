/* Frames that are given by address: by crash's bt, or by a kernel without kallsyms. */
#ifndef QUERY_OOPS_SCAN_ADDRESSES_H
#define QUERY_OOPS_SCAN_ADDRESSES_H

#include "query/oops/scan.h"

/* Fills in what a line of bt says, but for its registers. False if it is no such line. */
bool scan_crash_line(const char *text, struct arena *arena, struct scanned *scanned);

/* Whether a line is bt's heading or one of its frames. */
bool line_is_of_crash(const char *text);

/* Adds the frame of a line that has an address in place of a symbol. */
void scan_bare_frame(const char *text, struct arena *arena, struct scanned *scanned);

/* Fills in how far KASLR moved the kernel, if the line says. */
void scan_kernel_offset(const char *text, struct scanned *scanned);

#endif

/*
 * A kernel without kallsyms prints its frames as bare addresses. Only a panic says how far KASLR
 * moved them, in a line that comes after the stack, so such reports are decoded late.
 */
#ifndef QUERY_OOPS_RELOCATE_H
#define QUERY_OOPS_RELOCATE_H

#include "query/oops/report.h"

/*
 * Gives a bare report its positions, variables and access, and adds them to `finding`. The kernel
 * has its offset. If the frames do not fit that, it warns and changes nothing.
 */
void report_relocate(struct report *report, struct kernels *kernels, const struct kernel_name *name,
		     struct question *question, struct finding *finding);

#endif

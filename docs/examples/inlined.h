/* What inlined.c tells its BPF program about one site: how to get the value there. */
#ifndef INLINED_H
#define INLINED_H

#include <linux/types.h>

enum { MAX_SITES = 1024, MAX_READS = 4 };

struct recipe {
	__s64 slot; /* of the register in struct pt_regs; or -1 to start with: */
	__u64 constant;
	__s64 offsets[MAX_READS];
	__u32 reads, bytes, bits, shift;
};

struct hit {
	__u64 site, value;
	__u64 faulted;
};

#endif

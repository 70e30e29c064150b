/* From an address of the kernel that wrote a log to the code in its index. */
#ifndef QUERY_OOPS_ADDRESSES_H
#define QUERY_OOPS_ADDRESSES_H

#include "query/oops/kernels.h"
#include "query/oops/scan.h"

struct code_address {
	const struct module *module;
	uint64_t address;
	uint64_t offset; /* from the frame's symbol, if it names one */
	bool confirmed;	 /* the log's address would not fit another build */
};

/*
 * Finds a frame that has both a symbol and an address. It fails with ERROR_WRONG_KERNEL if vmlinux
 * has the symbol, but cannot have been loaded so that the address is in it.
 */
bool address_of_named_frame(struct question *question, const struct scanned_frame *frame,
			    struct code_address *found);

/* Finds a frame that has only an address, which must be in the code of vmlinux. */
bool address_of_bare_frame(struct question *question, const struct kernel_name *kernel,
			   const struct scanned_frame *frame, struct code_address *found);

enum call_evidence { CALL_UNKNOWN, CALL_PRECEDES, CALL_ABSENT };

/* Whether a call returns to an address. It is unknown if the index lacks that function's calls. */
enum call_evidence call_before(struct question *question, const struct module *module,
			       uint64_t address);

#endif

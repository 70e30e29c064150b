/*
 * A kernel for the BPF engine, in this process. It takes the place of the files that call libbpf
 * and perf, so a program that is linked with it cannot reach the real one. Its kprobes fire as the
 * recording that $PROBEDEX_RECORDING names is played back, when the engine first looks for hits.
 */
#ifndef TESTS_SIMULATOR_KERNEL_H
#define TESTS_SIMULATOR_KERNEL_H

#include "tests/simulator/vm.h"

/* That of the trace that has been started. Records that are added to its ring become hits. */
struct vm *simulated_vm(void);

/* Plays the recording back now, if that has not been done. */
void simulated_play(void);

#endif

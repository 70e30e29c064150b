# The tracing code, with the simulator in place of the files that reach the kernel's BPF, perf and function tracer.

REACHING := $(patsubst %,$(BUILD)/query/engine/%.o,bpf/objects bpf/guard_map bpf/debug_registers tracefs/survey)
SIMULATED := $(filter-out $(REACHING),$(TRACING)) $(call objects_of,tests/simulator)
SIMULATED_LIBS = -Wl,--wrap=kernel_pid_namespace \
	$(call libraries,$(QUERY_PACKAGES) $(filter-out libbpf:%,$(TRACING_PACKAGES)))

$(BUILD)/tests/%.o: PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(TRACING_PACKAGES))

# The tracing code, with the simulator in place of the files that reach the kernel's BPF and perf.

REACHING := $(patsubst %,$(BUILD)/query/engine/bpf/%.o,objects guard_map debug_registers)
SIMULATED := $(filter-out $(REACHING),$(TRACING)) $(call objects_of,tests/simulator)
SIMULATED_LIBS = -Wl,--wrap=kernel_pid_namespace \
	$(call libraries,$(QUERY_PACKAGES) $(filter-out libbpf:%,$(TRACING_PACKAGES)))

$(BUILD)/tests/%.o: PACKAGE_FLAGS = $(call system_flags,$(QUERY_PACKAGES) $(TRACING_PACKAGES))

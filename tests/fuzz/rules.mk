# `make fuzzers` needs clang, and -fsanitize=fuzzer-no-link in CFLAGS; tests/fuzz/run sets both.

FUZZERS := $(addprefix $(BUILD)/tests/fuzz/,blocks compile decode expression filter log syntax)

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/tests/fuzz/seeds

$(FUZZERS): %: %.o $(BUILD)/tests/unit/sample.o $(PLANNING) $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(FUZZER_LIBS)

FUZZER_LIBS = $(QUERY_LIBS)
$(BUILD)/tests/fuzz/compile: FUZZER_LIBS = $(TRACING_LIBS)
$(BUILD)/tests/fuzz/compile: $(patsubst %,$(BUILD)/query/trace/%.o,bpf_objects bpf_plan bpf_tasks keys snapshot)
$(BUILD)/tests/fuzz/log: FUZZER_LIBS = $(DECODING_LIBS)
$(BUILD)/tests/fuzz/log: $(filter-out %/cli/decode.o,$(DECODING))

$(BUILD)/tests/fuzz/seeds: %: %.o $(BUILD)/tests/unit/sample.o $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

$(BUILD)/tests/fuzz/spoil: $(BUILD)/tests/fuzz/spoil.o $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

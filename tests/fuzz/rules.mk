# `make fuzzers` needs clang, and -fsanitize=fuzzer-no-link in CFLAGS; tests/fuzz/run sets both.

FUZZERS := $(addprefix $(BUILD)/tests/fuzz/,blocks compile decode expression filter hits log source syntax)

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/tests/fuzz/seeds $(BUILD)/tests/replay/record $(BUILD)/probedex-index

$(FUZZERS): %: %.o $(BUILD)/tests/unit/sample.o $(BUILD)/tests/unit/plan.o $(SIMULATED) $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(SIMULATED_LIBS) $(FUZZER_LIBS)

$(BUILD)/tests/fuzz/log: FUZZER_LIBS = $(DECODING_LIBS)
$(BUILD)/tests/fuzz/log: $(DECODING)

$(BUILD)/tests/fuzz/source: $(call objects_of,indexer/source)

$(BUILD)/tests/fuzz/seeds: %: %.o $(BUILD)/tests/unit/sample.o $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

$(BUILD)/tests/fuzz/spoil: $(BUILD)/tests/fuzz/spoil.o $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

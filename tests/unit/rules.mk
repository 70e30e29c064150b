# Each tests/unit/test_*.c is a cmocka program.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))

.PHONY: unit-tests run-unit-tests
unit-tests: $(UNIT_TESTS)

# Some tests fail by never ending.
run-unit-tests: $(UNIT_TESTS)
	@status=0; for test in $^; do timeout -v 60 $$test || status=1; done; exit $$status

$(UNIT_TESTS:=.o): PACKAGE_FLAGS = -pthread $(call system_flags,$(QUERY_PACKAGES) cmocka)

$(UNIT_TESTS): %: %.o $(BUILD)/tests/unit/sample.o $(BUILD)/indexer/pipeline.o \
		$(BUILD)/indexer/code/instructions.o $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(INDEXER_LIBS) $(QUERY_LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

# Each tests/unit/test_*.c is a cmocka program.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))

.PHONY: unit-tests run-unit-tests
unit-tests: $(UNIT_TESTS)

# Some tests fail by never ending.
run-unit-tests: $(UNIT_TESTS)
	@status=0; for test in $^; do timeout -v 60 $$test || status=1; done; exit $$status

$(UNIT_TESTS:=.o): PACKAGE_FLAGS = -pthread $(call system_flags,$(QUERY_PACKAGES) $(INDEXER_PACKAGES) cmocka)

$(UNIT_TESTS): %: %.o $(BUILD)/tests/unit/sample.o $(BUILD)/indexer/pipeline.o \
		$(BUILD)/indexer/code/instructions.o $(BUILD)/indexer/image.o $(BUILD)/tests/unit/plan.o $(SIMULATED) $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(INDEXER_LIBS) $(SIMULATED_LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

# test_enumerators reads these indexes: of a kernel with two modules, and of each half alone.
ENUMS := $(BUILD)/tests/unit/enumerators
ENUMS_SOURCE := tests/fixtures/enumerators
ENUMS_CC = $(CC) -g -O2 -ffreestanding -nostdlib -fno-pic -fno-stack-protector \
	-fno-asynchronous-unwind-tables -Wl,--build-id

$(BUILD)/tests/unit/test_enumerators: | $(ENUMS)/all.db

$(ENUMS)/all.db: $(wildcard $(ENUMS_SOURCE)/*) $(BUILD)/probedex-index
	@mkdir -p $(@D)
	$(ENUMS_CC) -static -Wl,-e,first -o $(@D)/vmlinux $(addprefix $(ENUMS_SOURCE)/,first.c second.c third.c)
	$(ENUMS_CC) -c -o $(@D)/plain.o $(ENUMS_SOURCE)/module.c
	$(ENUMS_CC) -r -DVALUE=20 -o $(@D)/one.ko $(ENUMS_SOURCE)/module.c $(@D)/plain.o
	$(ENUMS_CC) -r -DVALUE=30 -o $(@D)/two.ko $(ENUMS_SOURCE)/module.c $(@D)/plain.o
	$(BUILD)/probedex-index -q -o $(@D)/kernel.db $(@D)/vmlinux
	$(BUILD)/probedex-index -q -o $(@D)/modules.db $(@D)/one.ko $(@D)/two.ko
	$(BUILD)/probedex-index -q -o $@ $(@D)/vmlinux $(@D)/one.ko $(@D)/two.ko

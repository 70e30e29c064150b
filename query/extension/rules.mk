# probedex-sqlite.so has the tables of --sql, compiled again to call the SQLite that loads it.

EXTENSION := $(patsubst %.c,$(BUILD)/extension/%.o,$(wildcard query/extension/*.c query/sql/*.c))

$(EXTENSION): $(BUILD)/extension/%.o: %.c $(BUILD)/flags | check-query
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) -DPROBEDEX_EXTENSION $(PACKAGE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/probedex-sqlite.so: $(EXTENSION) $(CORE) $(SCHEMA)
	$(link) -shared $(call libraries,$(LIBRARY_PACKAGES))

all: $(BUILD)/probedex-sqlite.so
tidy/query/extension/%: BASE_FLAGS += -DPROBEDEX_EXTENSION

# install and uninstall honour PREFIX, LIBDIR, PYTHONDIR and DESTDIR. install-hook adds the kernel install
# hook, which is optional. deb and rpm leave their packages in $(BUILD)/packages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= /etc

# Where python3 looks under PREFIX. If it is empty, as without Python, drgn's plugin is left out.
PYTHONDIR ?= $(shell python3 -c 'import site, sys; print(site.getsitepackages(sys.argv[1:])[-1])' "$(PREFIX)" 2>/dev/null)

BIN = $(DESTDIR)$(PREFIX)/bin
LIB = $(DESTDIR)$(LIBDIR)
INCLUDE = $(DESTDIR)$(PREFIX)/include
MAN = $(DESTDIR)$(PREFIX)/share/man/man1
COMPLETIONS = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
DEBIAN_HOOKS = $(DESTDIR)$(SYSCONFDIR)/kernel
PLUGIN = $(DESTDIR)$(PYTHONDIR)/probedex_drgn
SCRIPTS = probedex-package probedex-publish
COMMANDS = $(PROGRAMS) $(SCRIPTS)

.PHONY: install install-hook uninstall uninstall-hook deb rpm

install: export PKG_CONFIG_FILE := $(PKG_CONFIG_FILE)
install: all
	install -D -m 755 -t "$(LIB)" $(BUILD)/$(SONAME) $(BUILD)/probedex-sqlite.so
	ln -sf $(SONAME) "$(LIB)/libprobedex.so"
	install -m 644 -t "$(LIB)" $(BUILD)/libprobedex.a
	install -D -m 644 -t "$(INCLUDE)" query/library/probedex.h
	echo "$$PKG_CONFIG_FILE" | install -D -m 644 /dev/stdin "$(LIB)/pkgconfig/probedex.pc"
	install -D -m 755 -t "$(BIN)" $(PROGRAMS:%=$(BUILD)/%) $(SCRIPTS:%=scripts/package/%)
	install -D -m 644 -t "$(MAN)" $(COMMANDS:%=docs/man/%.1)
	install -D -m 644 scripts/package/completion.bash "$(COMPLETIONS)/probedex"
	install -D -m 644 scripts/package/completion.bash "$(COMPLETIONS)/probedex-index"
	install -D -m 644 scripts/package/completion.bash "$(COMPLETIONS)/probedex-publish"
	$(if $(PYTHONDIR),$(install_plugin))

define install_plugin
install -D -m 644 scripts/drgn/probedex_drgn.py "$(PLUGIN).py"
install -D -m 644 -t "$(PLUGIN)-$(VERSION).dist-info" scripts/drgn/entry_points.txt
printf 'Metadata-Version: 2.1\nName: probedex-drgn\nVersion: $(VERSION)\n' | \
	install -m 644 /dev/stdin "$(PLUGIN)-$(VERSION).dist-info/METADATA"
endef

install-hook:
	install -D -m 755 scripts/package/kernel-hook "$(DEBIAN_HOOKS)/postinst.d/probedex"
	install -D -m 755 scripts/package/kernel-hook "$(DEBIAN_HOOKS)/header_postinst.d/probedex"
	install -D -m 755 scripts/package/kernel-hook "$(DEBIAN_HOOKS)/postrm.d/probedex"

uninstall: PROGRAMS += probedex-trace
uninstall:
	rm -f $(patsubst %,"$(LIB)/%",$(SONAME) libprobedex.so libprobedex.a probedex-sqlite.so pkgconfig/probedex.pc) "$(INCLUDE)/probedex.h"
	rm -f $(COMMANDS:%="$(BIN)/%") $(COMMANDS:%="$(MAN)/%.1")
	rm -f "$(COMPLETIONS)/probedex" "$(COMPLETIONS)/probedex-index" "$(COMPLETIONS)/probedex-publish"
	$(if $(PYTHONDIR),rm -rf "$(PLUGIN).py" "$(PLUGIN)-$(VERSION).dist-info")

uninstall-hook:
	rm -f $(patsubst %,"$(DEBIAN_HOOKS)/%.d/probedex",postinst header_postinst postrm)

deb rpm:
	$(if $(filter 0,$(TRACE)),$(error the packages include --trace; with TRACE=0, use make install))
	scripts/package/build $@ $(BUILD)/packages

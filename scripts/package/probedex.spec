# libprobedex.a is linked and localised as machine code.
%global _lto_cflags %{nil}
%global plugins %(python3 -c 'import site; print(site.getsitepackages(["%{_prefix}"])[-1])')

Name:           probedex
Version:        %{probedex_version}
Release:        1%{?dist}
Summary:        Probe and trace the kernel by function, line and variable
License:        MIT
Source0:        probedex-%{version}.tar.gz
BuildRequires:  gcc make pkgconfig(libdw) pkgconfig(libelf) pkgconfig(libdebuginfod)
BuildRequires:  pkgconfig(sqlite3) pkgconfig(libzstd) pkgconfig(libxxhash) pkgconfig(glib-2.0)
BuildRequires:  pkgconfig(zlib) pkgconfig(json-c) pkgconfig(libtraceevent) pkgconfig(capstone)
BuildRequires:  pkgconfig(libtracefs) >= 1.6 pkgconfig(libbpf) >= 1.0 pkgconfig(libarchive) pkgconfig(liblzma) >= 5.4 python3
BuildRequires:  pkgconfig(libcurl) pkgconfig(libsodium)

%description
probedex speaks the language of perf probe, and answers from a small index of the
kernel's debug information instead of its debug package. It adds kprobe events,
and traces any C expression live, with no compiler.

%package indexer
Summary:        Make the indexes that probedex answers from
Requires:       probedex = %{version}-%{release}
Recommends:     minisign

%description indexer
probedex-index reads the DWARF of a kernel build into one SQLite file.
probedex-publish puts that file on a server, and probedex-package in a package.

%package kernel-hook
Summary:        Index each kernel for probedex as it is installed
BuildArch:      noarch
Requires:       probedex-indexer

%description kernel-hook
This hook indexes a new kernel if its debug files are installed, and removes the
index with the kernel.

%package -n libprobedex1
Summary:        Look up a kernel's inlined functions, lines and variables

%description -n libprobedex1
libprobedex answers from the index that probedex-index makes of a kernel's debug
information. It is for tracers, profilers and agents.

%package -n libprobedex-devel
Summary:        Development files for libprobedex
Requires:       libprobedex1%{?_isa} = %{version}-%{release}

%description -n libprobedex-devel
This package has the header, the static library and examples for libprobedex.

%prep
%setup -q

%build
make %{?_smp_mflags} CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
make install CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" PREFIX=%{_prefix} LIBDIR=%{_libdir} PYTHONDIR=%{plugins} DESTDIR=%{buildroot}
install -D -m 755 scripts/package/kernel-hook %{buildroot}%{_prefix}/lib/kernel/install.d/95-probedex.install

%files
%license LICENSE
%doc README.md CHANGELOG.md docs/*.md
%{_bindir}/probedex
%{_bindir}/probedex-trace
%{_bindir}/probedex-decode
%{_bindir}/probedex-export
%{_bindir}/probedex-fetch
%{_libdir}/probedex-sqlite.so
%{plugins}/*
%{_mandir}/man1/probedex.1*
%{_mandir}/man1/probedex-trace.1*
%{_mandir}/man1/probedex-decode.1*
%{_mandir}/man1/probedex-export.1*
%{_mandir}/man1/probedex-fetch.1*
%{_datadir}/bash-completion/completions/probedex

%files indexer
%{_bindir}/probedex-index
%{_bindir}/probedex-package
%{_bindir}/probedex-publish
%{_mandir}/man1/probedex-publish.1*
%{_datadir}/bash-completion/completions/probedex-publish
%{_mandir}/man1/probedex-index.1*
%{_mandir}/man1/probedex-package.1*
%{_datadir}/bash-completion/completions/probedex-index

%files kernel-hook
%{_prefix}/lib/kernel/install.d/95-probedex.install

%files -n libprobedex1
%license LICENSE
%{_libdir}/libprobedex.so.1

%files -n libprobedex-devel
%doc docs/examples
%{_includedir}/probedex.h
%{_libdir}/libprobedex.a
%{_libdir}/libprobedex.so
%{_libdir}/pkgconfig/probedex.pc

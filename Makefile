VERSION ?= 0.15.0
PREFIX ?= ~/.local
PACKAGES ?= noob no0b
ARCHES ?= amd64 arm64
FUZZTIME ?= 10s

CORE_PROGRAMS = noob noob-flow noob-otlp
MODULES = $(patsubst ./%,%,$(filter ./%,$(file < go.work)))
TAGS = toolchains,live,interop,packages
LDFLAGS = -s -w -X main.version=$(VERSION)
CORE_BUILD = CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)'

LINTER = $(CURDIR)/.cache/golangci-lint-v2.15.0/golangci-lint
NFPM = $(CURDIR)/.cache/nfpm-v2.48.0/nfpm
ACTIONLINT = $(CURDIR)/.cache/actionlint-v1.7.12/actionlint

# go-nvml calls deprecated NVML functions, and would say so for pages.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations
# For every target, so that tests and builds share what they compile.
export GOFLAGS += -trimpath

# What the scripts in packaging/ are told. The last commit dates and signs a package.
MAINTAINER ?= $(shell git log -1 --format='%cn <%ce>' 2>/dev/null || echo 'The noob authors <root@localhost>')
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
quote = '$(subst ','\'',$(1))'
PACKAGING = $(foreach name,VERSION PREFIX DESTDIR CORE_PROGRAMS MAINTAINER HOMEPAGE SOURCE_DATE_EPOCH NFPM,$(name)=$(call quote,$($(name))))

.PHONY: build core $(CORE_PROGRAMS) no0b macos llama run install uninstall deb test toolchains interop test-packages lint tidy fuzz bench live screenshot clean

build: core no0b

core: $(CORE_PROGRAMS)

$(CORE_PROGRAMS):
	$(CORE_BUILD) -o bin/$@ ./cmd/$@

# go-nvml's symbols are missing without NVIDIA's driver, so binding them at the start would be fatal.
no0b:
	@scripts/install-packages build run
	CGO_ENABLED=1 go build -ldflags '$(LDFLAGS) -extldflags=-Wl,-z,lazy' -o bin/no0b ./cmd/no0b

macos:
	GOOS=darwin GOARCH=arm64 $(CORE_BUILD) -o bin/darwin-arm64/ ./cmd/noob

# LLAMA=conda or LLAMA=source says where llama-server comes from.
llama:
	@scripts/install-llama $(LLAMA)

# make run FOLDER=~/code/app opens that folder; without one the window asks.
# LLAMA=no skips llama-server, for those who have a server of their own.
run: noob noob-flow no0b
	@[ "$(LLAMA)" = no ] || scripts/install-llama $(LLAMA) || echo "Opening the window without llama-server." >&2
	bin/no0b $(FOLDER)

# PACKAGES=noob leaves out the window, for a machine without a desktop.
install: $(PACKAGES:noob=core)
	@$(PACKAGING) packaging/install add $(PACKAGES)

uninstall:
	@$(PACKAGING) packaging/install remove $(PACKAGES)

# The window uses cgo, so it is built for this machine only.
deb: build $(NFPM)
	@scripts/install-packages deb
	rm -rf dist && mkdir dist
	for arch in $(ARCHES); do GOARCH=$$arch $(CORE_BUILD) -o bin/linux-$$arch/ $(CORE_PROGRAMS:%=./cmd/%) || exit 1; done
	@for arch in $(ARCHES); do $(PACKAGING) packaging/pack noob $$arch bin/linux-$$arch || exit 1; done
	@$(PACKAGING) packaging/pack no0b $$(go env GOARCH) bin
	cd dist && sha256sum -- *.deb *.tar.gz > SHA256SUMS

test: noob
	@scripts/install-packages build run test
	-scripts/install-mcp-server
	scripts/check-boundaries
	go test -race -count=1 -timeout 30m work

# Go, npm, pip and cargo at work in the sandbox.
toolchains:
	@scripts/install-packages test toolchains
	go test -count=1 -tags toolchains -run Toolchain ./cmd/e2e

# Against other people's real programs: agents, editors and an OpenTelemetry receiver.
# ORIGINAL=path/to/noob-cli adds the window's tests with it.
interop:
	@scripts/install-packages build test interop
	scripts/install-harnesses
	scripts/install-websearch
	scripts/install-mcp-server
	$(if $(ORIGINAL),NOOB_ORIGINAL='$(abspath $(ORIGINAL))') go test -count=1 -tags interop -timeout 30m -run 'Interop|TheOriginal' work

# Lints dist/, and installs it into a new Debian system, which takes root.
test-packages: deb $(ACTIONLINT)
	@scripts/install-packages test packages
	$(ACTIONLINT)
	go test -count=1 -tags packages -timeout 60m -run '^TestPackages' ./cmd/e2e

lint: $(LINTER)
	@scripts/install-packages build lint
	go vet -tags $(TAGS) work
	for module in $(MODULES); do (cd $$module && $(LINTER) run --build-tags $(TAGS) ./...) || exit 1; done
	scripts/check-typescript
	shellcheck -S warning $$(grep -rlE '^#!.*sh$$' .ci scripts packaging)

$(LINTER): MODULE = github.com/golangci/golangci-lint/v2
$(NFPM): MODULE = github.com/goreleaser/nfpm/v2
$(ACTIONLINT): MODULE = github.com/rhysd/actionlint
$(LINTER) $(NFPM) $(ACTIONLINT):
	GOWORK=off GOBIN=$(@D) go install $(MODULE)/cmd/$(@F)@$(lastword $(subst -, ,$(@D)))

tidy:
	for module in $(MODULES); do (cd $$module && GOWORK=off go mod tidy) || exit 1; done

fuzz:
	grep -rHo '^func Fuzz\w*' --include='*_test.go' $(MODULES) | while IFS=: read -r file target; do \
		go test -run '^$$' -fuzz "^$${target#func }$$" -fuzztime $(FUZZTIME) ./$$(dirname $$file) || exit 1; done

# make bench ORIGINAL=path/to/noob-cli MODEL=model.gguf BENCHFLAGS='-write docs/performance.md'
bench: noob
	@scripts/install-packages build run test
	-scripts/install-peers
	go build -o bin/noob-bench ./cmd/noob-bench
	bin/noob-bench -original '$(ORIGINAL)' -model '$(MODEL)' $(BENCHFLAGS)
	go test -p 1 -run '^$$' -bench . work

# Ten small tasks on a real model, with mending on and off: make live MODEL=model.gguf
live: llama
	@scripts/install-packages build test
	NOOB_LIVE_GGUF=$(abspath $(MODEL)) go test -count=1 -tags live -timeout 90m -v -run '^TestLive$$' ./cmd/e2e

screenshot:
	@scripts/install-packages build run test
	NOOB_SCREENSHOT=$(CURDIR)/docs/window.png go test -count=1 -run TestWindowScreenshot ./cmd/e2e

clean:
	rm -rf bin dist .cache

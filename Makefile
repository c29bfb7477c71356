# The cadence binary is copied into any container, so it must not need a libc.
export CGO_ENABLED := 0

# These stay out of go.mod, since only `generate` and `lint` need them.
SQLC_VERSION := v1.31.1
SQLC ?= go run github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)
GOLANGCI_LINT_VERSION := v2.16.0
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

PREFIX ?= /usr/local
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build demo test chaos fixture bench lint generate install dist

# Containers run Linux, so any other system needs a second cadence binary for them.
linux_worker = $(if $(filter-out linux,$1),GOOS=linux GOARCH=$2 go build -ldflags='-s -w' -o $3/cadence-linux-$2 ./cmd/cadence)

# Build the server and the CLI into bin/.
build:
	go build -ldflags='-s -w' -o bin/ ./cmd/cadenced ./cmd/cadence
	$(call linux_worker,$(shell go env GOOS),$(shell go env GOARCH),bin)

# Run a sample space in which tasks move by themselves.
demo: build
	exec bin/cadenced demo

# Run every test, on one PostgreSQL server. The end-to-end tests use bin/.
test: build
	go run ./db/dbtest/withpostgres go test -count=1 -timeout=20m ./...

# Push tasks through a server while everything around it fails. `test` runs a short form.
SEED ?= 1
TASKS ?= 2000
chaos: build
	go test ./chaos -run NothingIsLost -count=1 -timeout 2h -v -seed $(SEED) -tasks $(TASKS)

# Save a dump of today's schema, which every later version must then migrate.
fixture:
	go test ./db -run FullDatabase -count=1 -save-fixture

# Measure the built server, in about half an hour. BENCH=Handover picks one part.
BENCH ?= .
bench: build
	go build -o bin/floor ./bench/floor
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h $(BENCH_FLAGS)

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

# Rewrite the generated code.
generate:
	$(SQLC) generate
	$(if $(shell find . -name '*.templ'),go tool templ generate)
	go generate ./...

install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install bin/cadence* $(DESTDIR)$(PREFIX)/bin

# Leave an archive for each platform in dist/.
dist: $(PLATFORMS:%=dist/cadence-%.tar.gz)

dist/cadence-%.tar.gz: os = $(word 1,$(subst -, ,$*))
dist/cadence-%.tar.gz: arch = $(word 2,$(subst -, ,$*))
dist/cadence-%.tar.gz: FORCE
	rm -rf dist/cadence-$*
	GOOS=$(os) GOARCH=$(arch) go build -ldflags='-s -w' -o dist/cadence-$*/ ./cmd/cadenced ./cmd/cadence
	$(call linux_worker,$(os),$(arch),dist/cadence-$*)
	cp -R $(wildcard *.md) docker-compose.yml docs examples deploy dist/cadence-$*
	tar -czf $@ -C dist cadence-$*
	rm -rf dist/cadence-$*

FORCE:

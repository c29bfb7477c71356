# The cadence binary is copied into any container, so it must not need a libc.
export CGO_ENABLED := 0

# sqlc stays out of go.mod: its output is committed, so only `generate` needs it.
SQLC_VERSION := v1.31.1
SQLC ?= go run github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test lint generate

# Build the server and the CLI into bin/.
build:
	go build -o bin/cadenced ./cmd/cadenced
	go build -ldflags='-s -w' -o bin/cadence ./cmd/cadence

# Run a sample space in which tasks move by themselves.
demo: build
	exec bin/cadenced demo

# Run every test, on one PostgreSQL server. The end-to-end tests use bin/.
test: build
	go run ./db/dbtest/withpostgres go test -count=1 -timeout=20m ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

# Rewrite the generated code.
generate:
	$(SQLC) generate
	$(if $(shell find . -name '*.templ'),go tool templ generate)
	go generate ./...

FROM golang:1.27-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:bookworm-slim
# PostgreSQL is for the embedded database, and git and ssh for workflows with a repository.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client postgresql \
 && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/* \
 && useradd --uid 10001 --create-home cadence \
 && install --directory --owner cadence --mode 700 /var/lib/cadence
COPY --from=build /src/bin/cadenced /src/bin/cadence /usr/local/bin/
USER 10001
ENV CADENCE_DATA_DIR=/var/lib/cadence CADENCE_LISTEN=0.0.0.0:7420
VOLUME /var/lib/cadence
EXPOSE 7420
ENTRYPOINT ["cadenced"]
CMD ["serve"]

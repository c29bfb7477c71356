# PostgreSQL and Temporal as services of their own, in place of the embedded ones:
#
#   docker compose up --detach --wait
#   export CADENCE_DATABASE_URL='postgres://cadence:cadence@127.0.0.1:5432/cadence?sslmode=disable'
#   export CADENCE_TEMPORAL_ADDRESS=127.0.0.1:7233
#   bin/cadenced serve
#
# Both listen on loopback only, but Temporal here asks for no credentials, so
# every user of this machine can reach it. Set POSTGRES_PASSWORD before the
# first start to choose another password.
name: cadence

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, --max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: cadence
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-cadence}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new cluster.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cadence]
      interval: 2s
      retries: 60

  # Creates or upgrades Temporal's databases, then exits.
  temporal-schema:
    image: temporalio/admin-tools:1.30.1
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: cadence
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -euc]
    command:
      - |
        migrate() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    depends_on:
      temporal-schema:
        condition: service_completed_successfully
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: cadence
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs:
      - source: temporal
        target: /etc/temporal/dynamic.yaml
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

configs:
  temporal:
    content: |
      system.enableEagerWorkflowStart: [{value: true}]
      history.timerProcessorMaxTimeShift: [{value: 100ms}]
      history.workflowIdReuseMinimalInterval: [{value: 0s}]
      matching.numTaskqueueReadPartitions: [{value: 1}]
      matching.numTaskqueueWritePartitions: [{value: 1}]

volumes:
  postgres:

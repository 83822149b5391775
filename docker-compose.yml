# The four services, PostgreSQL and a proxy on one port. See docs/deployment.md.

x-asks: &asks "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 60s

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-authorities: &authorities "${DESKHAND_CA_FILE:-/dev/null}:${DESKHAND_CA_FILE:-/no-ca-file}:ro"

x-deskhand: &deskhand
  <<: *confined
  build: .
  init: true
  stop_grace_period: 40s
  extra_hosts: ["host.docker.internal:host-gateway"]
  volumes: [*authorities]
  depends_on:
    postgres: {condition: service_healthy}
  environment:
    DESKHAND_DATABASE_URL: postgresql://deskhand:${POSTGRES_PASSWORD:?set it in .env}@postgres/deskhand
    DESKHAND_TOKEN: ${DESKHAND_TOKEN:?set it in .env}
    DESKHAND_SECRET_KEY: ${DESKHAND_SECRET_KEY:?set it in .env}
    DESKHAND_SERVICE_KEY: ${DESKHAND_SERVICE_KEY:?set it in .env}
    DESKHAND_PUBLIC_URL: ${DESKHAND_PUBLIC_URL:-http://localhost:8470}
    # No port of theirs is published, so only the proxy names a caller.
    DESKHAND_TRUSTED_PROXIES: "*"
    DESKHAND_RUNNER_URL: http://runner:8480
    DESKHAND_BROWSER_URL: http://browser:8481
    DESKHAND_SCHEDULER_URL: http://scheduler:8482
    DESKHAND_REGISTRY_URL: http://registry:8483
  # Any other setting goes here too.
  env_file: .env

services:
  runner:
    <<: *deskhand
    command: [serve, runner, --host, 0.0.0.0, --internal-host, 0.0.0.0]
    volumes: ["workspaces:/data", *authorities]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *asks, "http://127.0.0.1:8470/healthz"]

  browser:
    <<: *deskhand
    command: [serve, browser, --host, 0.0.0.0, --internal-host, 0.0.0.0]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *asks, "http://127.0.0.1:8471/healthz"]

  scheduler:
    <<: *deskhand
    command: [serve, scheduler, --host, 0.0.0.0, --internal-host, 0.0.0.0]
    volumes: ["workspaces:/data", *authorities]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *asks, "http://127.0.0.1:8472/healthz"]

  registry:
    <<: *deskhand
    command: [serve, registry, --host, 0.0.0.0, --internal-host, 0.0.0.0]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, *asks, "http://127.0.0.1:8473/healthz"]

  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: deskhand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, deskhand]

  proxy:
    <<: *confined
    image: nginxinc/nginx-unprivileged:1.28-alpine
    user: "101"
    ports: ["${PUBLISH_AT:-127.0.0.1:8470}:8080"]
    environment:
      LISTEN: "8080"
      RESOLVER: 127.0.0.11
    volumes: ["./deploy/nginx.conf.template:/etc/nginx/templates/default.conf.template:ro"]
    depends_on: [runner, browser, scheduler, registry]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]

volumes:
  postgres:
  workspaces:

# A team installation. docs/operations.md lists the three variables that it needs.
name: teamlore

x-teamlore: &teamlore
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  init: true
  # Further TEAMLORE_* settings, such as sign-in providers, go in this file.
  env_file:
    - path: .env
      required: false
  environment:
    TEAMLORE_PUBLIC_URL: ${TEAMLORE_PUBLIC_URL:?the address that people open}
    TEAMLORE_SECRET_KEY: ${TEAMLORE_SECRET_KEY:?50 or more random characters}
    TEAMLORE_DATABASE_URL: postgresql://teamlore:${POSTGRES_PASSWORD:?random letters and digits}@postgres/teamlore
    TEAMLORE_REDIS_URL: redis://redis:6379/0
    # The proxy on this host arrives from Docker's gateway, so it has to be counted.
    TEAMLORE_PROXY_COUNT: ${TEAMLORE_PROXY_COUNT:-1}
    TEAMLORE_LOG_JSON: "true"
    TEAMLORE_LOG_LEVEL: ${TEAMLORE_LOG_LEVEL:-info}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-scans-run: &scans-run
  test: [CMD, teamlore, status]
  interval: 1m
  start_period: 1m

services:
  web:
    <<: *teamlore
    command: [serve, --host, 0.0.0.0, --port, "8742"]
    # For the proxy on this host that terminates HTTPS.
    ports: ["127.0.0.1:8742:8742"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8742/healthz')"]
      interval: 15s
      start_period: 1m

  worker:
    <<: *teamlore
    command: [worker]
    healthcheck: *scans-run

  beat:
    <<: *teamlore
    command: [beat]
    healthcheck: *scans-run

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: teamlore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?random letters and digits}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, teamlore]
      interval: 5s

  # It only wakes the workers, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:

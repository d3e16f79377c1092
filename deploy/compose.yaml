# One host, TLS included. Copy streetdesk.env.example to .env first; docs/production.md has the steps.
name: streetdesk

x-streetdesk: &streetdesk
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    STREETDESK_URL: ${STREETDESK_URL:?Set it in .env}
    STREETDESK_SECRET_KEY: ${STREETDESK_SECRET_KEY:?Set it in .env}
    DATABASE_URL: postgresql://streetdesk:${POSTGRES_PASSWORD:?Set it in .env}@postgres/streetdesk
    REDIS_URL: redis://valkey:6379/0
  volumes: [files:/var/lib/streetdesk]
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_started}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  migrate:
    <<: *streetdesk
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *streetdesk
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      timeout: 10s

  worker:
    <<: *streetdesk
    command: [worker]
    stop_grace_period: 6m # longer than any call_timeout, so that a call under way is recorded

  scheduler:
    <<: *streetdesk
    command: [scheduler]

  proxy:
    image: caddy:2
    environment:
      STREETDESK_URL: ${STREETDESK_URL}
      STREETDESK_UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: streetdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [ledger:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, streetdesk]
      interval: 3s
      retries: 20
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --save, ""] # it only wakes workers, so it keeps nothing
    restart: unless-stopped

volumes:
  certificates:
  files:
  ledger:

# Needs POSTGRES_PASSWORD and REDIS_PASSWORD in a file named .env: see docs/deployment.md.
name: crowdsite

x-site: &site
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://crowdsite:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/crowdsite
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    CROWDSITE_LOG_LEVEL: ${CROWDSITE_LOG_LEVEL:-info}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  logging:
    driver: local

x-checks: &checks
  interval: 30s
  timeout: 20s
  start_period: 60s

x-worker: &worker
  <<: *site
  healthcheck:
    <<: *checks
    test: ["CMD-SHELL", "celery --app crowdsite.celery inspect ping --timeout 10 --destination celery@$$(hostname)"]

services:
  migrate:
    <<: *site
    command: crowdsite migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *site
    command: gunicorn --config python:crowdsite.operations.gunicorn --bind 0.0.0.0:8000
    ports: ["127.0.0.1:${CROWDSITE_PORT:-8000}:8000"]
    healthcheck:
      <<: *checks
      interval: 10s
      test: ["CMD", "python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *worker
    command: celery --app crowdsite.celery worker --queues control,fits --concurrency 2

  imports:
    <<: *worker
    command: celery --app crowdsite.celery worker --queues imports,webhooks --concurrency 2

  large-imports:
    <<: *worker
    command: celery --app crowdsite.celery worker --queues large-imports --concurrency 2

  # With more than one of these, they share a very large fit.
  large-fits:
    <<: *worker
    command: celery --app crowdsite.celery worker --queues large-fits,shards --concurrency 2

  beat:
    <<: *site
    command: celery --app crowdsite.celery beat
    healthcheck:
      <<: *checks
      test: ["CMD", "crowdsite", "alive", "beat"]

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    shm_size: 256mb
    command: postgres -c max_connections=200 -c shared_buffers=512MB -c random_page_cost=1.1
    environment:
      POSTGRES_USER: crowdsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "crowdsite"]
      interval: 5s
      start_period: 60s

  # It only carries messages, which are sent again if lost, so it stores nothing.
  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  postgres:

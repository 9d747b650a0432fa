# A whole fleet on one machine. Give the variables below in the environment, then: docker compose up --scale worker=3
x-patchproof: &patchproof
  build:
    context: ../..
    args:
      FEATURES: fleet
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }

x-shared: &shared
  DATABASE_URL: postgres://patchproof:${POSTGRES_PASSWORD:?}@postgres/patchproof
  TEMPORAL_ADDRESS: temporal:7233
  GITHUB_TOKEN: ${GITHUB_TOKEN:?}

services:
  serve:
    <<: *patchproof
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *shared
      PATCHPROOF_API_TOKEN: ${PATCHPROOF_API_TOKEN:?}
      GITHUB_WEBHOOK_SECRET: ${GITHUB_WEBHOOK_SECRET-}

  worker:
    <<: *patchproof
    command: [worker, --slots, "2"]
    environment:
      <<: *shared
      REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: patchproof
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=patchproof]
      interval: 2s

  # The development server, which has no login. For production, use a cluster with TLS or Temporal Cloud.
  temporal:
    image: temporalio/temporal
    restart: unless-stopped
    command: [server, start-dev, --headless, --ip, 0.0.0.0, --db-filename, /home/temporal/temporal.db]
    volumes: ["temporal:/home/temporal"]
    healthcheck:
      test: [CMD, temporal, workflow, count]
      interval: 2s
      retries: 15

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru, --requirepass, "${REDIS_PASSWORD:?}"]

volumes:
  postgres:
  temporal:

# Needs BANDITD_ADMIN_KEY and REDIS_PASSWORD, in the environment or in deploy/.env: see docs/deploy.md.
name: banditd

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

services:
  agent:
    <<: *confined
    image: banditd:0.1.0
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    environment:
      BANDITD_REDIS_URL: redis://:${REDIS_PASSWORD:?set it to letters and digits}@redis:6379/0
      BANDITD_ADMIN_KEY: ${BANDITD_ADMIN_KEY:?set it to a long random key}
      BANDITD_APP_KEY: ${BANDITD_APP_KEY:-}
      BANDITD_READ_KEY: ${BANDITD_READ_KEY:-}
      BANDITD_ALLOW_ORIGIN: ${BANDITD_ALLOW_ORIGIN:-}
      BANDITD_WORKERS: ${BANDITD_WORKERS:-2}
    ports: ["127.0.0.1:8000:8000"]
    tmpfs: [/tmp] # the workers add up their metrics there
    networks: [default, store]
    depends_on:
      redis: {condition: service_healthy}

  redis:
    <<: *confined
    image: redis:7.2-bookworm
    user: redis
    command: [redis-server, /etc/redis.conf, --dir, /data, --bind, 0.0.0.0, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - ./redis.conf:/etc/redis.conf:ro
      - data:/data
    networks: [store]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 10m # to load its data

networks:
  store: {internal: true}

volumes:
  data:

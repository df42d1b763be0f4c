# Two instances, Redis and nginx. In this folder:
#   1. Put config.toml (with http.public_url), fullchain.pem and privkey.pem into local/.
#      User 10001 must be able to read local/ and config.toml, and must not be able to read privkey.pem.
#   2. Set your host name in nginx.conf.
#   3. export REDIS_PASSWORD=$(openssl rand -hex 24), and keep it.
#   4. docker compose up -d --build
#   5. docker compose exec gateway-a opsgate doctor
# Redis is published on this machine's loopback address only. For a back end elsewhere, change that to a private one.

x-gateway: &gateway
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  restart: unless-stopped
  network_mode: service:network
  depends_on: [redis]
  stop_grace_period: 2m
  read_only: true
  cap_drop: [ALL]
  volumes:
    # The folder, because a mounted file would keep the old write policies after an editor has replaced it.
    - ./local:/etc/opsgate:ro
    - gateway-data:/var/lib/opsgate

services:
  # Holds the loopback that nginx and the gateways share, so nginx.conf serves unchanged and no instance can be reached
  # from outside. If nginx held it, a restart of nginx would cut the gateways off.
  network:
    image: nginx:stable
    restart: unless-stopped
    entrypoint: [sleep, infinity]
    init: true
    ports: ["443:443"]
  gateway-a:
    <<: *gateway
    environment:
      OPSGATE_HTTP__LISTEN: 127.0.0.1:8700
      OPSGATE_REDIS__URL: &redis-url redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD}@redis/0

  gateway-b:
    <<: *gateway
    environment:
      OPSGATE_HTTP__LISTEN: 127.0.0.1:8710
      OPSGATE_REDIS__URL: *redis-url

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?set REDIS_PASSWORD}", --appendonly, "yes"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: [redis-data:/data]

  nginx:
    image: nginx:stable
    restart: unless-stopped
    network_mode: service:network
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./local/fullchain.pem:/etc/ssl/opsgate/fullchain.pem:ro
      - ./local/privkey.pem:/etc/ssl/opsgate/privkey.pem:ro

volumes:
  gateway-data:
  redis-data:

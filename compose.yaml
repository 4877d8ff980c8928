# The first start prints a password and an ingest token: see `docker compose logs`.
services:
  goodput:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000", "127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    volumes: ["data:/data"]
volumes:
  data:

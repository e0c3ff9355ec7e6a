# Leave this file as it is, so that `git pull` can update it. Settings go in .env, and more
# folders in docker-compose.override.yml: see docs/operating.md.

x-heddled: &heddled
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  # Root only for a moment: `heddled` becomes the user who owns agents/, and loses these powers.
  user: "0:0"
  cap_drop: [ALL]
  cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    HEDDLED_HOST: 0.0.0.0
    HEDDLED_PORT: ${HEDDLED_PORT:-5005}
    HEDDLED_HOST_DATA: /app/host-data
    HEDDLED_DATABASE_URL: ${HEDDLED_DATABASE_URL:-}
    HEDDLED_POSTGRES_PASSWORD: ""  # for PostgreSQL alone, or Python actions would see it
    OLLAMA_BASE_URL: ${OLLAMA_BASE_URL:-http://host.docker.internal:11434/v1}
    VLLM_BASE_URL: ${VLLM_BASE_URL:-http://host.docker.internal:8000/v1}
  extra_hosts: ["host.docker.internal:host-gateway"]
  logging:
    driver: local

services:
  heddled:
    <<: *heddled
    ports:
      # This machine only, until HEDDLED_HOST in .env opens it. Claim Heddled first.
      - "${HEDDLED_HOST:-127.0.0.1}:${HEDDLED_PORT:-5005}:${HEDDLED_PORT:-5005}"
    volumes:
      # A named volume, because SQLite's write-ahead log is not safe on a shared folder.
      - data:/app/data
      # The key and backups, which must outlive that volume.
      - ./data:/app/host-data
      - ./agents:/app/agents
      - ./tools:/app/tools
      - ./work:/app/work
      - ./jarvis:/app/jarvis
      - var:/app/var
      - terminal-socket:/app/var/terminal:ro
    depends_on:
      postgres:
        condition: service_healthy
        required: false

  # More hands: docker compose --profile postgres up -d --scale worker=3
  worker:
    <<: *heddled
    profiles: [postgres]
    command: [heddled, worker]
    # Every folder that `heddled` has, those of an override included.
    volumes_from: [heddled]
    healthcheck:
      disable: true
    depends_on:
      heddled:
        condition: service_healthy

  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: heddled
      POSTGRES_DB: heddled
      POSTGRES_PASSWORD: ${HEDDLED_POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets the database up answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=heddled]
      interval: 5s
      start_period: 1m
    logging:
      driver: local

  # Jarvis's terminal: docker compose --profile jarvis up -d --build
  terminal:
    profiles: [jarvis]
    build:
      context: .
      dockerfile: Dockerfile.terminal
    restart: unless-stopped
    user: "10001:10001"
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    read_only: true
    mem_limit: 1g
    memswap_limit: 1g
    pids_limit: 256
    cpu_shares: 128
    # HEDDLED_JARVIS_NETWORK=bridge in .env gives it a network, which is not Heddled's own.
    network_mode: ${HEDDLED_JARVIS_NETWORK:-none}
    logging:
      options: {max-size: 1m}
      driver: local
    tmpfs:
      - /tmp:size=100m,mode=1777
    volumes:
      - ./jarvis/workbench:/workbench
      - terminal-socket:/run/terminal

volumes:
  data:
  var:
  postgres:
  # In memory and tiny, since commands can write here too.
  terminal-socket:
    driver_opts:
      type: tmpfs
      device: tmpfs
      o: size=64k,nr_inodes=64,uid=10001,gid=10001,mode=0755,noexec,nosuid,nodev

services:
  heddled:
    build: .
    init: true
    restart: unless-stopped
    ports:
      # This machine only. Claim Heddled before you take "127.0.0.1:" away.
      - "127.0.0.1:5005:5005"
    volumes:
      # A named volume, because SQLite's write-ahead log is not safe on a shared folder.
      - data:/app/data
      - ./agents:/app/agents
      - ./tools:/app/tools
      - ./work:/app/work
      - ./jarvis:/app/jarvis
      - terminal-socket:/app/var/terminal:ro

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
  # In memory and tiny, since commands can write here too.
  terminal-socket:
    driver_opts:
      type: tmpfs
      device: tmpfs
      o: size=64k,nr_inodes=64,uid=10001,gid=10001,mode=0755,noexec,nosuid,nodev

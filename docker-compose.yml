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

volumes:
  data:

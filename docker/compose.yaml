# LINE=/srv/line1 docker compose --file docker/compose.yaml up --build --detach
name: inspector

services:
  line:
    image: ic-card-inspector
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: ${EXTRAS:-}
    # No port is published. The line listens where its config says, which is the host's loopback by default.
    network_mode: host
    volumes:
      - ${LINE:?set LINE to the full path of the folder that holds line.toml}:/line
      - data:/line/var
      - kernels:/var/cache/inspector
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 45s # the station first saves the frames that are waiting
    logging:
      driver: local # which rotates its files
    # For a webcam or a capture card:
    # devices: [/dev/video0]
    # group_add: [video]

volumes:
  data:
  kernels:

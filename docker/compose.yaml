# LINE=/srv/line1 docker compose --file docker/compose.yaml up --build --detach
# A USB camera also needs compose.usb.yaml.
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
      - state:/var/lib/inspector-state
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

volumes:
  data:
  state:
  kernels:

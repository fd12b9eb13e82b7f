# For a USB camera or a capture card, give this after compose.yaml: --file docker/compose.usb.yaml
services:
  line:
    # The whole bus, since a camera gets a new device file each time that it is plugged in.
    volumes:
      - /dev/bus/usb:/dev/bus/usb
    device_cgroup_rules: ["c 189:* rw"]
    # The host's group video, which the camera's udev rule names: getent group video
    group_add: ["${VIDEO_GID:-44}"]
    # For a webcam or a capture card, set VIDEO_DEVICE=/dev/video0.
    devices: ["${VIDEO_DEVICE:-/dev/null}"]

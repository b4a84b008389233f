# Written for the release, and kept through the upgrade. The devices are the kernel's own: vivid, gpio-sim and
# rotary_encoder.
name: boot-test
cloth:
  width_mm: 40
  top_speed_m_per_min: 0.3
travel:
  source: kernel_encoder
  device: /dev/input/by-path/platform-rotary-encoder-event
  mm_per_count: 0.5
detection:
  bundle: /var/lib/edge-inspector/old.bundle
gpio:
  driver: gpiod
  chip: 1
outputs:
  lamp: {pin: 17}
  stop: {pin: 23, active_high: false}
inputs:
  new_roll: {pin: 20}
records:
  folder: /var/lib/edge-inspector
cameras:
  - driver: v4l2
    path: /dev/video0
    width_px: 320
    height_px: 180
    frames_per_s: 2
    mm_per_px: 0.125

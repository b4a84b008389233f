# A Jetson with two CSI cameras, on an inspection frame. Wiring and commissioning are in docs/rig.md, and every key is
# in docs/config.md. `edge-inspector calibrate` measures and saves the figures that say "calibrated".
name: frame-1
trial: true               # records everything and drives nothing; set to false once the records can be trusted

cloth:
  width_mm: 460
  top_speed_m_per_min: 15 # `edge-inspector check` tells what this board can keep up with

# Both at the same height, since one bundle serves them. Their views overlap by 20 mm.
cameras:
  - name: left
    driver: gstreamer
    number: 0
    width_px: 1920
    height_px: 1080
    frames_per_s: 30
    exposure_us: 250      # one pixel of blur at 30 m/min
    gain: 2
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 0          # calibrated: from the left selvedge to the left edge of the view
  - name: right
    driver: gstreamer     # a USB camera has driver: v4l2 and a path under /dev/v4l/by-id/
    number: 1
    width_px: 1920
    height_px: 1080
    frames_per_s: 30
    exposure_us: 250
    gain: 2
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 220        # calibrated
    downstream_mm: 0      # calibrated: from the first camera's centre

travel:
  source: encoder         # the kernel queues the edges; kernel_encoder leaves it the counting too
  pin_a: PQ.05
  pin_b: PQ.06
  mm_per_count: 0.5       # calibrated

detection:
  # bundle: /var/lib/edge-inspector/twill.bundle   # or upload one at the console
  false_marks_per_100_m2: 1

# Line names as gpioinfo prints them. On JetPack 6, make each pin a GPIO in the pinmux first.
gpio:
  driver: gpiod
  chip: 0

outputs:
  lamp:
    pin: PAC.06
  buzzer:
    pin: PR.04
    longest_on_s: 10
  marker:
    pin: PH.07
    distance_mm: 600      # calibrated: downstream of the first camera's centre
    delay_s: 0.03         # calibrated
    on_s: 0.01
  stop:
    pin: PG.06
  healthy:
    pin: PH.00

# Every line needs a push-pull buffer, with its resistor on the far side: see docs/rig.md.
inputs:
  acknowledge:
    pin: PI.02
  new_roll:
    pin: PI.01

stop:
  running_length_mm: 1000

records:
  folder: /var/lib/edge-inspector
  snapshots_mb: 4000

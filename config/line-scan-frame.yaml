# The full width of a 30 m/min inspection frame: a small x86 box and one 16k line-scan camera. Parts and wiring are in
# docs/rig.md, and every key is in docs/config.md. `edge-inspector calibrate-scan` and `calibrate --marker-only`
# measure and save the figures that say "calibrated".
name: frame-1
trial: true               # records everything and drives nothing; set to false once the records can be trusted

cloth:
  width_mm: 1800
  top_speed_m_per_min: 30 # `edge-inspector check` tells what this box can keep up with

cameras:
  - driver: genicam
    address: 192.168.10.11
    width_px: 14720
    height_px: 1024       # the lines that make a frame
    line_scan:
      lines_per_s: 4400   # it runs free, and the encoder says where each line belongs
      pixels_file: camera.pixels
    exposure_us: 200
    gain: 0               # in the camera's own unit, usually dB
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: -20        # calibrated: from the left selvedge to the left edge of the view

travel:
  source: encoder
  pin_a: 0
  pin_b: 1
  mm_per_count: 0.25      # calibrated

detection:
  # bundle: /var/lib/edge-inspector/twill.bundle   # or upload one at the console
  false_marks_per_100_m2: 1
  overlap: 0.1            # 13 mm of each frame is inspected twice

# The box's isolated inputs and outputs. `gpiodetect` prints the chip's label, and `gpioinfo` its lines.
gpio:
  driver: gpiod
  chip: 0

outputs:
  lamp:
    pin: 8
  buzzer:
    pin: 9
    longest_on_s: 10
  marker:
    pin: 10
    distance_mm: 800      # calibrated: downstream of the line that the camera sees
    delay_s: 0.03         # calibrated
    on_s: 0.01
  stop:
    pin: 11
  healthy:
    pin: 12
    pulses_per_s: 1       # for a watchdog relay or a PLC; remove it for a steady level

inputs:
  acknowledge:
    pin: 2
  new_roll:
    pin: 3

stop:
  running_length_mm: 1000

records:
  folder: /var/lib/edge-inspector
  snapshots_mb: 4000

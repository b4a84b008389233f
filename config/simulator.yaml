# A simulated loom, for trying the product with no hardware:
#   edge-inspector record --config simulator.yaml --out good
#   edge-inspector teach good --out twill.bundle
#   edge-inspector run --config simulator.yaml --bundle twill.bundle
# Every key is in docs/config.md. Relative paths start at this file's folder.
name: simulator

simulation:
  enabled: true
  style: twill            # or plain, or check
  # photographs: my-cloth # a folder of pictures to use as the cloth
  speed_m_per_min: 12
  fault_every_mm: 500     # 0 plants none

cloth:
  width_mm: 96
  top_speed_m_per_min: 30

cameras:
  - driver: picamera2
    width_px: 768
    height_px: 576
    frames_per_s: 20
    exposure_us: 250
    mm_per_px: 0.125

travel:
  source: encoder         # or image, to try it without one
  pin_a: 5
  pin_b: 6
  mm_per_count: 0.5

outputs:
  lamp: {pin: 17}
  buzzer: {pin: 27}
  marker: {pin: 22, distance_mm: 300, delay_s: 0.03}
  stop: {pin: 23}
  healthy: {pin: 24}

inputs:
  acknowledge: {pin: 16}
  new_roll: {pin: 20}
  loom_running: {pin: 21}

records:
  folder: records

# A video or a folder of pictures in place of a camera, with alarms and marks on mock pins:
#   edge-inspector run --config replay.yaml --bundle STYLE.bundle
# Every key is in docs/config.md. Relative paths start at this file's folder.
name: replay

cloth:
  width_mm: 182           # what the pictures show
  top_speed_m_per_min: 30

cameras:
  - driver: replay
    path: frames          # a folder of pictures, or a video file
    frames_per_s: 30      # the fastest that it plays; it slows down for the detector
    colour: false         # true for a bundle that was taught in colour
    mm_per_px: 0.125
    cloth_moves: up       # up, down, left or right in the picture

travel:
  source: frames          # stills are laid end to end; for a video, use image

gpio:
  driver: mock

outputs:
  lamp: {pin: 17}
  marker: {pin: 22, distance_mm: 500}

records:
  folder: records

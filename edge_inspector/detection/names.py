"""The detectors' names, apart from their code so that --help need not load it."""

DETECTORS = ("segmenter", "fused", "mscdae", "ncsr")  # best first

"""Sizes past which input is refused at once. Each lies above what real tables and sweeps need."""

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_LEVELS = 2_000
MAX_CLASSES = 200
MAX_GRID_POINTS = 500
MAX_RUNS = 5_000
MAX_REPLICATES = 10_000
MAX_THREEWAY_FEATURES = 30
MAX_PAIRS = 500_000

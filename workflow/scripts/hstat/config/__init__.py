"""The config: its typed model, its checks, and the runs that it describes."""

from hstat.config.parsing import merged, read_config
from hstat.config.runs import Run, Study, resolve, results_dir_of

__all__ = ["Run", "Study", "merged", "read_config", "resolve", "results_dir_of"]

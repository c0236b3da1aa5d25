"""All that hstat reads of the running Snakemake, or changes in it."""

import logging
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

from hstat.config import merged, read_config


class Host:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        # Any other process runs jobs for the main one, as on a cluster node.
        self.is_main_process: bool = workflow.is_main_process
        self.uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

    def read_config(self, given: dict[str, Any], example: Path) -> dict[str, Any]:
        """Read the files again: Snakemake's YAML drops repeated keys and takes `no` for false."""
        if self.is_module:
            return given
        content: dict[str, Any] = {}
        for path in self._workflow.overwrite_configfiles:
            content = merged(content, read_config(Path(path)))
        changes = dict(self._workflow.config_settings.config)
        if not content and "datasets" not in changes:
            content = read_config(example)
        return merged(content, changes)

    def filter_terminal(self, terminal_filter: logging.Filter) -> None:
        """Unless the terminal is another workflow's, or the user has asked for more or for less."""
        settings = self._workflow.output_settings
        is_chosen = settings.verbose or settings.printshellcmds or settings.dryrun or settings.quiet
        if self.is_main_process and not self.is_module and not is_chosen:
            logging.raiseExceptions = False  # or a full disk gives a traceback for each log line
            for handler in logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(terminal_filter)

    def on_interrupt(self, action: Callable[[], None]) -> None:
        """Snakemake itself would wait for running jobs to finish."""

        def interrupt(*_: Any) -> None:
            action()
            raise KeyboardInterrupt

        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, interrupt)

    # What follows is known only once Snakemake builds its graph of jobs.

    @property
    def executes(self) -> bool:
        workflow = self._workflow
        return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)

    @property
    def draws_graph(self) -> bool:
        return self._workflow.dag_settings.print_dag_as is not None

    @property
    def only_describes(self) -> bool:
        """As with --report, --summary or --dag, which Snakemake does not tell apart here."""
        return self._workflow.executor_plugin is None

    @property
    def is_quiet(self) -> bool:
        return "ALL" in {choice.name for choice in self._workflow.output_settings.quiet or ()}

    @property
    def cores(self) -> int | None:
        """None if the jobs go to a cluster."""
        return (self._workflow._cores or 1) if self._workflow.local_exec else None

    def is_forced(self, stage: str) -> bool:
        dag = self._workflow.dag
        # As a module, the rules may carry a prefix.
        names = (f"_{rule.name}" for rule in dag.forcerules)
        is_named = any(name.endswith(f"_{stage}") for name in names)
        return is_named or self._workflow.dag_settings.forceall or self.draws_graph

    def is_target(self, name: str) -> bool:
        return not self.is_module and name in self._workflow.dag_settings.targets

    def force(self, outputs: list[str]) -> None:
        self._workflow.dag.forcefiles.update(outputs)

    def forget_inputs_of(self, output: Path) -> None:
        """Or Snakemake would take the absence of due jobs for a change of inputs."""
        self._workflow.persistence.cleanup_metadata(IOFile(output.as_posix()))

    def tune_for_short_jobs(self) -> None:
        if self.is_module and self.is_main_process:
            return  # these are the other workflow's to choose
        # Or each `run:` block starts a Snakemake of its own. Cluster jobs do not get the profile.
        self._workflow.execution_settings.use_threads = True
        if self.cores:
            # The limit is there to spare a cluster's scheduler, and delays the exit by a second.
            self._workflow.scheduling_settings.max_jobs_per_timespan = None

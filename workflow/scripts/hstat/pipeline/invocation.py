"""How Snakemake was called. No other module looks at its settings."""

import sys
from pathlib import Path
from typing import Any

from snakemake.settings.types import DeploymentMethod

from hstat.config import merged, read_config


class Invocation:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        # Any other process runs jobs for the main one, as on a cluster node.
        self.is_main_process: bool = workflow.is_main_process
        self.uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        output = workflow.output_settings
        self.is_dry: bool = output.dryrun
        self.is_silent = "ALL" in {choice.name for choice in output.quiet or ()}
        self.has_plain_terminal = not (
            self.is_module or output.verbose or output.printshellcmds or self.is_dry or output.quiet
        )
        self._is_on_node: bool = workflow.remote_exec
        # Snakemake does not tell a workflow about these two.
        self.deletes = any(word.startswith("--delete-a") for word in sys.argv)
        self.reports = any(
            word.partition("=")[0] in ("--report", "--reporter") for word in sys.argv
        )

    def config(self, given: dict[str, Any], example: Path) -> dict[str, Any]:
        """Read the files again: Snakemake's YAML drops repeated keys and takes `no` for false."""
        if self.is_module:
            return given
        content: dict[str, Any] = {}
        for path in self._workflow.config_settings.configfiles:
            content = merged(content, read_config(Path(path)))
        changes = dict(self._workflow.config_settings.config)
        if not content and "datasets" not in changes:
            content = read_config(example)
        return merged(content, changes)

    # What follows is known only once Snakemake builds its graph of jobs.

    def share_one_process_on_a_node(self) -> None:
        """A node gets no profile. Without this, each stage of a small run starts a Snakemake."""
        if self._is_on_node:
            self._workflow.execution_settings.use_threads = True

    @property
    def executes(self) -> bool:
        return self._workflow.executor_plugin is not None and not self.is_dry

    @property
    def touches(self) -> bool:
        return self.executes and self._workflow.executor_plugin.common_settings.touch_exec

    @property
    def cores(self) -> int | None:
        """None if the jobs go to a cluster."""
        plugin = self._workflow.executor_plugin
        if self._is_on_node or (plugin and plugin.common_settings.non_local_exec):
            return None
        return self._workflow.resource_settings.cores or 1

    @property
    def runs_jobs_itself(self) -> bool:
        return bool(self.executes and self.cores and self._workflow.execution_settings.use_threads)

    @property
    def forced_files(self) -> set[Path]:
        """What `--force` and `--forcerun` name."""
        asked = self._workflow.dag_settings
        names = [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]
        return {Path(name).absolute() for name in names}

    def is_made_by_a_rule(self, path: str) -> bool:
        """As a module, the tables may come from the other workflow's rules."""
        return self.is_module and any(rule.is_producer(path) for rule in self._workflow.rules)

"""All that is asked of Snakemake's own objects. It promises none of this, so a test checks it."""

import sys
from pathlib import Path
from typing import Any


class Host:
    """The Snakemake process that is parsing the rules. Make it while they are being parsed."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._modifier = workflow, workflow.modifier
        self.is_module = not self._modifier.is_main_snakefile()
        given = workflow.configfiles if self.is_module else workflow.overwrite_configfiles
        self.config_files = [Path(file) for file in given or []]
        self.uses_storage = bool(workflow.storage_settings.default_storage_provider)
        self.in_conda = "conda" in map(str, workflow.deployment_settings.deployment_method)

    def located(self, path: str) -> str:
        """Where a path of the rules really lies, after a module's `prefix`."""
        return str(self._modifier.path_modifier.modify(path))

    @property
    def logger_plugin(self) -> Any:
        """This project's, if it has the terminal."""
        for handler in self._workflow.logger_manager.get_log_handlers():
            if hasattr(handler, "fairboot_display") and handler.writes_to_stream:
                return handler
        return None

    @property
    def full_logs(self) -> list[str]:
        return list(self._workflow.logger_manager.get_logfile())

    # The rest is known only once Snakemake begins to build its graph.

    @property
    def decides(self) -> bool:
        """False inside a cluster job, which has been told what to run."""
        return bool(self._workflow.is_main_process)

    @property
    def runs_a_group(self) -> bool:
        """Whether this is the layer of a cluster job that lasts for its whole group of jobs."""
        return not self.decides and bool(self._workflow.non_local_exec)

    @property
    def executes(self) -> bool:
        return self._workflow.execution_settings is not None and not self._workflow.dryrun

    def lift_rate_limit(self) -> None:
        """The default limit spares a cluster. On one machine its timers only cost time.

        Each wakes the scheduler and sets another, and the last delays the exit by a second.
        """
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if self._workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None

    @property
    def touches(self) -> bool:
        return self.executes and bool(self._workflow.touch)

    @property
    def reports(self) -> bool:
        asked = any(word.partition("=")[0] in ("--report", "--reporter") for word in sys.argv)
        return asked and not self.executes and not self._workflow.dryrun

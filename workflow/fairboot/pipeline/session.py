"""One invocation of the workflow: what the rules call to get their settings and their command."""

import atexit
import gc
import os
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn

from snakemake.io import ancient

from fairboot.config.design import Design, Wildcards, span
from fairboot.config.study_file import load_study, stated_keys, workflow_root
from fairboot.errors import InputError
from fairboot.limits import NO_STORAGE_PROVIDER
from fairboot.pipeline import launch, terminal, warm
from fairboot.pipeline.closing import Closing
from fairboot.pipeline.code_digest import code_digest
from fairboot.pipeline.display import Display
from fairboot.pipeline.host import Host
from fairboot.pipeline.settings_files import SettingsFiles
from fairboot.report.provenance import library_versions
from fairboot.storage import STAMPS, checksum, digest
from fairboot.stored import upkeep
from fairboot.stored.migration import migrate
from fairboot.stored.stamps import Stamps


def refuse(problem: object) -> NoReturn:
    """Leave at once: Snakemake would wrap any exception in a traceback."""
    terminal.write(f"fairboot: {problem}".split("\n"), sys.stderr)
    os._exit(2)


class Session:
    """The study that a config describes, and the folder of its results."""

    def __init__(self, workflow: Any, config: dict) -> None:
        gc.set_threshold(50_000)  # a large graph is millions of objects, and none of them garbage
        atexit.register(gc.freeze)  # or Python would search it once more as it leaves
        self.host, self._began, root = Host(workflow), time.time(), workflow_root()
        if self.host.uses_storage:
            refuse(NO_STORAGE_PROVIDER)
        try:
            study, base = load_study(root, self.host.config_files, config, self.host.is_module)
            self.design = Design(study, base)
        except InputError as error:
            refuse(error)
        self.stated = stated_keys(study, config)
        self.environment = str(root / "envs" / "fairboot.yaml")
        # Snakemake's backup of an output under `../..` would land in the working directory.
        folder = Path(study.results)
        self.folder = folder.resolve() if ".." in folder.parts else folder
        self.results = Path(self.host.located(f"{self.folder}/"))  # with a module's prefix
        python = "python" if self.host.in_conda else sys.executable
        self.command = shlex.join([python, "-P", "-S", launch.__file__])
        self._libraries = checksum(self.environment) if self.host.in_conda else library_versions()
        self._stamps, self._wanted = Stamps(self.results), dict[str, str]()
        self._was_outdated = (self.results / upkeep.NOTICE).exists()
        self._rules: dict[str, dict[str, Any]] = {}
        self._workdir, self._display = Path.cwd(), self._attach_display()

    def _attach_display(self) -> Display | None:
        if (plugin := self.host.logger_plugin) is None:
            return None
        # A workflow may import this one several times.
        plugin.fairboot_display = plugin.fairboot_display or Display(self.host.full_logs)
        return plugin.fairboot_display

    def _settings(self, rule: str, wildcards: Wildcards) -> dict[str, Any]:
        found: dict[str, Any] = {"names": self.design.names(wildcards)}
        found |= {key: span(wildcards[key]) for key in ("splits", "shard") if wildcards.get(key)}
        found |= {
            key: get(wildcards) if callable(get) else get for key, get in self._rules[rule].items()
        }
        return found | {"code": code_digest(f"fairboot.steps.{rule}"), "libraries": self._libraries}

    def settings(self, rules: Any, rule: str, **values: Any) -> Callable:
        """An input function for a job's settings file, with these `values` and its code's digest.

        A value may be a function of the wildcards. `rules` is the Snakefile's own.
        """
        self._rules[rule], known = values, dict[str, Any]()

        def of_job(wildcards: Wildcards) -> Any:
            own = dict(wildcards.items())
            name = ".".join([rule, *(own[key] for key in own if key != "dataset")])
            own_folder = f"settings/{own.get('dataset', '_study')}/{name}"
            if own_folder not in known:
                outputs = [str(path).format_map(own) for path in getattr(rules, rule).output]
                try:
                    known[own_folder] = self._file(
                        rule, own_folder, self._settings(rule, own), outputs
                    )
                except InputError as error:
                    refuse(error)
                except OSError as error:
                    refuse(f"Cannot write to {self.results}: {error.strerror}. Mend that.")
            return known[own_folder]

        return of_job

    def _file(
        self, rule: str, own_folder: str, settings: dict[str, Any], outputs: list[str]
    ) -> Any:
        folder, files = self.folder, self._files
        if not self.host.decides:
            return str(folder / files.provided(own_folder, settings))
        name, current = files.provide(own_folder, settings, outputs)
        self._wanted |= dict.fromkeys(outputs, digest(settings))
        if current:
            return ancient(folder / name)
        if self.host.reports:
            raise InputError(
                "The results are not those of this config. Run the study, then --report."
            )
        if self.host.executes:
            upkeep.post_notice(self._stamps)
            self._warm_up(rule)
        return str(folder / name)

    @cached_property
    def _files(self) -> SettingsFiles:
        """First asked for as Snakemake builds its graph, when its intent is known."""
        if self.host.touches:
            raise InputError("--touch cannot make a result current here. Run without it.")
        if self.host.runs_a_group:
            self._warm_up()
        elif self.host.decides:
            # At once, so that results within a folder of data are never read as data.
            (self.results / STAMPS).mkdir(parents=True, exist_ok=True)
            if self.host.executes:
                upkeep.take_over(self.results.resolve())
                self.host.lift_rate_limit()
                atexit.register(self._settle)  # a module's `onsuccess` is never called
            migrate(self._stamps, finish=self.host.executes)
        if self._display and self.host.executes:
            os.environ[launch.DISPLAY_VARIABLE] = "1"
            self._display.endings.append(self._end)  # no hook is called if there is nothing to do
            return SettingsFiles(self._stamps, partial(self._display.remark, kind="lost files"))
        return SettingsFiles(self._stamps, terminal.say)

    def _warm_up(self, *rules: str) -> None:
        if not self.host.in_conda and os.environ.get("FAIRBOOT_WARM") != "0":
            warm.expect(*rules)

    def _settle(self) -> None:
        atexit.unregister(self._settle)
        # At exit, Snakemake has left its `--directory`. A full disk has been reported.
        with suppress(OSError), chdir(self._workdir):
            recipe = digest(self._settings("write_manifest", {}))
            wanted, gate = dict(self._wanted), self.results / "gate.txt"
            if not gate.exists():  # results that fail the gate are whole all the same
                wanted.pop(str(gate), None)
            upkeep.settle(self._stamps, recipe, wanted, self._was_outdated)

    def finish(self, succeeded: bool) -> None:
        """For Snakemake's hooks. The display ends a run itself, once it has shown every event."""
        if self._display is None:
            self._end(succeeded)

    def _end(self, succeeded: bool) -> None:
        """Print what the run found, or why it failed."""
        self._settle()
        short = self._display is not None
        closing = Closing(self._stamps, set(self._wanted), short, self.design.has_papers_data)
        if succeeded:
            closing.print_success()
        else:
            closing.print_failure(since=self._began)

from fairboot.core.analysis import Analysis, joined
from fairboot.core.scopes import Subgroup
from fairboot.core.standard import Standard
from fairboot.findings.frontier import mark_unbeaten
from fairboot.findings.gate import standing
from fairboot.findings.many_models import allowing_for_models, with_measures_of
from fairboot.findings.within_limits import within_limits
from fairboot.report.definitions import TABLES
from fairboot.report.documented import every_table, rates_first, with_standing_gaps
from fairboot.report.formats import csv_text
from fairboot.report.sweeps import along_sweeps
from fairboot.stats.contrasts.across import across_datasets
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_analysis, read_tables


def run(job: Job) -> None:
    tables = read_tables(job.inputs["analyses"] + job.inputs["comparisons"])
    further = read_analysis(job.inputs["further"])
    analysis = joined([read_analysis(job.inputs["overviews"]), further])
    standard = Standard(**job.settings["standard"])
    contrasts = allowing_for_models(analysis, standard).contrasts
    tables["within_limits"] = within_limits(analysis, standard, job.settings["searched"])
    # A model with several splits has the rows of each by itself already.
    pooled = {contrast.subject for contrast in contrasts if contrast.split is None}
    once = [x for x in contrasts if x.subject not in pooled or isinstance(x.scope, Subgroup)]
    for name, rows in every_table(Analysis(once, further.tables)).items():
        tables[name] += rows
    tables["fairness"] = with_measures_of(tables["fairness"], once)
    across_splits = with_measures_of(tables["across_splits"], standing(contrasts))
    tables["across_splits"] = with_standing_gaps(across_splits, contrasts)
    for place, text in job.settings["idle_keys"]:
        job.warn(text, place)
    mark_unbeaten(tables["fairness"])
    tables["warnings"] = [{"where": place, "warning": text} for place, text, _ in job.warnings]
    origins = job.settings["origins"]
    tables["across_datasets"] = across_datasets(tables["across_comparisons"], origins)
    tables["sweeps"] = along_sweeps(tables["across_splits"], job.settings["sweeps"])
    for name, path in job.outputs.items():
        columns = [*TABLES[name].leading, *TABLES[name].types]
        if name == "fairness":
            columns.append("unbeaten")
        write_text(path, csv_text(rates_first(name, tables[name]), columns))

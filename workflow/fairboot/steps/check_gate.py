from fairboot.core.contrast import by
from fairboot.core.records import subject
from fairboot.errors import InputError
from fairboot.findings.gate import failures, judged
from fairboot.report.formats import counted
from fairboot.report.sentences import gate_sentences
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_analysis

MOST_SHOWN = 3


def run(job: Job) -> None:
    analysis = read_analysis(job.inputs["overviews"] + job.inputs["further"])
    fail_on = job.settings["fail_on"]
    by_subject = by(analysis.contrasts, lambda contrast: contrast.subject)
    failed = []
    count = 0
    for whose in dict.fromkeys([*map(subject, analysis.tables["people"]), *by_subject]):
        contrasts = by_subject[whose]
        at_gate = judged(contrasts, job.settings["chosen"][whose.dataset], job.settings["gate_on"])
        place = " / ".join(whose)
        if not at_gate:
            raise InputError(
                f"{place} has no verdict for `fail_on` to look at. Give it a label or a"
                " threshold, or name one of its metrics in `gate_metrics`."
            )
        sentences = gate_sentences(failures(at_gate, fail_on), contrasts)
        failed += [f"{place}: {sentence}" for sentence in sentences]
        count += len(at_gate)
    if failed:
        raise InputError(
            f"the results are written, and `fail_on: {fail_on}` fails on"
            f" {counted(len(failed), 'finding')}. {' '.join(failed[:MOST_SHOWN])}"
        )
    write_text(job.outputs["passed"], f"{counted(count, 'verdict')} pass `fail_on: {fail_on}`.\n")

from fairboot.core.contrast import by
from fairboot.core.records import subject
from fairboot.core.standard import Standard
from fairboot.errors import InputError
from fairboot.findings.claims import Claim
from fairboot.findings.gate import failures, judged, worst_first
from fairboot.findings.many_models import allowing_for_models
from fairboot.report.formats import counted
from fairboot.report.sentences import gate_sentences
from fairboot.steps.job import Job
from fairboot.storage import write_text
from fairboot.stored.analyses import read_analysis

MOST_SHOWN = 3


def run(job: Job) -> None:
    standard = Standard(**job.settings["standard"])
    analysis = read_analysis(job.inputs["overviews"] + job.inputs["further"])
    contrasts = allowing_for_models(analysis, standard).contrasts
    at_gate = judged(contrasts, standard.gate_on)
    has_verdict = by(at_gate, lambda contrast: contrast.subject)
    for whose in map(subject, analysis.tables["people"]):
        if whose not in has_verdict:
            raise InputError(
                f"{' / '.join(whose)} has no verdict for `fail_on` to look at. Give it a label or a"
                " threshold, or name one of its metrics in `gate_metrics`."
            )
    fail_on = job.settings["fail_on"]
    if failed := failures(at_gate, fail_on):
        shown = worst_first(sorted(failed, key=lambda x: -Claim(x).sure_harm))[:MOST_SHOWN]
        sentences = gate_sentences(shown, contrasts, standard.gate_on)
        said = (f"{' / '.join(x.subject)}: {y}" for x, y in zip(shown, sentences, strict=True))
        raise InputError(
            f"the results are written, and `fail_on: {fail_on}` fails on"
            f" {counted(len(failed), 'finding')}. {' '.join(said)}"
        )
    passed = f"{counted(len(at_gate), 'verdict')} pass `fail_on: {fail_on}`.\n"
    write_text(job.outputs["passed"], passed)

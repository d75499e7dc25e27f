from fairboot.limits import check_own_metric
from fairboot.models.own_metrics import own_metric
from fairboot.stats.estimators.scores import are_probabilities
from fairboot.stats.resampling.rowwise import Rowwise, consistency
from fairboot.steps.job import Job
from fairboot.steps.own_code import own_code
from fairboot.stored import parquet
from fairboot.stored.datasets import read_dataset
from fairboot.stored.decisions import Decided, read_decisions


def _own_metrics(job: Job, decided: Decided) -> dict[str, tuple]:
    found = {}
    for metric in map(own_metric, job.settings["metrics"]["own"]):
        output = decided.record["score" if metric.on_scores else "decision"]
        if output is None:
            job.warn(f"has no scores, so {metric.name} is undefined for it.")
            found[metric.name] = (lambda *_: float("nan")), decided.record["decision"]
        else:
            check_own_metric(len(output), job.settings["shard"][1])
            found[metric.name] = metric, output
    return found


def run(job: Job) -> None:
    with own_code(job, "metric"):
        _resample(job)


def _resample(job: Job) -> None:
    near = {
        record["split"]: record["neighbours"]
        for record in parquet.read_records(*job.inputs["neighbours"])
    }
    records = []
    for decided in read_decisions(read_dataset(job.input("rows")), job.inputs["decisions"]):
        decision, score = decided.outcomes.decision, decided.record["score"]
        means = {
            name: (
                decided.record["flipped"]
                if name == "flip_rate"
                else consistency(decision, near[decided.split])
            )
            for name in job.settings["metrics"]["individual"]
        }
        score_metrics = [] if score is None else list(job.settings["metrics"]["score_metrics"])
        if set(score_metrics) - {"roc_auc"} and not are_probabilities(score):
            job.warn("has no Brier score or calibration, because its scores are not probabilities.")
            score_metrics = [name for name in score_metrics if name == "roc_auc"]
        rows = Rowwise(decided.outcomes, means, score_metrics, score, _own_metrics(job, decided))
        drawn = rows.bootstrap(job.key("rowwise", *decided.place.values()), *job.settings["shard"])
        records += [
            decided.place
            | {"metric": metric, "group": group, "estimate": values[0], "values": values[1:]}
            for metric, group, values in drawn
        ]
    parquet.write_records(job.outputs["metrics"], records)

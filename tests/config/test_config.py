import pytest
import yaml

from fairboot.config.design import Design
from fairboot.config.resources import MOST_MINUTES, Requests
from fairboot.config.study import Study
from fairboot.config.study_file import load_study, read_config, stated_keys
from fairboot.config.unused import idle_keys
from fairboot.data.study_rows import load_file
from fairboot.errors import InputError
from tests.support import COMPAS, ROOT

DATASET = {"path": str(COMPAS), "label": "two_year_recid", "sensitive": "race"}
NEIGHBOURS = "sklearn.neighbors.KNeighborsClassifier"


def test_the_default_is_the_papers_24_combinations_and_repeats_the_schemas_defaults():
    study, base = load_study(ROOT, [], {})
    assert study == Study(datasets=study.datasets)
    assert len(Design(study, base).models()) == 24


def test_a_large_study_draws_every_figure_and_embeds_the_lead_metrics():
    study, base = load_study(ROOT, [], read_config(ROOT / "examples/extended.yaml"))
    design = Design(study, base)
    drawn, embedded = (
        {design.figures[name].settings["view"]["metric"] for name in names}
        for names in (design.figures, design.embedded_figures)
    )
    assert drawn == set(study.fairness_metrics) and embedded == {"degree_of_fairness"}


def test_a_users_datasets_replace_the_defaults_and_other_keys_stay():
    study, _ = load_study(ROOT, [], {"datasets": {"mine": DATASET}, "bootstrap": {"shard_size": 7}})
    assert (list(study.datasets), study.bootstrap.resamples) == (["mine"], 800)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (
            {"bootstrap": {"resample": 5}},
            "bootstrap: unknown key 'resample'. Did you mean 'resamples'?",
        ),
        ({"results": "out/{dataset}"}, "a folder of its own"),
        ({"sead": 1}, "Did you mean 'seed'?"),
        (
            {"datasets": {"d": DATASET | {"label": {"colum": "x"}}}},
            "datasets.d.label: unknown key 'colum'",
        ),
        ({"datasets": {"d": DATASET | {"test_size": 1.5}}}, "datasets.d.test_size"),
        ({"datasets": {"d": DATASET | {"path": "absent.csv"}}}, "absent.csv"),
        ({"datasets": {"d": DATASET | {"path": None, "url": "http://127.0.0.1/x"}}}, "sha256"),
        ({"bootstrap": {"resamples": 0}}, "bootstrap.resamples"),
        ({"ftest": {"alphas": [5]}}, "ftest.alphas.0"),
        ({"inputs": ["awere"]}, "Did you mean 'aware'?"),
        ({"learners": ["logreg", "logreg"]}, "listed twice"),
        ({"learners": ["random_forrest"]}, "Did you mean 'random_forest'?"),
        ({"learners": ["no.such.Class"]}, "cannot import"),
        ({"learners": ["sklearn.linear_model.Ridge"]}, "not a classifier"),
        (
            {"learners": [{"name": "random_forest", "params": {"max_dept": 2}}]},
            "Did you mean 'max_depth'?",
        ),
        ({"learners": [NEIGHBOURS], "mitigations": ["reweighing"]}, "takes no sample_weight"),
        ({"learners": ["sklearn.multiclass.OutputCodeClassifier"]}, "cannot build"),
        ({"mitigations": ["equalised_odds"]}, "Did you mean 'equalized_odds'?"),
        ({"mitigations": [{"name": "reweighing", "fit_on": "scores"}]}, "no option 'fit_on'"),
        ({"fairness_metrics": ["equal_oportunity"]}, "Did you mean 'equal_opportunity'?"),
        ({"comparisons": [{"model": "logreg", "baseline": "forest"}]}, "no learner 'forest'"),
    ],
)
def test_a_mistake_is_named(config, said):
    with pytest.raises(InputError) as refusal:
        load_study(ROOT, [], config)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("a: [", "line 1"),
        ("", "keys and values"),
    ],
)
def test_broken_yaml_is_named(tmp_path, text, said):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=said):
        read_config(tmp_path / "c.yaml")


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.name
)
def test_examples_are_valid(example):
    assert Study.model_validate(read_config(ROOT / "config.yaml") | read_config(example)).datasets


def test_init_writes_a_study_and_overwrites_nothing(cli, tmp_path):
    config = tmp_path / "demo" / "config.yaml"
    assert cli("init", config.parent)[0] == 0
    assert load_study(ROOT, [config], read_config(config))[1] == config.parent
    config.write_text("seed: 1")
    assert cli("init", config.parent)[0] == 2 and config.read_text() == "seed: 1"


def from_yaml(tmp_path, text):
    """The study as a run gets it: Snakemake parses the file first."""
    (file := tmp_path / "c.yaml").write_text(text)
    return load_study(ROOT, [file], yaml.safe_load(text))[0]


@pytest.mark.parametrize(
    ("typed", "values", "protected"),
    [
        ("010", ["8", "010", "10"], "010"),
        ("1.10", ["1.1", "1.10", "1.2"], "1.10"),
        ("ON", ["SI", "ON", "QC"], "ON"),
        ("NO", ["F", "NO", "SE"], "NO"),
        ("12:30", ["750", "12:30"], "12:30"),
        ("2020-01-01", ["2020-01-01", "2021-01-01"], "2020-01-01"),
        ("yes", ["False", "True"], "True"),
        ("0.50", ["0.5", "1"], "0.5"),
        ("ON", ["SI", "NO"], None),
        ("010", ["8", "9"], None),
    ],
)
def test_a_value_counts_as_it_was_typed(tmp_path, typed, values, protected):
    rows = "".join(f"{value},{decision}\n" for value in values for decision in (0, 1))
    (tmp_path / "t.csv").write_text(f"g,d\n{rows}")
    text = (
        f"datasets: {{t: {{path: t.csv, decisions: d, sensitive: {{g: {{protected: {typed}}}}}}}}}"
    )
    spec = from_yaml(tmp_path, text).datasets["t"]
    if protected is None:
        with pytest.raises(InputError, match=f"no row has the value '{typed}'"):
            load_file(tmp_path / "t.csv", spec)
    else:
        found = load_file(tmp_path / "t.csv", spec)
        assert found.attributes[0].groups[1] == protected
        assert bool(found.warnings) == (protected != typed)


def test_numbers_names_and_parameters_count_as_they_were_typed(tmp_path):
    study = from_yaml(
        tmp_path,
        f"""
        seed: 010
        joint: yes
        splits: 0x10
        datasets:
          1.10: {{path: {COMPAS}, label: x, sensitive: {{on: {{cuts: [025]}}}}, test_size: 0.30}}
          1.1: {{path: {COMPAS}, label: y, sensitive: race}}
        learners: [{{name: logreg, params: {{C: .inf, max_iter: 0100, fit_intercept: no}}}}]
        """,
    )
    dataset = study.datasets["1.10"]
    assert (study.seed, study.joint, list(study.datasets)) == (10, True, ["1.10", "1.1"])
    assert study.splits == 16
    assert (dataset.sensitive["on"].cuts, dataset.test_size) == ([25], 0.3)
    assert study.learners[0].params == {"C": float("inf"), "max_iter": 100, "fit_intercept": False}


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (
            {"datasets": {"d": DATASET | {"decisions": "x"}}, "learners": "logreg"},
            "`learners` has no",
        ),
        ({"datasets": {"d": DATASET | {"decisions": "x", "exclude": "y"}}}, "`exclude` has no"),
        ({"learners": [{"name": "logreg", "scoring": "f1"}]}, "`scoring` has no effect"),
        ({"comparisons": [{"model": "logreg", "baseline": "logreg"}]}, "no pair names two"),
    ],
)
def test_a_key_with_no_effect_is_warned_of(config, said):
    study, base = load_study(ROOT, [], config)
    ((_, warning),) = idle_keys(Design(study, base), stated_keys(study, config))
    assert said in warning


def test_slurm_requests_follow_the_work_and_are_capped(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(34 * 2**20)
    config = {
        "datasets": {"t": DATASET | {"path": str(tmp_path / "t.csv")}},
        "learners": ["logreg", "random_forest"],
        "mitigations": ["reweighing", "exponentiated_gradient"],
        "splits": 10,
    }
    needs = Requests(Design(*load_study(ROOT, [], config)), tmp_path)
    minutes, job = needs.time(needs.mitigating), {"dataset": "t", "splits": "splits1-10"}
    light = job | {"learner": "logreg", "mitigation": "reweighing"}
    heavy = job | {"learner": "random_forest", "mitigation": "exponentiated_gradient"}
    assert 1 <= minutes(light, 1) <= 10 and minutes(light, 2) == 2 * minutes(light, 1)
    assert minutes(heavy, 1) == MOST_MINUTES and 1000 < needs.memory(40)(light, 1) < 4000

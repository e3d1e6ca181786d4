import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from srclib import SafeSelfLabeler, TableFile, assess, compare


def fruit():
    weight = np.r_[np.linspace(1, 2, 20), np.linspace(8, 9, 20)].round(3)
    return pd.DataFrame({"weight": weight, "skin": ["smooth", "rough"] * 20, "class": None})


def save(frame, path):
    (frame.to_csv if path.suffix == ".csv" else frame.to_excel)(path, index=False)
    return path


def load(path):
    return pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="openpyxl")


def answer(path):
    rows = load(path)
    save(rows.assign(**{"class": np.where(rows["weight"] < 5, "plum", "melon")})[::-1], path)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_from_no_label_to_a_labelled_copy(tmp_path, suffix):
    path = save(fruit(), tmp_path / f"fruit{suffix}")
    before = path.read_bytes()
    first = TableFile(path).ask(6)
    assert TableFile(path).ask(6) == first  # it still waits for its answers
    answer(first)
    answered = first.read_bytes()
    data = TableFile(path)
    written = load(data.write(data.fit()))
    assert written["label"].tolist() == ["plum"] * 20 + ["melon"] * 20
    assert (written["origin"] == "given").sum() == 6
    second = data.ask(6)
    assert set(load(second)["weight"]).isdisjoint(load(first)["weight"])
    assert (path.read_bytes(), first.read_bytes()) == (before, answered)


@pytest.fixture
def started(tmp_path):
    table = fruit()
    table.loc[[0, 1, 38, 39], "class"] = ["plum", "plum", "melon", "melon"]
    data = TableFile(save(table, tmp_path / "fruit.csv"))
    return data, data.fit()


def test_a_second_run_replaces_nothing(started):
    data, model = started
    first, second = data.write(model), data.write(model)
    assert (first.name, second.name) == ("fruit-labelled.csv", "fruit-labelled-2.csv")
    assert data.write(model, overwrite=True) == first
    with pytest.raises(FileExistsError):
        data.write(model, first, overwrite="false")


def test_a_new_file_may_lack_labels_and_have_an_empty_column(started, tmp_path):
    data, model = started
    path = save(pd.DataFrame({"Skin": None, "weight": [8.5, 1.5]}), tmp_path / "april.xlsx")
    with pytest.warns(UserWarning, match="'skin' of april.xlsx is empty"):
        assert load(data.write_new(model, path))["label"].tolist() == ["melon", "plum"]


def test_an_unknown_word_for_a_blank_is_asked_about(tmp_path):
    table = fruit().assign(**{"class": ["plum", *["haijulikani"] * 38, "melon"]})
    data = TableFile(save(table, tmp_path / "fruit.csv"))
    with pytest.raises(ValueError, match="unlabeled='haijulikani'"):
        data.write(data.fit())


def test_nothing_of_the_users_is_ever_replaced(started, tmp_path):
    data, model = started
    source, questions = tmp_path / "fruit.csv", data.ask(2)
    (tmp_path / "april").mkdir()
    namesake = save(fruit()[:3], tmp_path / "april/fruit.csv")
    copy = data.write(model, overwrite=True)
    before = {path: path.read_bytes() for path in (source, questions, copy)}
    assert data.write_new(model, namesake, overwrite=True).name == "fruit-labelled-2.csv"
    for path in before:
        with pytest.raises(ValueError, match="never overwritten"):
            data.write_new(model, namesake, path, overwrite=True)
        with pytest.raises(FileExistsError, match="no page"):
            data.save(path, overwrite=True)
    with pytest.raises(ValueError, match="never overwritten"):
        data.write(model, source, overwrite=True)
    assert {path: path.read_bytes() for path in before} == before


def test_the_report_tests_on_the_random_rows_of_the_batches_alone(tmp_path):
    path, model = (
        save(fruit(), tmp_path / "fruit.csv"),
        SafeSelfLabeler(GaussianNB(), strategy="supervised"),
    )
    reports, drawn = [], []
    for _ in range(2):
        answer(questions := TableFile(path).ask(12))
        drawn += load(questions).query("srclib_row.str.endswith('random')")["weight"].tolist()
        data = TableFile(path)
        reports.append(assess(data.X, data.y, model))
    assert "no estimate yet" in repr(reports[0])
    assert reports[0].shares.isna().all(axis=None)
    assert reports[0].overall["accuracy"].isna().all()
    tested = reports[1].confusion[reports[1].rule].sum(axis=1)
    assert tested.to_dict() == {
        "melon": sum(w > 5 for w in drawn),
        "plum": sum(w < 5 for w in drawn),
    }
    assert len(drawn) == 12
    assert reports[1].progress["labels"].to_dict() == {1: 12, 2: 24}
    scored = []
    compare(data.X, data.y, {}, scoring=lambda model, X, y: scored.append(len(y)) or 1, n_repeats=1)
    assert sum(scored) == 4 * len(drawn)  # by each of the four supervised rows
    with pytest.raises(ValueError, match="Keep its index"):
        assess(data.X, data.y.reset_index(drop=True), model)


def test_asking_for_one_row_at_a_time_still_draws_at_random(tmp_path):
    path = save(fruit(), tmp_path / "fruit.csv")
    for _ in range(4):
        answer(TableFile(path).ask(1))
    data = TableFile(path)
    assert data.origins["suggested"][data.y.notna()].value_counts().tolist() == [2, 2]


@pytest.mark.parametrize(("heading", "options"), [("patient id", {}), ("ward", {"groups": "ward"})])
def test_rows_of_one_patient_are_tested_together(tmp_path, heading, options):
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 4)
    table = pd.DataFrame(rng.normal(size=(60, 3))[patients] + rng.normal(0, 0.001, (240, 3)))
    table[heading] = [f"P{number}" for number in patients]
    table["class"] = np.where(patients < 50, rng.choice(["ill", "well"], 60)[patients], None)
    data = TableFile(save(table, tmp_path / "visits.csv"), **options)
    report = assess(data.X, data.y, SafeSelfLabeler(KNeighborsClassifier(1), strategy="supervised"))
    assert heading not in data.X
    assert report.accuracy["accuracy_low"] < 0.5 < report.accuracy["accuracy_high"] < 0.8
    assert np.ptp(report.accuracy) > 0.25  # as for 50 rows, and not for 200


def test_the_written_confidence_is_the_models_own(started):
    data, _ = started
    model = data.fit("balanced")
    written = load(data.write(model))["confidence"][data.y.isna().to_numpy()]
    assert written.tolist() == pytest.approx(model.confidence(data.X[data.y.isna()]), abs=1e-4)


@pytest.mark.parametrize("strategy", ["supervised", "blend", "graph"])
def test_the_written_labels_are_the_models_own(started, strategy):
    data, _ = started
    model = SafeSelfLabeler(strategy=strategy, random_state=0).fit(data.X, data.y)
    written = load(data.write(model))["label"][data.y.isna().to_numpy()]
    assert written.tolist() == model.predict(data.X[data.y.isna()]).tolist()


@pytest.mark.filterwarnings("error")
def test_a_labelled_copy_reopens_with_labels_that_look_like_formulas(tmp_path):
    labels = ["@home"] * 3 + [None] * 34 + ["@work"] * 3
    data = TableFile(save(fruit().assign(**{"class": labels}), tmp_path / "fruit.csv"))
    copy = data.write(SafeSelfLabeler(GaussianNB(), strategy="supervised").fit(data.X, data.y))
    assert TableFile(copy).y.tolist() == labels

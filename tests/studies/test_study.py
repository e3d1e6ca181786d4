from types import SimpleNamespace
from typing import ClassVar

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from studies import Claim, Fingerprint, Paper, exhibit, premise, search, standing, verdicts
from studies.claim import Doubt
from studies.exhibits import scores_table
from studies.published import beside_published

from srclib import STDP, NearestNeighborVote
from srclib.experiments import Experiment, Holdout, Runner
from srclib.experiments.claims import Leads
from srclib.report import FLOOR
from srclib.report.notebook import say


class Toy(Paper):
    paper = "STDP"
    correction = SimpleNamespace(METHOD=STDP(), FROM_THE_PAPER=[])
    lost: ClassVar = {"rule": "the rule"}
    ratio = 0.2

    def main(self):
        methods = {"STDP": self.method, FLOOR: self.anchors[FLOOR]}
        self.runner.n_jobs = 1
        self.runner.progress = False
        return self.rows(Experiment("toy", ["wine", "glass"], methods, [self.ratio], Holdout(3)))

    def claims(self):
        rule = Leads("STDP", [FLOOR])
        return {"up": Claim("It gains.", "1", rule, self.main(), published=self.published(5))}

    def verdict(self, key):
        verdicts.box(self, key)

    @exhibit
    def scores(self):
        scores_table(self.main(), "Scores.", ["STDP"])

    @search
    def grid(self):
        self.scores()


def publish(folder, *lines):
    (folder / "stdp.csv").write_text("\n".join(["table,dataset,method,metric,mean,std", *lines]))


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """Stores the toy study's rows, and returns a function that collects what a call displays."""
    monkeypatch.setattr(Toy, "folder", tmp_path)
    monkeypatch.setattr(Toy, "published_folder", tmp_path)
    publish(tmp_path)
    InteractiveShell.instance()
    Toy().main()

    def outputs(action):
        with capture_output() as captured:
            action()
        kinds = {kind for output in captured.outputs for kind in output.metadata}
        return " ".join(output.data["text/markdown"] for output in captured.outputs), kinds

    yield outputs
    InteractiveShell.clear_instance()


def test_a_full_run_gives_its_verdict(shown):
    text, kinds = shown(lambda: Toy().verdict("up"))
    assert kinds == {"verdict"}
    assert "95% interval" in text


@pytest.mark.parametrize(
    "change", [{"method": STDP(percent=9)}, {"datasets": "wine"}, {"n_repeats": "1"}], ids=str
)
def test_a_changed_run_says_so_and_withholds_it(shown, change):
    text, kinds = shown(lambda: Toy(**change).verdict("up"))
    assert kinds == {"changed_run"}
    assert text.count("withheld") == 1


def test_a_changed_method_skips_the_searches_unless_the_run_is_full(shown):
    assert shown(lambda: Toy(STDP(percent=9)).grid())[1] == {"changed_run"}
    assert shown(lambda: Toy(STDP(percent=9), full=True).grid())[1] == {"changed_run", "table"}


def test_the_floor_follows_a_changed_base(shown):
    study = Toy(STDP(NearestNeighborVote(7)))
    text, _ = shown(lambda: verdicts.against_floor(study, study.main()))
    alone = Experiment(
        "alone", ["wine", "glass"], {"7-NN": NearestNeighborVote(7)}, [0.2], Holdout(2)
    )
    truth = Runner(n_jobs=1, progress=False).run(alone)["accuracy"].mean()
    assert f"7-NN, has **{truth:.1f}%**" in text


def test_an_edited_experiment_is_a_changed_run(shown, monkeypatch):
    monkeypatch.setattr(Toy, "ratio", 0.3)
    assert shown(lambda: Toy().verdict("up"))[1] == {"changed_run"}


def test_all_methods_have_the_same_rows_in_a_shrunken_run(shown):
    rows = Toy(STDP(percent=9), n_repeats=2, datasets="glass").main()
    assert rows.groupby(["method", "dataset"])["split"].agg(list).to_dict() == {
        (FLOOR, "glass"): [0, 1],
        ("STDP", "glass"): [0, 1],
    }
    assert shown(lambda: Toy(datasets="pima").scores())[1] == {"changed_run"}


def test_a_refit_records_its_parameters_and_its_agreement(shown):
    study = Toy(recompute=True, datasets="wine")
    study.main()
    text, _ = shown(study.provenance)
    assert "`datasets=['wine']`" in text
    assert "6 agreed and **0 differed**" in text


def passage(study, holds):
    with study.conclusion():
        say("Before.")
        premise(holds, "it loses")
        say(f"Wine has {len(study.main().set_index('dataset').loc['wine'])} rows.")


def test_a_passage_needs_its_premise_and_the_books_own_run(shown):
    assert shown(lambda: passage(Toy(), True)) == ("Before. Wine has 6 rows.", set())
    text, kinds = shown(lambda: passage(Toy(), False))
    assert kinds == {"withheld"}
    assert "it loses" in text and "Before" not in text
    text, kinds = shown(lambda: passage(Toy(datasets="glass"), True))
    assert kinds == {"changed_run"}
    assert "Before" not in text


def test_a_bug_in_a_passage_of_the_books_own_run_is_not_hidden(shown):
    with pytest.raises(KeyError), Toy().conclusion():
        {}["typo"]


def test_a_study_still_works_after_an_interrupt_in_a_withheld_passage(shown):
    study = Toy(datasets="wine")
    with pytest.raises(KeyboardInterrupt), study.conclusion():
        raise KeyboardInterrupt
    assert shown(study.scores)[1] == {"table"}


def test_a_changed_run_says_why_the_list_of_verdicts_is_missing(shown):
    study = Toy(datasets="wine")
    assert "gives no verdicts" in shown(lambda: verdicts.summary(study))[0]


def scores(new):
    return pd.DataFrame({"dataset": "a", "method": ["new", "old"], "accuracy": [new, 70]})


@pytest.mark.parametrize(
    ("fits", "copied", "ours", "at_best", "outcome"),
    [
        ([], [], 71, None, "not testable"),
        ([True, False], [], 71, None, "not testable"),
        ([True, True], [], 71, None, "replicated"),
        ([True, True], [], 68, None, "not replicated"),
        ([False], ["rule"], 71, None, "replicated"),
        ([False], [], 68, 69, "not replicated"),
        ([False], [], 68, 71, "not testable"),
        ([False], ["rule"], 71, 69, "replicated"),
    ],
)
def test_whether_a_claim_is_testable_is_computed(monkeypatch, fits, copied, ours, at_best, outcome):
    bound = scores(at_best) if at_best else None
    claim = Claim("It wins.", "1", Leads("new", ["old"]), scores(ours), needs=["rule"], bound=bound)
    study = Toy()
    study.claims = lambda: {"wins": claim}
    study.fingerprints = lambda: [Fingerprint("rule", "it stops", each) for each in fits]
    monkeypatch.setattr(Toy.correction, "FROM_THE_PAPER", copied)
    assert study.judged["wins"].verdict.outcome == outcome


def test_a_bound_admits_our_other_guesses_and_says_what_held_under_them():
    readings = {"x": scores(72), "y": scores(69)}
    doubt = Doubt("the rule", "")
    rule = Leads("new", ["old"])
    claim = Claim("It wins.", "1", rule, scores(68), readings, bound=scores(69), doubt=doubt)
    assert claim.sentence().endswith("unless another of our guesses is wrong.")
    assert "under 1 of 2 other readings" in claim.under_other_readings()


def test_a_misspelt_part_is_refused(monkeypatch):
    monkeypatch.setattr(Toy.correction, "FROM_THE_PAPER", ["rules"])
    with pytest.raises(ValueError, match="no lost part 'rules'"):
        Toy().is_guessed("rule")


def test_a_published_table_stands_beside_ours_and_is_judged(shown, tmp_path):
    def beside():
        beside_published(Toy(), Toy().main(), 5, n_runs=3)

    assert shown(beside) == ("", set())
    ours = Toy().main().query("dataset == 'wine' and method == 'STDP'")["accuracy"].mean()
    lines = [f"5,wine,STDP,accuracy,{ours + 0.5},", "5,glass,STDP,accuracy,99,1"]
    publish(tmp_path, *lines)
    assert f"/ {ours:.1f} ✓" in shown(beside)[0]
    assert "the 1 of 2 cells" in shown(beside)[0]
    assert "only some" in shown(lambda: Toy().verdict("up"))[0]
    publish(tmp_path, *lines, f"5,wine,{FLOOR},accuracy,1,", f"5,glass,{FLOOR},accuracy,1,")
    assert "They meet this test" in shown(lambda: Toy().verdict("up"))[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("5,Wine,STDP,accuracy,90,", "names no data set"),
        ("5,wine,STDP,accuracy,90±1,", "plain numbers"),
        ("5,wine,STDP,accuracy,,", "lacks a value"),
        ("5,wine,STDP,accuracy,90,\n5,wine,STDP,accuracy,91,", "repeats"),
        ("5,wine,STPD,accuracy,90,", "method 'STPD'"),
        ("5,zoo,STDP,accuracy,90,", "dataset 'zoo'"),
        ("5,wine,STDP,acc,90,", "metric 'acc'"),
    ],
)
def test_a_slip_in_a_published_table_is_named(shown, tmp_path, line, cause):
    publish(tmp_path, line)
    with pytest.raises(ValueError, match=cause):
        beside_published(Toy(), Toy().main(), 5, n_runs=3)


def test_a_verdict_names_the_reading_under_which_it_flips():
    readings = {"x": scores(72), "y": scores(69)}
    claim = Claim("It wins.", "1", Leads("new", ["old"]), scores(71), readings)
    assert claim.under_other_readings() == "The verdict becomes “not replicated” with y."


def test_a_headline_names_the_data_set_on_which_it_rests():
    columns = {
        "dataset": [*"aabbcc"],
        "method": ["new", "old"] * 3,
        "accuracy": [71, 70, 72, 70, 66, 70],
    }
    rows = pd.DataFrame(columns)
    claim = Claim("It wins.", "1", Leads("new", ["old"]), rows, headline=True)
    assert claim.without_one_data_set() == "The verdict is “replicated” if we leave out c."
    assert standing(rows, "new", ["old"]) == (["a", "b"], ["c"], "c", "old", 4)
    assert claim.tally() == "This holds on a and b, but not on c."
    assert claim.decision().startswith("On c, the lead of new over old is −4.0 points")
    winner = standing(rows[:4], "new", ["old"]).sentence()
    assert "on all 2 data sets" in winner and "loss" not in winner

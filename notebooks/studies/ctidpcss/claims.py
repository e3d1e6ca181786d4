"""What the CTIDPCSS paper claims."""

from srclib.experiments.claims import Bounded, Leads, Untestable
from studies import Claim
from studies.ctidpcss.experiments import FIVE, GRID, NAMED, RIVALS, TUNED

ADVISED = [name for name, (q, k) in GRID.items() if q != 20 and k <= 8]
FALLING = ["htru2", "tic_tac_toe"]  # where the paper has accuracy fall with more labels


def without(*names):
    return [name for name in NAMED if name not in names]


def mean_of_five(rows):
    five = rows[rows["method"].isin(FIVE)]
    return five.groupby(["dataset", "ratio", "split"], as_index=False)["accuracy"].mean()


def claims(study):
    _, *others = study.readings.items()
    readings = {f"scaling {', '.join(choices)}": rows for choices, rows in others}
    swept = mean_of_five(study.swept)
    both = {name: mean_of_five(rows) for name, rows in readings.items() if 0.5 in {*rows["ratio"]}}
    samples = study.scores(study.by_sample).query("method == 'q = 30'")

    def beats(text, rivals, datasets, headline=False):
        rule = Leads("CTIDPCSS", rivals, where={"dataset": datasets, "ratio": [0.1]})
        return Claim(text, "2.5", rule, study.named, readings, headline=headline)

    def with_more_labels(text, datasets, lower):
        where = {"dataset": datasets, "ratio": [0.1, 0.5]}
        return Claim(text, "2.7", Leads(0.5, [0.1], "ratio", lower, where=where), swept, both)

    return {
        "best": beats(
            """With 10% of the labels, CTIDPCSS is more accurate than its four rivals on seven of
            nine data sets, among them Wine, Abalone and HTRU2.""",
            RIVALS,
            TUNED,
            headline=True,
        ),
        "centers": Claim(
            """On Wine, Abalone and HTRU2, the siphon rule of CTIDPCSS comes closer to the number
            of classes than the decision graph and the inflection rule do.""",
            "2.3",
            Untestable("""The rule's formula is lost, and we chose our reading because it gives
            three centres on Wine. The authors also read the decision graph by eye, which we cannot
            repeat."""),
        ),
        "decision_graph": beats(
            """On every data set, CTIDPCSS is more accurate than the same method with centres from
            the decision graph (CTDPCSS).""",
            ["CTDPCSS"],
            NAMED,
        ),
        "inflection": beats(
            """Except on Tic-Tac-Toe, CTIDPCSS is more accurate than the same method with centres
            from the inflection rule (CTDPCCCASSSS).""",
            ["CTDPCCCASSSS"],
            without("tic_tac_toe"),
        ),
        "active": beats(
            """Except on Pima, CTIDPCSS is more accurate than co-training with active learning and
            a nearest-neighbour referee (CTALDPCWKNN).""",
            ["CTALDPCWKNN"],
            without("pima"),
        ),
        "settings": Claim(
            """The accuracy of CTIDPCSS is relatively high with 10 to 15 or 25 to 30 candidate
            centres, and 5 to 8 neighbours.""",
            "2.2",
            Leads(ADVISED, [[name for name in GRID if name not in ADVISED]], on="most"),
            study.gridded,
        ),
        "sample_size": Claim(
            "CTIDPCSS is more accurate on larger samples of Wine.",
            "2.4",
            Leads("100% of Wine", ["20% of Wine"]),
            samples.assign(method=samples["dataset"] + " of Wine", dataset="wine"),
        ),
        "candidates": Claim(
            """On each of five samples of Wine, CTIDPCSS is more accurate with 30 candidate centres
            than with all rows as candidates.""",
            "2.4",
            Untestable("""The number of candidates acts only through the number of centres, and the
            paper reports three centres for both settings. On equal splits they are then the same
            method, so that no implementation could show a difference."""),
        ),
        "more_labels": with_more_labels(
            """Except on HTRU2 and Tic-Tac-Toe, CTIDPCSS and its four rivals become more accurate
            as the labelled share grows from 10% to 50%.""",
            without(*FALLING),
            lower=False,
        ),
        "fall": with_more_labels(
            """On HTRU2 and Tic-Tac-Toe, CTIDPCSS and its four rivals are less accurate with 50% of
            the labels than with 10%.""",
            FALLING,
            lower=True,
        ),
        "complexity": Claim(
            "The running time of CTIDPCSS grows no faster than the square of the number of rows.",
            "2.6",
            Bounded("CTIDPCSS", below=2, value="exponent"),
            study.exponents,
            unit="in the exponent",
        ),
    }

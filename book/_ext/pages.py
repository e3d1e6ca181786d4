"""A Sphinx extension that writes the parts of pages which are computed from the results."""

import io
import re
from collections import Counter
from typing import Any

import pandas as pd
from chapters import BOOK, NOTEBOOKS, figure, repository, write
from matplotlib.figure import Figure
from records import PAPERS, Record, finding_of, verdicts_of

from srclib.datasets import DATASETS
from srclib.experiments.claims import OUTCOMES
from srclib.report import markdown_table, style
from srclib.report.notebook import listing, signed

RULES = {
    "Leads": "a better mean than the rivals'",
    "LeadsOverall": "a lead across the data sets",
    "BestWithin": "the best setting lies in the advised range",
    "Steadier": "the smoothest curve",
    "Dips": "a fall and a rise, both beyond chance",
    "Bounded": "a mean within bounds",
}
Records = list[Record]


def setup(app: Any) -> dict[str, bool]:
    by_paper = {paper: verdicts_of(paper, NOTEBOOKS) for paper in PAPERS}
    verdicts = [verdict for own in by_paper.values() for verdict in own]
    findings = [finding_of(paper, NOTEBOOKS) for paper in PAPERS]
    for (paper, name), found in zip(PAPERS.items(), findings, strict=True):
        write(f"generated/card-{name}.md", card(by_paper[paper], found))
    write("generated/tally.md", overall(verdicts))
    write("generated/floors.md", floors(findings))
    write("generated/scoreboard.md", scoreboard(by_paper, findings))
    write("generated/noise.md", on_noise(verdicts))
    write("generated/exhibits.md", exhibits())
    write("generated/finding.png", picture(findings))
    write("generated/finding.md", finding(findings))
    write("generated/clone.md", first_commands())
    write("generated/credits.md", credits())
    write("generated/times.md", times())
    return {"parallel_read_safe": True}


def badge(outcome: str, text: str = "") -> str:
    return f"[{text or outcome.capitalize()}]{{.outcome .{outcome.replace(' ', '-')}}}"


def counted(verdicts: Records) -> dict[str, int]:
    counts = Counter(verdict["outcome"] for verdict in verdicts)
    return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}


def tally(verdicts: Records) -> str:
    counts = counted(verdicts).items()
    return listing(f"**{n} {'is' if n == 1 else 'are'} {outcome}**" for outcome, n in counts)


def overall(verdicts: Records) -> str:
    text = f"Of the papers' {len(verdicts)} claims, {tally(verdicts)}."
    n_empty = sum(v["floor_too"] and v["outcome"] == "replicated" for v in verdicts)
    if n_empty:
        text += f""" Of the replicated claims, {n_empty} would also be true of a classifier that
ignores the unlabelled rows."""
    return text + "\n"


def floors(findings: Records) -> str:
    """Which methods beat their floor by more than chance."""
    winners = [found["paper"] for found in findings if found["low"] > 0]
    if not winners:
        return "None of the five clearly beats its floor.\n"
    verb = "beats its floor" if len(winners) == 1 else "beat their floors"
    return f"Of the five, {listing(winners)} clearly {verb}.\n"


def against_the_floor(found: Record) -> str:
    text = f"Our {found['paper']} has a mean accuracy of {found['accuracy']:.1f}%, "
    text += f"and its floor has {found['floor']:.1f}%."
    if found["low"] <= 0 <= found["high"]:
        return f"{text} The difference is within chance."
    if found["caution"]:
        return f"{text} {found['caution']}"
    return f"{text} So the unlabelled rows {'help' if found['gain'] > 0 else '**do harm**'}."


def card(verdicts: Records, found: Record) -> str:
    (main,) = (verdict for verdict in verdicts if verdict["headline"])
    badges = [badge(outcome, f"{n} {outcome}") for outcome, n in counted(verdicts).items()]
    paragraphs = [
        f"**Its main claim:** [{main['claim']}](#{main['id']})",
        f"{badge(main['outcome'])} {main['brief']}",
        against_the_floor(found),
        f"**All {len(verdicts)} claims:** {' '.join(badges)}\n",
    ]
    return "\n\n".join(paragraphs)


def scoreboard(by_paper: dict[str, Records], findings: Records) -> str:
    lines = []
    for (paper, verdicts), found in zip(by_paper.items(), findings, strict=True):
        lines.append(f"## [{paper}](/chapters/{PAPERS[paper]}.ipynb)")
        lines.append(against_the_floor(found))
        lines.append(":::{container} claims")
        for verdict in sorted(verdicts, key=lambda verdict: not verdict["headline"]):
            claim = f"{badge(verdict['outcome'])} [{verdict['claim']}](#{verdict['id']})"
            if verdict["headline"]:
                claim += " (The main claim)"
            lines.append(f"- {claim}\n\n  {reason(verdict)}")
        lines.append(":::")
    return "\n\n".join(lines) + "\n"


def reason(verdict: Record) -> str:
    """The comparison that decided a verdict, or why none did."""
    if verdict["outcome"] == "not testable":
        return verdict["brief"]
    return " ".join([verdict["test"]["decision"], *verdict["test"]["cautions"]])


def on_noise(verdicts: Records) -> str:
    """For each kind of test, how often pure noise passes it."""
    tests = pd.DataFrame([verdict["test"] for verdict in verdicts if "test" in verdict])
    tests["asks"] = tests["rule"].map(lambda rule: RULES.get(rule, rule))
    by_rule = (100 * tests["on_noise"]).groupby(tests["asks"], sort=False)
    cells = {
        "claims": by_rule.size().astype(str),
        "lowest rate": by_rule.min().map("{:.1f}%".format),
        "highest rate": by_rule.max().map("{:.1f}%".format),
    }
    return markdown_table(pd.DataFrame(cells).rename_axis("the test asks for")) + "\n"


def exhibits() -> str:
    """A link to each of the papers' tables and figures, under its heading on the evidence page."""
    sections = []
    for paper, name in PAPERS.items():
        source = (NOTEBOOKS / f"{name}_evidence.py").read_text("utf-8")
        pattern = r"\((?P<label>\S+-(?P<kind>table|fig)-(?P<number>\d+))\)=\n# #+ (?P<heading>.+)"
        found = list(re.finditer(pattern, source))
        found.sort(key=lambda exhibit: (exhibit["kind"] == "fig", int(exhibit["number"])))
        links = "\n".join(f"- [{exhibit['heading']}](#{exhibit['label']})" for exhibit in found)
        sections.append(f"## {paper}\n\n{links}\n")
    return "\n".join(sections)


def picture(findings: Records) -> bytes:
    """Each method's gain over its floor. The figure is narrow, so that a phone can show it."""
    drawing = Figure(figsize=(5.6, 3.2), layout="constrained")
    ax = drawing.subplots()
    ax.axvline(0, color="black", linewidth=1)
    for place, found in enumerate(findings):
        gains = list(found["gains"].values())
        dots = {"color": "#888888", "alpha": 0.55, "markersize": 5, "markeredgewidth": 0}
        ax.plot(gains, [place + 0.24] * len(gains), "o", label="one data set", **dots)
        red = style(found["paper"])["color"]
        ax.plot([found["low"], found["high"]], [place] * 2, color=red, linewidth=2.5)
        ax.plot(found["gain"], place, "D", color=red, label="mean, with its 95% interval")
    names = [f"{found['paper']}  {signed(found['gain'])}" for found in findings]
    ax.set_yticks(range(len(findings)), names, fontsize=11)
    ax.set_ylim(len(findings) - 0.4, -0.5)
    ax.set_xlabel("points of accuracy lost (−) or gained (+)", fontsize=11)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    handles, labels = ax.get_legend_handles_labels()
    drawing.legend(handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False)
    png = io.BytesIO()
    drawing.savefig(png, format="png", dpi=220)
    return png.getvalue()


def finding(findings: Records) -> str:
    caption = (
        "**What do the unlabelled rows add?** Each method is run on its own paper's data sets and "
        "protocol. Zero is the *floor*: the same classifier, trained on the labelled rows alone. "
        "The intervals describe only these data sets."
    )
    gains = listing(f"{signed(f['gain'])} points for {f['paper']}" for f in findings)
    alt = f"A dot plot of each method's gain over the floor. The means are {gains}."
    notes = " ".join(found["note"] for found in findings).strip()
    return figure("/generated/finding.png", f"{caption} {notes}", alt, width=620)


def first_commands() -> str:
    lines = [
        "uv run jupyter lab     # open the chapters",
        "uv run jb build book/  # build the book",
    ]
    home = repository()
    if home:
        lines[:0] = [f"git clone https://github.com/{home}", f"cd {home.split('/')[1]}"]
    return "\n".join(["```sh", *lines, "```", ""])


def credits() -> str:
    entries = []
    for name, dataset in sorted(DATASETS.items()):
        rows, features = dataset.shape
        size = f"{rows:,} texts" if dataset.is_text else f"{rows:,} rows, {features} features"
        entries.append(
            f'{dataset.title}\n: `load("{name}")`: {size}, '
            f"{dataset.n_classes} classes. {dataset.notes}\n\n"
            f"  *Credit:* {dataset.credit.rstrip('.')}. *Licence:* {dataset.licence.rstrip('.')}. "
            f"*Source:* {dataset.source}\n"
        )
    return "\n".join(entries)


def times() -> str:
    """What each chapter's stored fits cost, from the times that they recorded."""
    prefixes = {paper: paper.lower() for paper in PAPERS}
    prefixes |= {
        "Head to head": "benchmark",
        "SafeSelfLabeler": "safe",
        "Which rows to label": "suggest",
        "Selectors and editors": "combinations",
        "Stored rivals": "rivals",
        "Why self-labeling fails": "drift",
        "A placebo": "placebo",
        "The frozen test": "confirmation",
    }
    costs = {}
    for chapter, prefix in prefixes.items():
        paths = (BOOK.parent / "data" / "results").glob(f"{prefix}*.csv.gz")
        tables = [pd.read_csv(path, usecols=["seconds"]) for path in paths]
        seconds = pd.concat(tables)["seconds"]
        costs[chapter] = (len(seconds), seconds.sum() / 60)
    table = pd.DataFrame(costs, index=["fits", "CPU minutes in fit"]).T
    table.loc["all"] = table.sum()
    table["fits"] = table["fits"].map("{:,.0f}".format)
    return markdown_table(table.rename_axis("chapter")) + "\n"

# %% [markdown]
# ---
# numbering: false
# ---
# # Speed and scale
#
# Most methods in this book are defined by the distances between all pairs of rows. Storing those
# distances takes 3 GB for 20,000 rows, and 8 TB for a million. Our code gives the same answers, but
# rules out most pairs without measuring them.
#
# We compare it with scikit-learn's `SelfTrainingClassifier(KNeighborsClassifier(3))`, which does less
# than most of our methods. A *ratio* is our time divided by its time, on the same data.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from sklearn.datasets import make_blobs

from srclib.geometry import Geometry
from srclib.report import panels, title
from srclib.report.notebook import listing, say, show, table


def measured(part):
    return pd.read_csv(f"../data/results/speed-{part}.csv")


def with_ratios(rows):
    if "predict" in rows:
        rows = rows.assign(prediction=rows["predict"] / rows["peer_predict"])
    return rows.assign(fit=rows["seconds"] / rows["peer_seconds"])


def short(value):
    """Two significant digits."""
    return np.format_float_positional(value, 2, fractional=False, trim="-")


grid = with_ratios(measured("grid"))
large = with_ratios(measured("large"))
embeddings = with_ratios(measured("embeddings"))
machine = measured("machine").iloc[0]
typical = grid.groupby("method")["fit"].median().sort_values(kind="stable")


def ratio_text(ratio):
    if ratio < 0.05:
        return "<.05"
    return f"{ratio:.1f}" if ratio < 9.95 else f"{ratio:.0f}"


def ratio_map():
    cells = grid.pivot(index="method", columns="shape", values="fit")
    cells = cells.loc[typical.index, grid["shape"].unique()]
    figure = Figure(figsize=(8, 9), layout="constrained")
    ax = figure.subplots()
    ax.imshow(cells, cmap="RdBu_r", norm=LogNorm(1 / 100, 100), aspect="auto")
    for (row, column), ratio in np.ndenumerate(cells):
        text = ratio_text(ratio)
        color = "black" if 1 / 15 < ratio < 15 else "white"
        ax.text(column, row, text, ha="center", va="center", fontsize=7.5, color=color)
    ax.axvline(grid.loc[~grid["unseen"], "shape"].nunique() - 0.5, color="black")
    ax.set_xticks(range(cells.shape[1]), cells.columns, rotation=90)
    ax.set_yticks(range(len(cells)), cells.index)
    ax.tick_params(labelsize=9, length=0, labeltop=True, labelbottom=False)
    return figure


show(
    ratio_map(),
    "A coloured table with a row for each estimator and a column for each shape of data. Most cells "
    "are blue or pale, and the lowest rows are red.",
    """The ratio for a fit: blue is faster than scikit-learn, and red is slower. The plain data have
    1,000 rows, 10 features and 2 classes, with a tenth labelled. Each other column differs as its name
    says, or is a real data set. The columns to the right of the line were not used to tune the code.""",
)

# %% tags=["hide-input"]
slow = typical[typical > 3].sort_values(ascending=False)
longest = grid.loc[grid["seconds"].idxmax()]
tuned = grid.loc[~grid["unseen"], "fit"].median()
unseen = grid.loc[grid["unseen"], "fit"].median()
predictions = grid.dropna(subset="prediction")
say(f"""
    **Of these {len(grid)} fits, {(grid["fit"] <= 1).mean():.0%} are faster than scikit-learn's.** The median
    ratio is {tuned:.2f} on the shapes that we tuned on, and {unseen:.2f} on the others. It is over 3 for
    {listing(f"{name} ({ratio:.0f})" for name, ratio in slow.items())}. The longest fit takes
    {short(longest["seconds"])} s ({longest["method"]}, {longest["shape"]}). Predicting 2,000 new rows is
    faster than scikit-learn in {(predictions["prediction"] <= 1).mean():.0%} of the cases, and takes at most
    {short(predictions["predict"].max())} s.
""")

# %% tags=["hide-input"]
compiling = measured("compilation").set_index("method")["seconds"]
say(f"""
    **The first fit after installation takes longer**, because numba compiles the inner loops. That takes
    {compiling["STDP"]:.0f} s for STDP, and {compiling.sum():.0f} s for all estimators together. The
    compiled code is kept on disk.
""")

# %% tags=["hide-input"]
sizes = grid.groupby("shape", sort=False).first()
table(
    pd.DataFrame(
        {
            "rows": sizes["n"].map("{:,}".format),
            "features": sizes["features"],
            "fit (ms)": 1000 * sizes["peer_seconds"],
            "predict (ms)": 1000 * sizes["peer_predict"],
        }
    ),
    "shape",
    "The size of each shape, and the time of scikit-learn's self-training on it.",
    fold=True,
)

# %% [markdown]
# ## Large data

# %% tags=["hide-input"]
million = large.query("n == 1_000_000")
say(f"""
    On a million rows with two features,
    {listing(f"{row.method} takes {row.seconds:.0f} s" for row in million.itertuples())}, in at most
    {million["megabytes"].max():,} MB.
""")
peaks = large[large["method"].isin(["STDP", "STDTDT", "STDPM"])].sort_values("n", kind="stable")
cells = peaks.pivot_table("fit", "shape", "method", sort=False).map("{:.2f}".format)
cells["scikit-learn (s)"] = peaks.groupby("shape")["peer_seconds"].first().map(short)
table(
    cells,
    "rows × features",
    "The ratio for a fit with a tenth of the rows labelled.",
)
hard = large.drop(peaks.index).set_index("method")
table(
    pd.DataFrame(
        {
            "rows × features": hard["shape"],
            "ours (s)": hard["seconds"].map(short),
            "ratio": hard["fit"].map(short),
        }
    ),
    "method",
    "Shapes that we chose to strain one method.",
    fold=True,
)

# %% tags=["hide-input"]
gaussian = large.query("method == 'STDPM' and features > 3").nlargest(1, "n").iloc[0]
say(f"""
    **With more than three features, time grows with the square of the rows.** So the estimators refuse
    more than a million (`max_rows`). The Gaussian density of STDPM and `DensityPeaks` costs most, because few
    pairs are too far apart to count. STDPM takes {gaussian["seconds"]:.0f} s on {gaussian["n"]:,} rows, so we expect
    about {gaussian["seconds"] * (1e6 / gaussian["n"]) ** 2 / 60:.0f} minutes on a million.
    `kernel="cutoff"` is faster.
""")

# %% [markdown]
# ## Sentence embeddings
#
# We generate vectors like those that a language model makes from texts: 384 features and 77 overlapping
# classes, with a tenth of the rows labelled.

# %% tags=["hide-input"]
ratios = embeddings.pivot(index="method", columns="n", values="fit")
ratios = ratios.sort_values(ratios.columns[0])
cells = ratios.map("{:.1f}".format, na_action="ignore").fillna("–")
cells.loc["scikit-learn (s)"] = embeddings.groupby("n")["peer_seconds"].first().map(short)
table(
    cells.rename(columns="{:,} rows".format),
    "method",
    """The ratio for a fit. Up to 6,000 rows, all distances are stored. CTIDPCSS factorises two matrices
    in every round. A dash was not measured.""",
)

# %% [markdown]
# ## Labelling a table
#
# These calls do much more than one fit, because they cross-validate. On the largest table, most of the time
# goes to finding each row's exact neighbours. By default, `compare` fits twelve methods 15 times. From
# 2,000 rows on it divides those fits among the cores, which this table does not show.

# %% tags=["hide-input"]
tasks = with_ratios(measured("tasks")).set_index("task")
table(
    pd.DataFrame(
        {
            "labels": tasks["labels"].map("{:,}".format),
            "ours (s)": tasks["seconds"].map(short),
            "ratio": tasks["fit"].map(short),
        }
    ),
    "call, rows × features",
    """The time of a whole call on one thread, and its ratio to one fit of scikit-learn's. The first row is
    `SafeSelfLabeler`, which predicts its own training rows. Starting Python is not counted.""",
)

# %% [markdown]
# ## Other libraries

# %% tags=["hide-input"]
density = with_ratios(measured("peers")).iloc[0]
ensembles = with_ratios(measured("ensembles"))
gains = 1 / ensembles["fit"]
vote = measured("prediction").set_index("library")
first = 1000 * vote["first"]
reading = with_ratios(measured("reading"))
say(f"""
    - On {density["n"]:,} rows, `DensityPeaks` is {1 / density["fit"]:.0f} times as fast as pydpc. It gives
      the same densities to nine digits, in {density["megabytes"]:,} MB against {density["peer_megabytes"]:,} MB.
    - On {ensembles["n"].iloc[0]:,} embeddings, {listing(ensembles["method"])} are {gains.min():.0f} to
      {gains.max():.0f} times as fast as sslearn's. Each library uses its default trees, with equally many
      members and rounds.
    - Among {vote.loc["srclib", "rows"]:,} labelled rows with two features, our 3-NN vote predicts the first
      2,000 new rows in {first["srclib"]:.0f} ms, and scikit-learn's in {first["scikit-learn"]:.0f} ms.
    - `read_table` looks for titles, totals and identifiers. On files of numbers, it takes
      {short(reading["fit"].min())} to {short(reading["fit"].max())} times as long as `pandas.read_csv`.
""")

# %% tags=["hide-input"]
agreement = measured("agreement").set_index("dataset").rename(title)
table(
    pd.concat([agreement, agreement.mean().to_frame("mean").T]),
    "data set",
    """A check of results rather than time: the accuracy (%) of our tri-training and of sslearn's, both
    with 3-NN, on the same 20 splits. Their bootstrap samples differ.""",
    fold=True,
)

# %% [markdown]
# ## How it works
#
# Every distance that decides something is a sum of 64-bit numbers in a fixed order, and equal distances
# go to the lower row index. A shortcut may only prove that a pair need not be measured. So the results
# are the same on any processor and with any number of threads.
#
# ### Few features: boxes
#
# We halve the rows along the feature of greatest variance, again and again, until each part has 64 rows.
# These parts are the leaves of a k-d tree ([Bentley, 1975](../book/references.md#ref-kdtree)). Two rows
# are never nearer than the boxes around their leaves, so one comparison can rule out $64 \times 64$ pairs.


# %%
def leaves(X):
    if len(X) <= 64:
        return [X]
    ordered = X[X[:, X.var(axis=0).argmax()].argsort()]
    return leaves(ordered[: len(X) // 2]) + leaves(ordered[len(X) // 2 :])


def gap(leaf, other):
    apart = np.maximum(leaf.min(0) - other.max(0), other.min(0) - leaf.max(0))
    return np.linalg.norm(np.maximum(apart, 0))


X, _ = make_blobs(8192, random_state=0)
cutoff = Geometry(X).peak_tree(percent=2, kernel="cutoff").cutoff
parts = leaves(X)
near = np.array([[gap(leaf, other) < cutoff for other in parts] for leaf in parts])

# %% tags=["hide-input"]
chosen = 40
figure, (ax,) = panels([""], height=4.2)
ax.scatter(*X.T, s=1, color="#999999", linewidths=0)
for index, leaf in enumerate(parts):
    color = "#56B4E9" if near[chosen, index] else "none"
    if index == chosen:
        color = "#D55E00"
    look = {"facecolor": color, "edgecolor": "#333333", "linewidth": 0.6, "alpha": 0.6}
    ax.add_patch(Rectangle(leaf.min(0), *np.ptp(leaf, axis=0), **look))
ax.set(aspect="equal", xticks=[], yticks=[])
ax.axis("off")
show(
    figure,
    "Three clouds of points covered by small boxes. One box is orange, and the few around it are blue.",
    f"""The {len(parts)} leaves of {len(X):,} rows. Only the blue leaves are within the cut-off distance
    of the orange one. Over all leaves,
    {near.mean():.0%} of the pairs remain.""",
)

# %% [markdown]
# ### Many features: a screen
#
# With more than about 16 features, nearly all boxes touch. But the squared distance between two rows $a$
# and $b$ can be written with a dot product,
#
# $$
# \|a - b\|^2 = N - 2\, a \cdot b, \tag{1}
# $$
#
# where $N = \|a\|^2 + \|b\|^2$. Dot products of 32-bit numbers are very fast, and we can bound their
# error. One rounding changes a number by at most the share $u = 2^{-24}$. Rounding the rows moves
# equation (1) by at most $4uN$, and rounding the norms by $uN$. With $d$ features, the sum has $d + 2$
# terms of total size at most $2N$, so it errs by at most $2(d + 2)uN$. These bounds hold to first order,
# and we allow over twice their total:
#
# $$
# \text{margin} = (4d + 32)\, u N. \tag{2}
# $$
#
# We centre the rows first, which makes $N$ small. To find the nearest row, we measure exactly only the
# pairs that are within this margin of the best.

# %%
X = np.random.default_rng(0).normal(size=(500, 100))
A = (X - X.mean(axis=0)).astype(np.float32)
norms = (A.astype(float) ** 2).sum(axis=1)
N = norms[:, None] + norms
rough = N - 2 * A @ A.T  # equation (1)
margin = (4 * X.shape[1] + 32) * 2.0**-24 * N  # equation (2)
np.fill_diagonal(rough, np.inf)
possible = rough - margin <= (rough + margin).min(axis=1, keepdims=True)

nearest = []
for row, candidates in enumerate(map(np.flatnonzero, possible)):
    exact = ((X[candidates] - X[row]) ** 2).sum(axis=1)
    nearest.append(candidates[exact.argmin()])

assert nearest == Geometry(X).neighbors(1).indices[:, 0].tolist()
assert possible.sum() < 2 * len(X)  # fewer than two exact distances per row, not 499

# %% [markdown]
# ### The Gaussian density: an estimate, and a check
#
# Boxes help little here, since a row six cut-off distances away still changes the last digit. Take one
# feature, in units of the cut-off distance. A pair's weight is then an integral over two narrower bells,
# $g(t) = e^{-2t^2}$:
#
# $$
# e^{-(x - y)^2} = \frac{2}{\sqrt{\pi}} \int g(x - z)\, g(y - z)\, dz. \tag{3}
# $$
#
# To see this, write the exponent of the product as $-(x - y)^2 - 4(z - m)^2$, where $m$ is the
# midpoint of $x$ and $y$. Now replace the integral by a sum over a grid of nodes $z$ with the step $h$. For
# a Gaussian, this errs by a share of only about $2e^{-\pi^2 / 4h^2}$, which is under $10^{-16}$ at
# $h = 1/4$. Add equation (3) over all rows $x_j$, and exchange the two sums:
#
# $$
# \rho_i + 1 = \frac{2h}{\sqrt{\pi}} \sum_z g(x_i - z) \sum_j g(x_j - z). \tag{4}
# $$
#
# The 1 is the row's own weight. The inner sum does not depend on $i$, so the time is linear in the
# rows. With more features, their bells multiply.

# %%
X, _ = make_blobs(2000, random_state=0)
tree = Geometry(X).peak_tree(percent=2, kernel="gaussian")  # the plain sum


def bells(x, h=1 / 4):
    nodes = np.arange(x.min() - 5, x.max() + 5, h)
    return np.sqrt(2 * h / np.sqrt(np.pi)) * np.exp(-2 * (x[:, None] - nodes) ** 2)


across, up = (bells(x) for x in X.T / tree.cutoff)
at_nodes = across.T @ up  # the inner sum of equation (4)
estimate = ((across @ at_nodes) * up).sum(axis=1) - 1

assert np.allclose(estimate + 1, tree.density + 1, rtol=1e-12, atol=0)

# %% [markdown]
# Our code uses such a grid from 4,000 rows with one or two features, and from 45,000 rows with three.
# Otherwise it adds up the pairs, and skips the leaves that are out of reach. Both estimates are good to
# about twelve digits. The density-peak tree depends only on the order of the densities. So if two
# estimates are closer than their error bounds, we sum those rows again over all pairs, and the tree is exact.
#
# ### Doing no work twice
#
# **The cut-off and the counts share one pass.** A random sample gives two distances that very likely
# enclose the cut-off. One pass counts each row's pairs under the lower one, and keeps the few pairs between
# the two. These give the exact quantile. A wrong guess costs another pass.
#
# **The labelled set only grows.** So we keep each row's list of nearest labelled rows, and merge in the new ones.
#
# **Near rows rule out long edges.** The graph of SETRED and STDPCEWS joins two rows unless a third is nearer
# to both. We try the near neighbours of both rows first, and few pairs survive that.
#
# **Short, wide data get a table.** Up to 6,000 rows, all distances fit into 288 MB. We store them from 200
# features on, or from 21 for that graph.
#
# **A tree's entropy is updated.** A node of $m$ rows, $m_c$ of them in class $c$, has the total entropy
# $m \log m - \sum_c m_c \log m_c$. Moving a split past one row changes only one class's term on each side.
#
# ## How we measured
#
# ```sh
# uv run --with-requirements benchmarks/requirements.txt python benchmarks/run.py
# ```

# %% tags=["remove-input"]
say(f"""
    Every estimator has its default parameters. Generated data come from `make_classification`, or from
    `make_blobs` if they have two or three features. A time is the least CPU time of up to five fits (two in
    the first figure), on one thread, taken in turns with the other library. Ordinary fits
    [use every core](../book/api/geometry.md).

    The machine is virtual ({machine["processor"]}), with numba {machine["numba"]} and scikit-learn
    {machine["scikit-learn"]}. Most ratios vary by a tenth between runs, and a few by half. Processors differ
    by more.
""")

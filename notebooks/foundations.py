# %% [markdown]
# ---
# numbering: false
# ---
# # Foundations
#
# Data are often cheap, while labels are expensive. A hospital may have ten thousand scans, and a
# radiologist who has time to label two hundred. Can the other 9,800 teach a classifier anything? This
# chapter introduces the oldest answer, self-training, and shows how it goes wrong. It then builds
# density peaks, a tool of two papers and many baselines. It ends with the rules by which we judge
# the papers' claims.

# %%
import numpy as np
from sklearn.datasets import make_moons
from studies.foundations import draw_drift, draw_peaks, draw_rounds, with_bridge

from srclib import STDP, DensityPeaks, LabeledOnly, NearestNeighborVote, SelfLabeler
from srclib.experiments import AllLabels, Experiment, Folds, Runner, paired_test
from srclib.report import FLOOR, REFERENCE, summary, title
from srclib.report.notebook import interval, say, signed, table

# %% [markdown]
# ## Self-training
#
# We have labelled rows $L$, unlabelled rows $U$ and a *base classifier*. In self-training, the
# classifier labels rows of $U$, and then learns from its own labels. We call those *pseudo-labels*.
#
# ```{prf:algorithm} The self-labeling loop
# :label: loop-algorithm
#
# Until no more rows are selected:
#
# 1. **Select** some rows of $U$.
# 2. **Label** them with the classifier trained on $L$.
# 3. **Edit**: accept each pseudo-label, send its row back to $U$, or drop the row.
# 4. Add the accepted rows to $L$.
# ```
#
# Nearly every method in this book is this loop with its own steps 1 and 3. Here is a simple one: it
# always selects the three rows nearest to $L$, and accepts all their labels. The base classifier gives
# a row the label of its nearest labelled row (1-NN).


# %%
def nearest_first(state):
    while True:
        rows = state.unlabeled
        gaps = state.nearest_labeled(rows, 1).distances[:, 0]
        yield rows[np.argsort(gaps, kind="stable")[:3]]


X, truth = make_moons(200, noise=0.06, random_state=0)
y = np.full(200, -1)  # -1 marks a row without a label
ends = [X[:, 0].argmin(), X[:, 0].argmax()]
y[ends] = truth[ends]

base = NearestNeighborVote(1)
model = SelfLabeler(base, selector=nearest_first).fit(X, y)

# %% tags=["hide-input"]
draw_rounds(
    model,
    X,
    truth,
    "Two crescents of grey points, which take the colours of their two end points step by step.",
    f"""Self-training spreads two given labels, drawn large, along two moons. Grey rows have no label
    yet. From the two labels alone, 1-NN gets {LabeledOnly(base).fit(X, y).score(X, truth):.0%} of the
    rows right. After self-training it gets {model.score(X, truth):.0%}.""",
)

# %% [markdown]
# Where did the extra knowledge come from? Unlabelled rows tell us about $p(x)$, the distribution of the
# rows. We want $p(y \mid x)$, the class of a given row. The first says nothing about the second unless
# we *assume* a link. The usual link is the **cluster assumption**: classes are separated by regions
# with few rows, so a label may spread wherever the rows are dense. The moons are built to meet this
# assumption. A table of blood tests may not meet it, and then self-training can do harm.
#
# You can follow the rounds of the papers' methods in [the explorer](explorer.ipynb#cell-id=rounds-explorer).
#
# ## Why errors spread
#
# ### The classifier learns from its mistakes
#
# The loop treats its own guesses like the given labels. If we lay a thin bridge of twenty rows between
# the moons, one label crosses it.

# %% tags=["hide-input"]
X, y, truth = with_bridge(X, y, truth)
model.fit(X, y)
draw_rounds(
    model,
    X,
    truth,
    "The colour of one crescent crosses a bridge of points and takes part of the other crescent.",
    f"""Self-training on two moons that a bridge joins. Each step is as short as any other, so nothing
    warns the loop. The first mistake leads to more, and in the end
    {(model.transduction_ != truth).sum()} rows have the wrong label.""",
)

# %% [markdown]
# (majority-drift)=
# ### The rich get richer
#
# A second failure needs no bad luck: the larger class tends to grow. Take a region where two classes
# are fully mixed, and let a share $p$ of its labels be class 1. The three nearest labelled rows of a
# new row vote for class 1 with probability
#
# $$q = p^3 + 3p^2(1 - p). \tag{1}$$
#
# A confidence threshold accepts only unanimous votes. Among those, class 1 has the share
#
# $$q = \frac{p^3}{p^3 + (1 - p)^3}. \tag{2}$$
#
# In both cases $q > p$ for $\tfrac12 < p < 1$. A majority of 70% wins 78% of all votes, and 93% of the
# unanimous ones. These new labels then vote in the next round. So the threshold, which is meant as a
# safeguard, makes the drift faster. We can check equations (1) and (2) on pure noise.

# %% tags=["hide-input"]
draw_drift()

# %% [markdown]
# (density-peaks)=
# ## Density peaks
#
# If labels should spread where the rows are dense, we need to know where that is.
# [Rodriguez and Laio (2014)](../book/references.md#ref-peaks) describe each row by two numbers. We write
# $d_{ij}$ for the distance between rows $i$ and $j$.
#
# **How dense is it here?** Choose a *cut-off distance* $d_c$, such that 2% of all pairs are closer. The
# density of row $i$ is the number of other rows within that distance. The square brackets are 1 if
# their condition holds, and 0 if not:
#
# $$\rho_i = \sum_{j \ne i} [\,d_{ij} < d_c\,]. \tag{3}$$
#
# This is the *cut-off kernel*. The *Gaussian kernel* is a smooth form of the same count:
#
# $$\rho_i = \sum_{j \ne i} e^{-(d_{ij}/d_c)^2}.$$
#
# **How far is it to a denser place?** The *parent* $P_i$ of a row is the nearest denser row, and
# $\delta_i$ is the distance to it:
#
# $$\begin{aligned}
# P_i &= \arg\min_{j:\ \rho_j > \rho_i} d_{ij}, \cr
# \delta_i &= d_{iP_i}.
# \end{aligned} \tag{4}$$
#
# Density rises along every link from a row to its parent, so the links cannot form a cycle. They form a
# tree. Its root is the densest row, whose $\delta$ is by convention its distance to the farthest row.
# Most links are short, because most rows have a denser row close by. Only the densest row of a cluster
# must link across a gap. So the cluster centres are the rows with a large weight
# $\gamma_i = \rho_i \delta_i$. They stand out in the *decision graph*, which plots $\delta$ against
# $\rho$.

# %% tags=["hide-input"]
draw_peaks()

# %% [markdown]
# Counts are often equal, and the papers do not say what happens then. We settle every tie by row
# order. Of two equally dense rows, the earlier counts as denser. Of two equally near rows, the earlier
# counts as nearer.
#
# ### An example by hand
#
# Take five points on a line, at 0, 1, 2, 6 and 7, with $d_c = 2$. By equation (3), the point at 1 has
# density 2, and the others have density 1. So it is the root, and 0 and 2 are its children. The point
# at 2 counts as denser than the point at 6, because it comes earlier. By equation (4), it is the parent
# of 6, across a gap of $\delta = 4$. That gap marks a second cluster.

# %%
peaks = DensityPeaks(percent=30, kernel="cutoff").fit([[0], [1], [2], [6], [7]])

assert peaks.cutoff_ == 2
assert peaks.density_.tolist() == [1, 2, 1, 1, 1]
assert peaks.parent_.tolist() == [1, 1, 1, 2, 3]  # row numbers; the root is its own parent
assert peaks.delta_.tolist() == [1, 6, 1, 4, 1]

# %% [markdown]
# (protocol)=
# ## How we judge a paper
#
# ### We follow the text
#
# Each formula is marked **[stated]** if the surviving text has it, **[sourced]** if related public work
# or code has it, and **[reconstructed]** if it is our inference. Where a reconstruction fails, the
# failure may be ours.
#
# Where a paper leaves a choice open, we choose a *reading*. We never choose a reading, a seed or a
# scaling because it comes close to a published accuracy. We choose by *fingerprints*: facts that the
# paper reports about how its method behaves, such as the number of clusters that it found. A
# fingerprint does not count as a replicated claim. Each chapter also runs the other readings, and says
# whether a verdict changes under them.
#
# ### Every comparison is fair
#
# The papers compare self-labeling methods only with each other. We add two rows to their tables. The
# *floor* is the base classifier on the labelled rows alone. The *reference* is the same classifier with
# every training label. If a method is under the floor, the unlabelled rows have harmed it.
#
# All methods get the same splits. Imputation, scaling and PCA see the training part only. Two methods
# ask a person for labels; they are marked ‡, and we count the labels that they ask for. Where we could
# not identify a data set or a method, we use a stand-in. It is marked †, and decides no verdict.
#
# (verdict-policy)=
# ### Code computes the verdicts
#
# We judge only the claims that a paper makes. Each has a rule, which stands beside its verdict, and one
# of four outcomes.
#
# - **Replicated:** our results meet the standard that the paper itself used. That is an order of means
#   if it compared means, and a test if it ran one. A tie is not a win.
# - **Not replicated:** they do not, and chance cannot explain the miss.
# - **Inconclusive:** they do not, but chance can explain the miss.
# - **Not testable:** the claim needs something that is lost, and we cannot trust our guess at it; its
#   situation did not arise; or it is about the authors' code.
#
# Chance here is the random draw of splits and labelled rows, on the paper's own data sets. Each verdict
# shows the comparison or the count that decided it, with its 95% interval. [The scoreboard](../book/scoreboard.md)
# has the details, and says how often pure noise passes each test.
#
# It is a harder question whether a method would also win on new data of the same kind. The splits of
# one data set share most of their training rows, so the usual standard error is too small for that
# question. There we use the correction of
# [Nadeau and Bengio (2003)](https://doi.org/10.1023/A:1024068626366). For $J$ splits whose differences
# have variance $s^2$, it is
#
# $$\mathrm{SE}^2 = \Bigl(\frac1J + \frac{n_\text{test}}{n_\text{train}}\Bigr) s^2. \tag{5}$$
#
# More repeats shrink the first term, but not the second: one data set holds a limited amount of
# evidence. Across data sets we use Wilcoxon's signed-rank test or Friedman's test, with Holm's
# correction for many comparisons.
#
# ### A first experiment
#
# A few lines declare a whole experiment. This one tests STDP, a method that selects its rows along the
# density-peak tree.

# %%
base = NearestNeighborVote(3)
experiment = Experiment(
    "first-look",
    datasets=["wdbc", "vehicle"],
    methods={"STDP": STDP(base), FLOOR: LabeledOnly(base), REFERENCE: AllLabels(base)},
    ratios=[0.1],
    splits=Folds(n_folds=10, n_repeats=2),
)
rows = Runner(n_jobs=1, progress=False).run(experiment)
tests = paired_test(rows, "STDP", FLOOR)  # with equation (5)

# %% tags=["hide-input"]
found = [
    f"{signed(test.gain)} points on {title(test.Index)} ({interval(test.low, test.high)})"
    for test in tests.itertuples()
]
say(f"STDP differs from the floor by {found[0]}, and by {found[1]}.")
caption = """Test accuracy in percent of STDP, the floor and the reference, with 10% of the labels. Each
    cell is the mean ± the standard deviation over 20 folds."""
table(summary(rows).rename(columns=title), "method", caption)

# %% [markdown]
# ## Exercise
#
# In the mixed region, suppose that each round doubles the labelled set, with unanimous votes only.
# Start from $p = 0.6$. After how many rounds does the majority hold 90% of the labels?
#
# :::{admonition} Solution
# :class: dropdown
# There are as many new labels as old ones, so each round replaces $p$ by $(p + q)/2$,
# with $q$ from equation (2). Four rounds are enough.
# :::

# %% tags=["solution"]
p = 0.6
path = []
while p < 0.9:
    q = p**3 / (p**3 + (1 - p) ** 3)
    p = (p + q) / 2
    path.append(round(p, 2))

assert path == [0.69, 0.8, 0.89, 0.94]

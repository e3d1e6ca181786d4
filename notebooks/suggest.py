# %% [markdown]
# ---
# numbering: false
# ---
# # Which rows to label next
#
# So far the labelled rows were given. Often you can choose them, which is called *active learning*.
# `suggest(X, y, n)` returns the positions of `n` rows that are worth labelling. You label them, and ask
# again. It takes the same tables as [`SafeSelfLabeler`](safe.ipynb), and needs no label to start.

# %% tags=["parameters"]
recompute = False  # refit every row, instead of reading the stored ones and checking a sample
n_repeats = None  # fit only the first repeats
datasets = None  # fit only these data sets, such as "vehicle,heart"

# %% tags=["hide-input"]
import numpy as np
from sklearn.datasets import make_moons
from studies.suggest import SuggestStudy

from srclib import SafeSelfLabeler, suggest

study = SuggestStudy(SafeSelfLabeler(), recompute, n_repeats, datasets)

# %% tags=["remove-input"]
study.summary()

# %%
X, truth = make_moons(500, noise=0.2, random_state=0)
y = np.full(len(X), -1)
batches = []
for _ in range(4):
    rows = suggest(X, y, 12, random_state=0)
    y[rows] = truth[rows]  # here a person would answer
    batches.append(rows)

# %% tags=["remove-input"]
study.batches(X, truth, batches)

# %% [markdown]
# ## How the rows are chosen
#
# The usual rule, *uncertainty sampling*, asks for the rows on which the classifier is least sure. It has
# two risks. Those rows can be outliers, whose labels say little about the others. And the rows of one
# batch can lie together, so that one label would have done for all.
#
# We ask instead how much a label would tell about the other rows, an idea due to
# [Cohn, Ghahramani and Jordan (1996)](https://doi.org/10.1613/jair.295). Suppose that a class's score is
# a smooth random function of the row (a Gaussian process), with covariance $C_{ij}$ between rows $i$ and
# $j$. A label reveals the score at row $j$, with noise of variance $\sigma^2$. Conditioning a Gaussian on
# it gives the new covariance
#
# $$C'_{ik} = C_{ik} - \frac{C_{ij}\, C_{jk}}{C_{jj} + \sigma^2}. \tag{1}$$
#
# The label itself does not appear in equation (1). So we can plan a whole batch before anyone answers.
# Setting $k = i$ shows how much variance row $i$ loses. That loss matters only if row $i$ is in doubt. We
# fit extra trees to the labels so far, and let the doubt $u_i$ be one minus the gap between the probabilities
# of the two likeliest classes. We pick the row $j$ with the largest
#
# $$u_j \sum_i u_i^2\, \frac{C_{ij}^2}{C_{jj} + \sigma^2}, \tag{2}$$
#
# update $C$ by equation (1), and repeat. An outlier has small covariances, so it scores low. A row beside
# an earlier pick has less left to tell. We chose the powers of $u$, the kernels and $\sigma^2 = 0.05$ by a
# search on the [design sets](safe.ipynb), on other tables, and on two sets of texts.
#
# In the code below, rows 0 to 2 lie together, rows 3 and 4 form a pair, and row 5 is an outlier. All are
# equally in doubt. The rule takes the middle of the larger group, then one of the pair.

# %%
x = np.array([0, 0.3, 0.6, 4, 4.2, 9])
C = np.exp(-((x[:, None] - x) ** 2))
u = np.full(6, 0.5)
picks = []
for _ in range(2):
    j = np.argmax(u * (u**2 @ C**2) / (C.diagonal() + 0.05))  # equation (2)
    C = C - np.outer(C[j], C[j]) / (C[j, j] + 0.05)  # equation (1)
    picks.append(j)
assert picks[0] == 1 and picks[1] in (3, 4)

# %% [markdown]
# ### Why the best rows can all be of one class
#
# Take two classes with the same centre in $d$ dimensions, and with spreads 1 and 2. The mean squared distance
# between two rows of the wide class is $4d + 4d$. From a row of the wide class to one of the tight class, it is
# only $4d + d$. So with many columns, even the wide rows are nearest to tight ones. Equation (2) then picks only
# tight rows, and the classifier never sees the other class.
#
# We therefore sort the rows by their distance from the centre of the table, and cut them into twelve equal
# *shells*. A shell that has its share of the labels is closed. The outermost stays open, since small, far
# classes lie there.
#
# Four details complete the rule.
#
# - **Long tables.** k-means first gathers the unlabelled rows into at most 1,000 groups. Each group offers its
#   most typical row, and counts in equation (2) as often as it has rows. Far rows are the likeliest to start a
#   group, so a few odd rows get their own.
# - **The kernel.** $C$ starts as a kernel, conditioned on the labelled rows. It is a narrow Gaussian while
#   there is no label, and then a broad Gaussian plus a linear kernel.
# - **Texts and embeddings** keep the narrow kernel, so that each cluster needs its own label. They have no
#   shells, and their doubt comes from the Gaussian process.
# - **One class.** If all labels so far agree, the missing class may be rare. Then we pick the rows that most
#   lower the sum of the eighth powers of all rows' distances to their nearest label. That favours small, far groups.
#
# ## On tables
#
# Each rule buys 36 labels among at most 600 training rows. `SafeSelfLabeler` learns from those rows, and we test
# it on a separate quarter of the table, in ten splits. There are two rivals. Uncertainty sampling ("least sure") starts from
# twelve random rows, and then twice takes the twelve with the largest doubt $u$. The k-means rule takes the most
# central row of each of 36 clusters.
#
# We use 16 [check sets](safe.ipynb), on which we had tested earlier forms of the rule. Six generated
# tables add classes that differ in spread, overlap, or are rare. The intervals are across the tables.

# %% tags=["remove-input"]
study.tables_figure()
study.tables_table()

# %% [markdown]
# ## On texts
#
# The choice matters more when there are many classes. Each run takes 3,000 [embedded texts](few_labels.ipynb)
# of CLINC150 or Banking77. The budget is twice the number of classes, and `suggest` spends it in four batches. No rule
# knows the classes, so a class may get no label. Logistic regression has `C=100`. These results need a download,
# so the page does not refit them.

# %% tags=["remove-input"]
study.texts_table()

# %% [markdown]
# ## Limits
#
# - No choice of rows makes up for too few of them. Palm has 100 classes, and 36 labels can name at most 36.
# - Where the classes overlap widely, the labels of doubtful rows are mostly noise, and little is gained.
# - With only two or three columns, picks can lie side by side.
# - Suggested rows are no random sample. Their class shares are not the table's, and cross-validation on
#   them does not estimate the accuracy on the rest. So [`TableFile.ask`](own_data.ipynb) mixes random rows
#   into each batch.

# %% tags=["remove-input"]
study.provenance()

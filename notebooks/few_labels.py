# %% [markdown]
# ---
# numbering: false
# ---
# # One label per class: where unlabelled rows matter most
#
# The five papers label a tenth of a small table. Today the problem often looks different. There are thousands
# of texts or images, a neural network turns each into a vector called an *embedding*, and someone has time to
# label one or two examples of each class.

# %% tags=["parameters"]
recompute = False  # refit everything, which downloads the texts, the faces and a sentence encoder
n_repeats = None  # if this or `datasets` is set, the page's stored tables are not recomputed
datasets = None

# %% tags=["hide-input"]
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from studies.few_labels import FewLabelsStudy

from srclib import PoissonLearning
from srclib.report.notebook import say

study = FewLabelsStudy(None, recompute, n_repeats, datasets)

# %% tags=["remove-input"]
study.finding()

# %% [markdown]
# ## The comparison
#
# Banking77 holds 10,003 questions to a bank, in 77 classes. CLINC150 holds 15,000 requests to a voice assistant,
# in 150 classes. Both are embedded by the model all-MiniLM-L6-v2. Every method has its default settings, and is
# scored on the unlabelled rows. We designed `SafeSelfLabeler` with Banking77. "Images" and "Tables" are
# [sets that it was not tuned on](safe.ipynb), except the largest. Poisson learning and label propagation are derived below.

# %% tags=["remove-input"]
study.leads()
study.aims()

# %% [markdown]
# The papers' methods are slow on many classes. So to include them, each draw below takes only 30 classes of a
# text set, with up to 60 rows each. That is an easier task. We also add our version of PoissonMBO
# ([Calder and others, 2020](../book/references.md#ref-calder2020poisson)), which refines Poisson learning's
# labels. It is told the true class shares, which no other method knows.

# %% tags=["remove-input"]
study.curve_figure()
study.all_methods()
study.comparison()

# %% [markdown]
# ## Why label spreading collapses
#
# Self-training commits to one label for each row, and builds on it, so an early mistake can spread. Methods on a
# graph decide only at the end. But the obvious one can fail, and it is worth seeing why. (The
# [drift chapter](drift.ipynb#cell-id=label-spreading) compares our versions of it with more labels.)
#
# Link each of the $n$ rows to its ten nearest. A link of length $r$ gets the weight $\exp(-4 r^2 / r_{10}^2)$,
# where $r_{10}$ is the distance to the tenth, and the two directions are averaged. Call the matrix of weights
# $W$, a row's total weight $d_i$, and the diagonal matrix of those totals $D$. Then $P = D^{-1} W$ describes a
# *random walk*: from row $i$ it steps to row $j$ with probability $P_{ij}$.
#
# Put a *source* $B_{jc}$ for class $c$ at each labelled row $j$, and zero elsewhere. Let every row's score
# be a share $\alpha < 1$ of its neighbours' mean score, plus its own source:
#
# $$U = \alpha P U + D^{-1} B. \tag{1}$$
#
# That is, $(D - \alpha W)\, U = B$. Each row takes the class with the highest score. *Label spreading*
# ([Zhou and others, 2003](../book/references.md#ref-zhou2003spreading)) is this method with
# $B_{jc} = \sqrt{d_j}$ if row $j$ has label $c$. Substituting equation (1) into itself again and again gives
#
# $$U_{ic} = \sum_j B_{jc} \sum_{t=0}^{\infty} \alpha^t\, \frac{(P^t)_{ij}}{d_j}. \tag{2}$$
#
# So a walk starts at row $i$, stops with probability $1 - \alpha$ at each step, and collects a reward
# whenever it visits a label. With few labels, the nearest one is many steps away. The walks must be long,
# and so $\alpha$ must be near 1.
#
# But a long walk forgets where it started. On a connected graph, $(P^t)_{ij}$ tends to $d_j / V$ for every
# $i$, where $V = \sum_k d_k$. Add and subtract that limit in equation (2):
#
# $$\begin{aligned} U_{ic} &= \frac{\sum_j B_{jc}}{(1 - \alpha)\, V} + \sum_j B_{jc}\, G_{ij}, \\
# G_{ij} &= \sum_{t=0}^{\infty} \alpha^t \left(\frac{(P^t)_{ij}}{d_j} - \frac{1}{V}\right). \end{aligned} \tag{3}$$
#
# Only the second term knows anything about row $i$, and it stays bounded as $\alpha \to 1$, because the
# brackets in $G$ shrink geometrically. The first term is the same for every row, and grows without bound. In the end, **the class with the largest
# total source wins every row**. With one label per class, that is the class whose label happens to have the
# largest $d_j$.
#
# *Label propagation* ([Zhu, Ghahramani and Lafferty, 2003](../book/references.md#ref-zhu2003harmonic)) has
# no $\alpha$: its walk stops at the first label that it meets. It has the same weakness. The more unlabelled
# rows there are, the longer the walk, and the less its end depends on its start. In the limit the scores are
# constant, except for a spike at each label
# ([Nadler, Srebro and Zhou, 2009](../book/references.md#ref-nadler2009infinite)).
#
# ## Poisson learning
#
# Equation (3) also shows the cure: make each class's sources sum to zero. Let $y_j$ be the label of row $j$
# as a vector of zeros with a single one, and $\bar y$ the mean of those vectors. Take $B_j = y_j - \bar y$,
# so that a label is a source of its own class and a sink of all the others. The first term vanishes, and
# we can set $\alpha = 1$:
#
# $$(D - W)\, U = B, \qquad \sum_i d_i\, U_{ic} = 0. \tag{4}$$
#
# The second condition picks one solution, since adding a constant to a column of $U$ gives another. It also
# says that every class has the mean score zero, so none can lead everywhere. The matrix $D - W$ is the
# graph's Laplacian, which makes equation (4) Poisson's equation. The method is *Poisson learning*
# ([Calder, Cook, Thorpe and Slepčev, 2020](../book/references.md#ref-calder2020poisson)).

# %% tags=["remove-input"]
study.collapse()

# %% [markdown]
# A well-chosen $\alpha$ does nearly as well. But with one label per class, no label is left to choose it by.
#
# Here is the whole method, on 600 digits with one label each for the ten classes. Adding the matrix
# $d\, d^\top$ to the Laplacian enforces the second condition of equation (4).

# %%
digits = load_digits()
truth = digits.target[:600]
X = digits.data[:600] + np.random.default_rng(0).normal(0, 3, (600, 64))  # no ties
y = np.where(np.arange(600) < 10, truth, -1)

distances = cdist(X, X) + np.diag(np.full(600, np.inf))
tenth = np.sort(distances)[:, [9]]
W = np.where(distances <= tenth, np.exp(-4 * (distances / tenth) ** 2), 0)
W = (W + W.T) / 2
d = W.sum(axis=1)

B = np.zeros((600, 10))
B[:10] = np.eye(10)[y[:10]] - 1 / 10
labels = np.linalg.solve(np.diag(d) - W + np.outer(d, d), B).argmax(axis=1)

assert (labels == PoissonLearning().fit(X, y).transduction_).all()
say(f"From ten labels, {np.mean(labels == truth):.0%} of the digits are right.")

# %% [markdown]
# `PoissonLearning` solves the same equation by conjugate gradients, and trains 3-NN on the result to predict
# new rows. On the same graph, it gives the same labels as the authors' package, GraphLearning.
#
# The method has a weakness of its own. Think of the scores as temperatures. All the heat that the labels in one
# cluster produce must flow out through its links. If those are weak, the scores differ greatly between the
# clusters, and this difference outweighs the labels inside them. It grows with the number of labels.
# [`SafeSelfLabeler`](safe.ipynb) therefore keeps $\alpha$ a little under 1, and lowers it as labels are added.
#
# ## Class names are free labels
#
# A sentence encoder can also embed the name of a class, such as "lost or stolen card". With `classes=` and
# `text_model=`, `SafeSelfLabeler` adds each name as one more labelled row. A meaningless name would be a wrong
# label, so the given labels must first support the names. On average, under a fifth of the other names may be
# nearer to a labelled text than its own. Its own name must also lead them in similarity, by a tenth of the
# texts' variance. Otherwise no name is used. We set these limits on Banking77 and on search snippets, after
# seeing that names help on CLINC150.

# %% tags=["remove-input"]
study.names()

# %% [markdown]
# ## Limits
#
# A graph helps when each class is a cluster, and one label per class suggests equal classes. We broke both
# assumptions on CLINC150. In the first task, 20 classes have from 100 down to 10 rows. In the second, the 150
# classes are merged at random into two.

# %% tags=["remove-input"]
study.awkward()

# %% [markdown]
# Without `text_model=`, our method learns [features from your own texts](../book/api/reading.md). The usual rival is
# logistic regression on the TF-IDF weights of words, word pairs and pieces of words. We aimed to lead it by 5
# points. CLINC150 is the fairer test, although we revised the features after a first design had no lead there.
# Compare the first table: embeddings do better with half as many labels.

# %% tags=["remove-input"]
study.raw_text()

# %% [markdown]
# ## Exercises
#
# **1.** Five rows form a chain, with links of weight 1. The first has class A, and the last class B. Solve
# equation (4) for the scores of class A.
#
# :::{admonition} Solution
# :class: dropdown
# The sources of A are $+1/2$ at the first row and $-1/2$ at the last. The first equation is
# $u_1 - u_2 = 1/2$. Each inner row has no source, so it is the mean of its neighbours, and every step falls by
# $1/2$. A mean of zero then gives $u = (1, 1/2, 0, -1/2, -1)$. The middle row is a tie, as it should be.
# :::
#
# **2.** Class A has three labels, and class B has one. All rows have the same $d_j$. What does label spreading
# predict as $\alpha \to 1$? Would dividing each class's sources by their sum repair it?
#
# :::{admonition} Solution
# :class: dropdown
# A has three times the total source, so by equation (3) it wins every row. After the division, the first term
# is the same for both classes, and the second term decides. So it does repair the collapse. The graph of
# `SafeSelfLabeler` scales its sources in almost this way.
# :::

# %% [markdown]
# ---
# numbering: false
# ---
# # The baselines
#
# A new method is judged against older ones. This chapter derives the baselines of our five papers,
# and five more that reviewers often ask for. It then compares our code with two other packages.
#
# Ten of the baselines are self-training with one *selector*, which offers unlabelled rows, and at
# most one *editor*, which rejects doubtful labels. Between them they have three selectors and six
# editors.
#
# | Method | Selects | Edits by |
# |:--|:--|:--|
# | SETRED | the surest few of each class | cut edges |
# | MLSTE | the surest tenth | 10 nearest neighbours |
# | STSFCM | by fuzzy membership | nothing |
# | STDP | along the peak tree | nothing |
# | STDPENN | along the peak tree | 3 nearest neighbours |
# | STDPAKNN | along the peak tree | all of 1, 2 and 3 neighbours |
# | STDPCEWS | along the peak tree | cut edges |
# | STDPNF | along the peak tree | natural neighbours |
# | STDPINN | along the peak tree | weighted natural neighbours, and a person |
# | STDPMLM | along the peak tree | local means |
#
# We did not have the full text of these methods' papers. So each detail is marked: **[stated]** in
# one of our five papers, **[sourced]** from an abstract or from public code, or **[reconstructed]**
# by us. We write $L$ for the labelled rows, $U$ for the unlabelled rows and $c$ for the number of
# classes.

# %% tags=["parameters"]
recompute = False  # refit the comparison with other packages, if its files are at hand
n_repeats = None  # KEEL's partitions are a single repeat
datasets = None  # show only these data sets, such as "ecoli,glass"

# %% tags=["hide-input"]
import numpy as np
from scipy.stats import norm
from studies.baselines import Baselines

from srclib import SNNRCE, SelfLabeler
from srclib.loop import editors

study = Baselines(None, recompute, n_repeats, datasets)

# %% [markdown]
# ## Three selectors
#
# ### By confidence: SETRED and MLSTE
#
# The simplest choice is the rows that the classifier is surest of. In each round, SETRED
# ([Li and Zhou, 2005](../book/references.md#ref-setred)) takes one row of the rarest class, and rows of
# the others in proportion. This keeps the class shares as they are. It stops after 50 rounds, or 70%
# of $U$ **[sourced]**. With two balanced classes that is at most a hundred rows, however large $U$
# is. MLSTE ([Wei, Wang and Zhao, 2013](../book/references.md#ref-mlste)) is a multi-label
# method; our single-label form takes the surest tenth of $U$ per round **[reconstructed]**.
#
# Under 3-NN most rows are equally sure, so row order picks among them.
#
# ### By fuzzy clustering: STSFCM
#
# [Gan et al. (2013)](https://doi.org/10.1016/j.neucom.2012.08.020) select by clustering, and not by
# confidence. Give row $i$ a membership $u_{ik}$ in
# each class $k$, summing to 1, with the labelled rows pinned to their own. Then minimise
#
# $$\sum_i \sum_k u_{ik}^2\, \lVert x_i - v_k \rVert^2.$$
#
# Setting the gradient in the centre $v_k$ to zero gives a weighted mean. For the memberships, a
# Lagrange multiplier makes $u_{ik} \lVert x_i - v_k \rVert^2$ the same for every class. So we
# alternate
#
# $$\begin{aligned}
# v_k &= \frac{\sum_i u_{ik}^2 x_i}{\sum_i u_{ik}^2}, \\
# u_{ik} &= \frac{\lVert x_i - v_k \rVert^{-2}}{\sum_l \lVert x_i - v_l \rVert^{-2}}
# \end{aligned}$$
#
# thirty times from the class means **[reconstructed]**, and select the rows whose largest membership
# reaches $\varepsilon$ **[sourced]**. STDTDT sets $\varepsilon = 1/c$ **[stated]**. The largest of
# $c$ numbers that sum to 1 is never under $1/c$, so everything passes in the first round, and the
# clustering has no effect at all.
#
# ### Along the peak tree: STDP
#
# [Wu et al. (2018)](https://doi.org/10.1016/j.neucom.2017.05.072) follow the [density-peak tree](foundations.ipynb). A row's parent is near it and
# nearer the centre of its cluster, so it is a safe first guess **[sourced]**.
#
# ```{prf:algorithm} STDP
# :label: stdp-algorithm
#
# 1. Build the density-peak tree on $L \cup U$.
# 2. While some row of $L$ has an unlabelled parent: label all such parents, and refit.
# 3. While some row of $L$ has an unlabelled child: label all such children, and refit.
# ```
#
# The tree fixes only the *order*. The labels still come from the classifier.

# %% tags=["remove-input"]
study.walk()

# %% [markdown]
# ## Six editors
#
# An editor looks for labels that do not fit their surroundings. It judges a batch as if all of it had
# been accepted. That matters: asked about $L$ alone, a 3-NN editor would only repeat the 3-NN vote
# that made the label.
#
# ### Nearest neighbours: ENN and All-kNN
#
# *Edited nearest neighbours* drops a row if another class has more of its $k$ nearest labelled rows
# **[sourced]**. *All-kNN* repeats the vote for $1, \dots, k$ neighbours, and drops a row that loses
# any of them **[reconstructed]**. It therefore refuses all that ENN refuses, and more.
#
# ### Cut edges
#
# Instead of fixing $k$, join two rows when no third is nearer to both than they are to each other:
#
# $$d_{ij} \le \max(d_{im}, d_{jm}) \text{ for all } m.$$
#
# This is the *relative neighbourhood graph*. An edge has the weight $w_{ij} = 1/(1 + d_{ij})$, and is
# *cut* if its ends have different labels. Row $i$'s cut weight is
#
# $$J_i = \sum_j w_{ij}\, [\,y_j \ne y_i\,]. \tag{1}$$
#
# Suppose that labels had nothing to do with position, and that $i$'s class has the share $\pi$. Each
# edge would then be cut independently, with probability $1 - \pi$. The sum in equation (1) then has
# the mean and variance
#
# $$\begin{aligned}
# \mu &= (1 - \pi) \sum_j w_{ij}, \\
# \sigma^2 &= \pi (1 - \pi) \sum_j w_{ij}^2.
# \end{aligned}$$
#
# The row is kept only if $J_i$ is significantly *smaller* than chance, under the $\theta/2$ quantile
# of $\mathcal N(\mu, \sigma^2)$, or if no edge is cut at all **[sourced]**. SETRED drops the other
# rows. STDPCEWS ([Wei, Yang and Qiu, 2020](https://doi.org/10.1007/s00500-020-04887-8)) tries them again after the last batch **[reconstructed]**.
#
# ### Natural neighbours, plain and weighted
#
# Let the data choose $k$. Widen every row's list of neighbours, one place at a time, until the number
# of rows that are on no list stops falling. Call that size $\lambda$. Two rows are *natural
# neighbours* if each is among the other's $\lambda$ nearest **[sourced]**.
#
# STDPNF ([Li, Zhu and Wu, 2019](../book/references.md#ref-stdpnf)) drops a row that its natural neighbours outvote, or that has none. With
# few labels most of those neighbours are unlabelled, so it first gives them provisional labels, by
# $\lambda$-NN in STDP's order **[sourced]**. We drop rows for good, as the abstract says; the authors'
# code lets them back a round later.
#
# STDPINN ([Lyu, Liu and Li, 2022](../book/references.md#ref-stdpinn)) asks only the labelled ones, with weights $1/(1 + d)$
# **[reconstructed]**. It hands each outvoted row to a person, who supplies the true label
# **[stated]**. That is active learning, so a comparison with the others is not fair. Without a person,
# `STDPINN` drops those rows.
#
# ### Local means
#
# One stray neighbour can change a vote, but it hardly moves an average. STDPMLM ([Li and Lyu, 2023](https://doi.org/10.3233/IDA-226575))
# takes the $r = kc$ nearest labelled rows **[stated]** and splits them by class. With $m_{yj}$ the
# mean of the $j$ nearest among the $n_y$ of class $y$, the distance to that class is the harmonic mean
#
# $$D_y = \frac{n_y}{\sum_{j=1}^{n_y} 1 / \lVert x - m_{yj} \rVert},$$
#
# and the row stays if its own label has the least $D_y$ **[reconstructed]**.
#
# ### An example by hand
#
# A row at $x = 0$ is proposed for class 0. That class has rows at $-2$ and $3$, and class 1 at $1$ and
# $2.5$. The three nearest vote 1, 0, 1, so ENN drops it. But class 0's local means lie at distances 2
# and 0.5, a harmonic mean of 0.8, and class 1's at 1 and 1.75, which gives 1.27. Class 0 *surrounds*
# the row, and the local means keep it.


# %%
def refused(editor, X, y, proposed):
    """Offer all unlabelled rows once, with the proposed labels, and see which the editor refuses."""

    def judge(state, rows, labels):
        return editor(state, rows, np.array(proposed)[rows])

    once = SelfLabeler(selector=lambda state: [state.unlabeled], editor=judge)
    return once.fit(X, y).labeled_iter_ < 0


X = [[-2], [3], [1], [2.5], [0]]
y = [0, 0, 1, 1, -1]
proposed = [0, 0, 1, 1, 0]
assert refused(editors.nearest_neighbors, X, y, proposed)[-1]
assert not refused(editors.local_means, X, y, proposed)[-1]

# %% [markdown]
# ## What each editor rejects
#
# Here is one batch for all six. Half of the rows come labelled. Among the proposed labels for the
# other half we plant scattered mistakes, and one *patch* of them in the upper left.

# %% tags=["remove-input"]
study.one_batch(refused)

# %% [markdown]
# On well-separated blobs with one label in ten planted wrong, a useful editor should catch at least
# 70% of the wrong labels and refuse at most 15% of the right ones.

# %% tags=["remove-input"]
study.catch_rates(refused)

# %% [markdown]
# ## Cut edges without an editor: SNNRCE
#
# [Wang et al. (2010)](https://doi.org/10.1016/j.knosys.2010.03.012) use the same graph twice: to
# select rows at the start, and to correct labels at the end. The steps are **[sourced]** from the R
# package [ssc](https://github.com/mabelc/SSC), and the base is 1-NN.
#
# ```{prf:algorithm} SNNRCE
# :label: snnrce-algorithm
#
# 1. Put each row of $U$, alone, into the graph of $L$. If all its neighbours have one label, it
#    takes that label.
# 2. In each round, add the surest row of each class. The number of rounds is the rarest class's
#    share of $L$, times the number of rows that step 1 left.
# 3. Build the graph of all labelled rows. Divide each cut weight, equation (1), by the weight of all
#    the row's edges. Call this ratio $R_i$.
# 4. A pseudo-label fails if $R_i$ is over the mean of the ratios by more than 1.645 of their standard
#    deviations. It changes to the heaviest other class among the row's neighbours.
# ```
#
# In step 2 we take the surest row to be the one nearest to a labelled row **[reconstructed]**. Both
# ssc and the Java suite KEEL rank the rows by a normalised $e^{-d}$ of the distance $d$. So
# they can choose another row.
#
# Step 4 has a weakness. The graph is connected, so even two distant classes are joined by an edge.
# The two rows at its ends are then the only ones with $R_i > 0$, and both get the wrong label. By
# default, our `SNNRCE` therefore changes a label only if another class outweighs it. With
# `overrule=True` it follows step 4, as it does in the book's experiments.

# %%
X = np.r_[0:20, 50:70][:, None]  # two groups on a line
y = np.r_[0, [-1] * 38, 1]
assert X[SNNRCE(overrule=True).fit(X, y).relabeled_].tolist() == [[19], [50]]
assert not SNNRCE().fit(X, y).relabeled_.any()

# %% [markdown]
# ## Learners that teach each other
#
# In self-training, a classifier learns from its own mistakes. The next five methods keep several
# learners, so that one learner's mistake can be outvoted. They differ in what makes the learners
# unlike, and in when they accept a label.
#
# | Method | The learners differ in | Rows are accepted |
# |:--|:--|:--|
# | Tri-training | bootstrap samples | while the expected number of mistakes falls |
# | Co-forest | bootstrap samples and random features | while the expected weight of mistakes falls |
# | Democratic-Co | their algorithms | if they make the training set worth more |
# | Co-bagging | bootstrap samples | if they are the surest of their class |
# | Rasco | random subsets of the features | if they are the surest of their class |
#
# ### What noisy labels are worth
#
# The first three rest on one idea. Take two classes and $m$ training rows, of which a share $\eta$
# has the wrong label. A classifier with the true error $r$ then seems to have the error
# $\eta + (1 - 2\eta) r$. So the noise shrinks every difference between two classifiers by the factor
# $1 - 2\eta$. The number of rows needed to see a difference grows with its inverse square. The $m$
# noisy rows are therefore worth about
#
# $$q = m\,(1 - 2\eta)^2 \tag{2}$$
#
# clean ones. Pseudo-labels raise $m$, but also $\eta$. They help only if $q$ grows.
#
# ### Tri-training and Co-forest
#
# In tri-training ([Zhou and Li, 2005](https://doi.org/10.1109/TKDE.2005.186)), each of three learners
# is refitted on $L$ and on the rows where the other two agree. Let there be $s$ such rows, and let $e$
# be the error of that pair on $L$, where it agrees. About $e s$ of the new labels are wrong. Write
# $e'$ and $s'$ for the values at the learner's last refit. If
#
# $$s > s' \quad\text{and}\quad e\,s < e' s', \tag{3}$$
#
# there are more rows and fewer mistakes, so $q$ in equation (2) grows. If there are too many rows to
# meet condition (3), a random sample of them is used. Every round starts again from $L$, so no
# pseudo-label is permanent. The majority of the three predicts **[sourced]**.
#
# Co-forest ([Li and Zhou, 2007](https://doi.org/10.1109/TSMCA.2007.904745)) does the same with six
# random trees. A row counts if the other five give one class a mean probability over 0.75. That
# probability is the row's weight, and $s$ in $e\,s$ becomes the sum of the weights. The error $e$ is
# measured *out of bag*: each row of $L$ is judged only by trees whose bootstrap sample lacked it. At
# first $e' = 0.5$, and $s'$ is a tenth of $U$ but at most 100. All this is **[sourced]** from the
# authors' Java code. A split tries $\lfloor \log_2 M \rfloor$ of the $M$ features, as in scikit-learn.
# KEEL tries one more.
#
# ### Democratic co-learning
#
# [Zhou and Goldman (2004)](https://doi.org/10.1109/ICTAI.2004.48) train 3-NN, naive Bayes and a
# decision tree on the same rows. Each has a weight: the middle of the 95% confidence interval of its
# accuracy on $L$. Where the majority on a row also has the most weight, the learners that disagree
# are offered that row, with the majority's label. A learner accepts its offers if they raise $q$ in
# equation (2). Their error rate is taken as one minus the mean lower end of the learners' intervals,
# each on its own training set. In the end, a class with $g$ voters scores their mean weight times
# $(g + 0.5)/(g + 1)$, and learners of weight 0.5 or less do not vote **[sourced]**. We use Wilson's
# interval, as sslearn does. If no weight is over 0.5, all learners vote **[reconstructed]**.
#
# ### Co-bagging and Rasco
#
# These two make no estimate of the error. Like SETRED, they take the surest few rows of each class.
#
# In co-bagging ([Hady and Schwenker, 2008](https://doi.org/10.1109/ICDMW.2008.27)), three learners
# start from bootstrap samples. For each learner, the other two choose from a random pool of 100 rows.
# The chosen rows join only that learner's training set. It stops after 50 rounds, or 70% of $U$
# **[sourced]**. The R package ssc also has the first learners confirm each label; we leave that out
# **[reconstructed]**.
#
# Rasco ([Wang, Luo and Zeng, 2008](https://doi.org/10.1109/IJCNN.2008.4633789)) gives each of 30
# learners a random half of the features. Their mean probability chooses the rows, which join $L$ for
# all of them, for ten rounds. These numbers are sslearn's **[sourced]**. We give a learner at least
# two features **[reconstructed]**. We round each class's number of rows to the nearest whole number, while
# sslearn rounds up. For classes with 18 and 13 labels, we take 1 and 1 rows per round, and it takes 2 and 1.
#
# Wherever these methods need a tree, it is unpruned and split by entropy, in place of C4.5 or Weka's
# random tree **[reconstructed]**. Our experiments use scikit-learn's. By default, all but co-forest use
# [a faster tree](speed.ipynb) with the same rule. The [head-to-head](head_to_head.ipynb) compares
# all the baselines with the five papers' methods.
#
# ## An outside check
#
# Our tests compare the baselines with slow, literal transcriptions. Those cannot show that we have
# misread a method, so here we compare with other people's code. The data are seven small sets from
# the survey of [Triguero, García and Herrera (2015)](../book/references.md#ref-triguero), scaled to the
# unit range. Their KEEL software fixes ten partitions of each, and which 10% of the rows are
# labelled.
#
# ### Beside sslearn
#
# The Python package [sslearn](https://pypi.org/project/sslearn/) has eight of our methods. Both sides
# get the same base classifier, the same number of learners and the same limit on rounds.

# %% tags=["remove-input"]
study.gaps_to_sslearn()
study.on_sslearn()

# %% tags=["remove-input"]
study.beside_sslearn()

# %% [markdown]
# The two packages do not run the same algorithms. These are the differences that we found in
# sslearn's code. We have not measured how much of a gap each one causes.
#
# - **Co-forest** has the widest mean gap. In sslearn, each tree labels the new rows for itself, and the
#   error is measured on rows that the other trees have seen. So it is closer to six runs of
#   self-training. Ours follows the authors' code, in which only the other trees give the labels.
# - **Co-bagging** in sslearn is self-training of one bagged ensemble, and takes most of its pool in
#   each round.
# - **Co-training** in sslearn prefers rows on which the two views agree, and its pool grows.
# - **SETRED** in sslearn draws the cut edges at random, and predicts with the classifier that it
#   fitted before the first round.
# - **Democratic-Co** in sslearn gives the score 0.5 to a class that no learner voted for.
# - **Self-training** in sslearn 1.1.0 fails with current scikit-learn, so we ran the scikit-learn class
#   that it wraps. The algorithm is ours, but 3-NN settles ties by another rule. That rule also affects
#   SETRED, tri-training and Democratic-Co.
# - **Rasco** in sslearn rounds each class's number of rows up, so it can label more rows in a round.
# - **Tri-training** follows the same steps on both sides, with other random draws.
#
# ### Beside KEEL
#
# For three methods we also have results from KEEL itself. Its self-training adds one row per round for
# 40 rounds, while ours, with 1-NN, labels all rows at once. Its tri-training failed on one partition
# each of glass and monk-2.

# %% tags=["remove-input"]
study.on_keel()
study.beside_keel()

# %% [markdown]
# These fits are stored, and an ordinary run does not check them. To refit them, install sslearn, copy
# the seven `NAME-ssl10` folders from `dist/data/` of [KEEL](https://github.com/SCI2SUGR/KEEL) into
# `keel/` under your `SRCLIB_DATA` folder, and set `recompute = True`.

# %% [markdown]
# ## Exercise
#
# Take two balanced classes, equal weights and $\theta = 0.1$. How many neighbours must a row have in
# the graph before it can survive a single cut edge? A row in the plane has about two and a half.
#
# :::{admonition} Solution
# :class: dropdown
# With $m$ unit weights, $\mu = m/2$ and $\sigma = \sqrt m / 2$. We need
# $1 < m/2 - 1.645 \sqrt m / 2$, which first holds at $m = 7$. So in few dimensions the statistical
# test rejects any row that has a single neighbour of another class.
# :::

# %% tags=["solution"]
m = np.arange(1, 20)
critical = norm(m / 2, np.sqrt(m) / 2).ppf(0.05)
assert m[critical > 1][0] == 7

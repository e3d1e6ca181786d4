# %% [markdown]
# ---
# numbering: false
# ---
# # Can you trust the report?
#
# The report of [Label your own table](own_data.ipynb) knows only your few labels. This page computes its
# estimates by hand, and checks them against the truth.

# %% tags=["parameters"]
recompute = False  # run every loop again, which takes about five minutes

# %% tags=["hide-input"]
import numpy as np
from scipy.stats import binomtest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from studies.report_check import ReportCheck

from srclib.labelling.estimates import class_shares, decide, interval

study = ReportCheck(recompute=recompute)

# %% tags=["remove-input"]
study.finding()

# %% [markdown]
# Each loop labels up to 600 rows through real files. It starts from 40 random labels and answers three
# batches of twelve, or from none and answers four. We chose the estimates on other tables.
#
# ## The accuracy
#
# [Suggested rows](suggest.ipynb) are hard, so testing on them would mislead. The report predicts only the
# random rows, each without its label. Here it is for 50 of them, and a simple model:

# %%
X, truth = load_breast_cancer(return_X_y=True)
drawn, rest = np.split(np.random.default_rng(0).permutation(len(X)), [50])
y = truth[drawn]
held_out = cross_val_predict(GaussianNB(), X[drawn], y, method="predict_proba")
hits = (held_out.argmax(axis=1) == y).sum()
low, high = binomtest(hits, 50).proportion_ci(method="wilsoncc")
assert np.allclose([low, high], interval(hits, 50))  # the report's function
print(f"{hits / 50:.0%}, between {low:.0%} and {high:.0%}")

# %% [markdown]
# Suggestions also leave easier rows behind. So the report adds how much surer the model is of those than
# of the tested rows.

# %% tags=["remove-input"]
study.accuracy_figure()
study.accuracy_table()

# %% [markdown]
# ## When to stop
#
# The report says yes or no once the interval excludes your target. Until then it asks for more random
# rows, at most doubling them. Each look is another chance of a lucky yes. How often does a model that is
# one point short get one?

# %%
rng = np.random.default_rng(0)


def last_answer(accuracy, wanted):
    hits = tests = 0
    answer, n_rows = "check", 20
    while answer == "check" and tests < 1000:
        hits += rng.binomial(n_rows, accuracy)
        tests += n_rows
        answer, n_rows = decide(hits / tests, tests, wanted)
    return answer


lucky = [last_answer(0.79, wanted=0.8) == "yes" for _ in range(1000)]
print(f"{np.mean(lucky):.1%}")

# %% [markdown]
# Our real loops then went on as the report told them, also after a no. Each had a target within ten
# points of its true accuracy.

# %% tags=["remove-input"]
study.stopping()

# %% [markdown]
# ## The size of each class
#
# Counting the predicted labels is biased, and counting the random rows is noisy. *Prediction-powered
# inference* uses both ([Angelopoulos and others, 2023](https://arxiv.org/abs/2311.01453)). Let $y_i$ be 1
# if row $i$ is in the class, and $p_i$ the model's probability of that, without the row's label. With the
# unlabelled rows $U$ and the random rows $R$, the share is
#
# $$\hat\theta = \frac{1}{|U|} \sum_{i \in U} \lambda p_i + \frac{1}{|R|} \sum_{i \in R} (y_i - \lambda p_i). \tag{1}$$
#
# The terms in $p_i$ cancel on average, however poor the model is. The weight $\lambda$ makes the errors
# $y_i - \lambda p_i$ vary least. Then we add the labelled rows.

# %%
p = held_out[:, 1]
of_rest = GaussianNB().fit(X[drawn], y).predict_proba(X[rest]).mean(axis=0)
weight = np.clip(np.cov(p, y)[0, 1] / p.var(ddof=1), 0, 1)
theta = weight * of_rest[1] + np.mean(y - weight * p)
share = (y.sum() + theta * len(rest)) / len(X)
print(f"counted {y.mean():.0%}, estimated {share:.0%}, true {truth.mean():.0%}")

# %% tags=["remove-input"]
by_the_report = class_shares(y, held_out, of_rest, np.bincount(y), len(rest), worth=1)
assert np.isclose(share, by_the_report.loc[1, "share"])
study.share_table()

# %% [markdown]
# ## What another batch buys
#
# This is a rule of thumb. With $n$ labels, the error falls as $n^{-s/2}$, where $s$ is the share of the
# majority baseline's mistakes that the model avoids.

# %% tags=["remove-input"]
study.forecasts()

# %% [markdown]
# ## Wrong labels, and the confidence
#
# The report flags a random label if the model, trained without it, gives another class 90%. On suggested
# rows, such flags were unreliable.

# %% tags=["remove-input"]
study.suspects()
study.confidence()

# %% [markdown]
# ## Limits
#
# - To halve an interval, you need four times as many random labels.
# - The table's own labels count as random, unless they clearly differ from the other rows.
# - If you leave hard rows blank, the report is too hopeful.
# - The accuracy is agreement with your labels, so it cannot show a mistake that you always make.

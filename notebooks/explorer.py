# %% [markdown]
# (rounds-explorer)=
# # Watch the rounds
#
# A self-labeled method works in rounds. In each round it **offers** some unlabelled rows, guesses
# their labels, and then **accepts** or **refuses** each guess. An accepted guess is treated as a true
# label from then on. Choose a method and a data set, and step through the rounds.

# %% tags=["remove-input"]
from studies.explorer import explorer

explorer()

# %% [markdown]
# ## What to look for
#
# - **Does one class take over?** The picture opens on STDTDT, halfway through two clouds of equal size.
#   Move the slider, and watch the bar of class shares. This is [class drift](drift.ipynb).
# - **Which rows come first?** Self-training offers the rows on which its classifier is surest. STDP
#   follows links between each row and its nearest denser row. STDTDT starts in the densest regions.
# - **What happens after a wrong label?** Find the first red ring, and then watch its neighbours. The
#   method cannot see the rings, because it does not know the true classes.
# - **Does refusing help?** STDP and STDPENN use the same order of rows, but only STDPENN tests its
#   guesses. Compare their wrong labels.
# - **Does the accuracy beat the floor,** which ignores the unlabelled rows? Compare the moons, where a gap separates the classes,
#   with the overlapping clouds, where there is no gap to find.
# - **Are rounds needed?** [Label spreading](drift.ipynb#cell-id=label-spreading) labels all rows at once, from
#   the given labels alone. Is it better on every data set?
#
# Each data set is one random draw of 200 rows, of which about four per class are labelled. One draw shows
# how a method works, but not which method is best. For that, read
# [the comparison on real data](head_to_head.ipynb).
#
# In STDTDT and self-training, a row counts as offered only when it has passed the confidence threshold.
# STDPM measures how far a row is from a *denser* labelled row of each class. A row in the core of a
# cluster may be denser than every labelled row. Then no class stands out, so STDPM refuses it in
# every round.
# STDPM and RSCNR use the nearest-neighbour classifier (1-NN), as their papers do. The others use 3-NN,
# so their floor is different. RSCNR can move a row to another class in a later round, and the picture
# shows only that final class. CTIDPCSS is left out, because it splits the features into two views, and
# these data have only two features.
#
# ## Try your own settings
#
# In JupyterLab, change the method, its parameters, the data set or the seed, and run this cell.

# %%
from studies.explorer import stills

from srclib import STDP, NearestNeighborVote

stills(STDP(NearestNeighborVote(3), percent=2.0), "Two moons", seed=0)

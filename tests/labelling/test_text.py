import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from srclib import SafeSelfLabeler
from srclib.labelling import text
from srclib.labelling.encoding import TableEncoder

LATIN = [a + b + c for a in "bcdfghjklm" for b in "aeiouy" for c in "nprst"]
CHINESE = [chr(0x4E00 + code) for code in range(300)]
MODEL = "Xenova/all-MiniLM-L6-v2"


def notes(words, space):
    """Three subjects with 60 words each, so that two notes on one subject seldom share a word."""
    rng, kinds = np.random.default_rng(0), np.arange(900) % 3
    own = [rng.choice(words[60 * kind : 60 * kind + 60], 4) for kind in kinds]
    return pd.DataFrame(
        {"note": [space.join([*w, *rng.choice(words[180:], 2)]) for w in own]}
    ), kinds


@pytest.mark.parametrize(("words", "space"), [(LATIN, " "), (CHINESE, "")])
def test_unlabelled_texts_link_those_that_share_no_word(words, space):
    table, kinds = notes(words, space)
    topics = TableEncoder().fit(table[:700]).transform(table)[1]
    tfidf = TfidfVectorizer(token_pattern=r"[a-z]+|\w").fit_transform(table["note"])
    ours, plain = (
        LogisticRegression(C=10).fit(X[:24], kinds[:24]).score(X[700:], kinds[700:])
        for X in (topics, tfidf)
    )
    assert ours > plain + 0.05


def test_averaging_leaves_the_texts_spread_out_so_that_other_columns_do_not_drown_them():
    assert text.topics_of(notes(LATIN, " ")[0]["note"]).vectors.var(axis=0).sum() > 0.9


def test_on_topics_the_kernel_outvotes_the_trees_until_labels_say_otherwise():
    table, kinds = notes(CHINESE, "")
    table, y = table[:200], np.where(np.arange(200) < 3, kinds[:200], -1)
    topics, codes = (
        SafeSelfLabeler().fit(X, y).weights_ for X in (table, table.astype("category"))
    )
    assert topics["kernel"] > topics["supervised"] and codes["kernel"] < codes["supervised"]


def test_a_text_has_one_vector_whether_it_is_new_or_known_and_in_any_order():
    table = notes(LATIN, " ")[0][:200].assign(size=1.0)
    encoder = TableEncoder().fit(table)
    (block,), unit = encoder.vectors, encoder.transform(table)[1]
    assert (block.start, encoder.has_topics) == (1, True)
    assert_allclose(np.linalg.norm(unit[:, block], axis=1), 1, atol=0.002)
    shouted = table.assign(note=table["note"].str.upper())
    assert_array_equal(pickle.loads(pickle.dumps(encoder)).transform(shouted)[1], unit)
    assert_array_equal(TableEncoder().fit(table[::-1]).transform(table)[1], unit)
    assert text.topics_of(table["note"]) is text.topics_of(table["note"][::-1])


@pytest.mark.filterwarnings("error")
def test_gaps_and_texts_that_share_nothing_give_finite_features():
    table = pd.DataFrame({"note": ["ab cd", "ef gh", "ij kl", "mn op", None]})
    later = pd.DataFrame({"note": ["", "未知 🙂", 7]}, dtype=object)
    assert np.isfinite(TableEncoder().fit(table).transform(later)).all()


def test_texts_that_read_alike_get_no_more_links_than_others():
    topics = text.Topics(tuple("order shipped" + "!" * n for n in range(400)))
    assert topics._links(topics.known).nnz == 400 * topics.n_neighbors


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The real hub, with the stored vectors in a folder of the test's own."""
    pytest.importorskip("fastembed")
    import huggingface_hub

    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
    text._load.cache_clear()
    yield huggingface_hub
    text._load.cache_clear()


def test_a_real_encoder_knows_meanings_and_embeds_each_text_once(hub, monkeypatch):
    try:
        folder = hub.snapshot_download(MODEL, allow_patterns=["*.json", "onnx/model.onnx"])
    except OSError:
        pytest.skip("The model cannot be fetched.")
    texts = [
        "my car broke down",
        "the soup is salty",
        "that vehicle needs repair",
        "dinner tastes bad",
    ]
    table = pd.DataFrame({"note": texts})
    vectors = TableEncoder(MODEL).fit(table).transform(table)[1]
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert_array_equal((vectors @ vectors.T - np.eye(4)).argmax(axis=1), [2, 3, 0, 1])

    model, asked = text._load(folder)[0], []  # another instance, as in a later run
    embed = model.embed
    monkeypatch.setattr(model, "embed", lambda new, size: asked.extend(new) or embed(new, size))
    again = text.embed(pd.Series([*texts, "new", "new"]), folder)
    assert asked == ["new"]
    assert_array_equal(again[:4], vectors)


def test_a_folder_without_a_model_says_what_it_needs(hub, tmp_path):
    for folder in (tmp_path, tmp_path / "lost"):
        with pytest.raises(ValueError, match=r"holds no onnx/model\.onnx"):
            text.embed(pd.Series(["a"]), folder)


def test_only_text_model_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    table = notes(LATIN, " ")[0][:20]
    assert TableEncoder().fit(table).vectors
    with pytest.raises(ImportError, match=r"\.\[text\]"):
        TableEncoder("some/model").fit(table)

"""CTC decoding and alignment of arrays, against brute force."""

import subprocess
import sys
from itertools import groupby, product

import numpy as np
import pytest
from scipy.special import log_softmax

from sonorant import CtcDecoder, SonorantError, registry
from sonorant.formats.arpa import read_arpa, write_arpa

LETTERS = ["", " ", *"abcdefghijklmnopqrstuvwxyz'"]
SENTENCES = ["a ab b", "aa b a", "b b ab aa", "ab ab", "a a b ab", "ba a b b", "b aa b a"]
# Each style has its labels, and the text that each one spells.
STYLES = {
    "letters": (["", " ", "a", "b"], ["", " ", "a", "b"]),
    "capitals": (["A", "|", "<pad>", "B"], ["A", " ", "", "B"]),
    "sentencepiece": (["▁a", "a", "▁", "b", "▁ab", ""], [" a", "a", " ", "b", " ab", ""]),
    "wordpiece": (["[PAD]", "a", "##a", "b", "##b", "ab"], ["", " a", "a", " b", "b", " ab"]),
    "no blank": (["a", "b", " "], ["a", "b", " ", ""]),
}
EXACT = {"beam": 500, "lattice_beam": 100, "label_beam": 500, "max_active": 10_000}


def arpa(folder, sentences, order):
    words = [sentence.split() for sentence in sentences]
    trainer = registry.create("language-model", "kneser-ney", order=order)
    write_arpa(folder / "lm.arpa", trainer.train(words, sorted({w for s in words for w in s})))
    return folder / "lm.arpa"


def alignments(texts, scores):
    """Yield the words, the score and the labels of every path."""
    for path in product(range(len(texts)), repeat=len(scores)):
        words = "".join(texts[label] for label, _ in groupby(path)).split()
        yield tuple(words), scores[np.arange(len(path)), path].sum(), path


def totals_by_brute_force(texts, scores, lm, options):
    acoustic = {}
    for words, score, _ in alignments(texts, scores):
        acoustic[words] = max(score, acoustic.get(words, -np.inf))
    totals = {words: score / options.lm_weight for words, score in acoustic.items()}
    if lm:
        lm = lm.with_words(["<unk>"])
        unknown = lm.conditionals(lm.encode(["<unk>"])[:, None])[0]
        for words in totals:
            totals[words] += lm.log_probability(words) - options.word_penalty * len(words)
            for word in (word for word in words if word.lower() not in lm.words):
                penalty = options.unknown_penalty + options.letter_penalty * len(word)
                totals[words] -= unknown + penalty
    return totals


def spoken(frames, labels=LETTERS):
    """Return log probabilities for frames, each a label or a dict of labels' probabilities."""
    matrix = np.full((len(frames), len(labels)), 1e-9)
    for row, frame in zip(matrix, frames, strict=True):
        for label, probability in (frame if isinstance(frame, dict) else {frame: 1}).items():
            row[labels.index(label)] = probability
    return np.log(matrix)


def spikes(text):
    return [frame for letter in text for frame in (letter, "")]


@pytest.mark.parametrize("order", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("style", STYLES)
def test_the_best_words_and_their_scores_are_those_of_brute_force(style, order, tmp_path):
    labels, texts = STYLES[style]
    path = arpa(tmp_path, SENTENCES, order) if order else None
    decoder = CtcDecoder(labels, lm=path, unknown_penalty=3, letter_penalty=0.5, **EXACT)
    misses = 0
    for seed in range(5):
        shape = (6 if len(texts) == 4 else 4, len(texts))
        logits = np.random.default_rng([order, seed]).normal(0, 2, shape)
        scores = log_softmax(logits, axis=1)
        expected = totals_by_brute_force(texts, scores, path and read_arpa(path), decoder.options)
        transcript = decoder.decode(logits, nbest=5)
        totals = transcript.nbest.totals(transcript.weights) / transcript.weights.scale
        misses += totals[0] < max(expected.values()) - 1e-3
        assert len(set(transcript.nbest.words)) == 5
        assert (np.diff(totals) < 1e-4).all()
        # A later hypothesis may have lost its best alignment, but cannot have a better one.
        assert (totals <= [expected[words] + 1e-3 for words in transcript.nbest.words]).all()
    # The search knows only unigrams, and keeps one start for each token at each frame. On outputs
    # as flat as these, that now and then loses the path which longer n-grams would prefer.
    assert misses <= (1 if order > 1 else 0)


@pytest.mark.parametrize("sharpness", [0.01, 1, 30])
def test_without_a_language_model_the_result_is_the_greedy_one(sharpness):
    logits = np.random.default_rng(0).normal(0, sharpness, (300, len(LETTERS)))
    greedy = "".join(LETTERS[label] for label, _ in groupby(logits.argmax(axis=1)))
    assert CtcDecoder(LETTERS).decode(logits).words == tuple(greedy.split())


@pytest.mark.parametrize("style", STYLES)
def test_forced_alignment_finds_the_best_path_that_spells_the_text(style):
    labels, texts = STYLES[style]
    for seed, text in enumerate(["aa b", "a a", "ab b"]):
        scores = log_softmax(np.random.default_rng(seed).normal(0, 2, (5, len(texts))), axis=1)
        transcript = CtcDecoder(labels).align(scores, text.title() + ".")
        # The network need not agree with the text on where words part.
        best = max(
            score
            for words, score, _ in alignments(texts, scores)
            if "".join(words).lower() == text.replace(" ", "")
        )
        assert transcript.text == text.title() + "."
        assert transcript.nbest.scores["acoustic"][0] == pytest.approx(best, abs=1e-4)


def test_the_language_model_chooses_by_context_and_lets_clear_unknown_words_pass(tmp_path):
    lm = arpa(tmp_path, ["THE CAT SAT", "A CAP FITS"] * 9, 3)
    decoder = CtcDecoder(LETTERS, lm=lm)
    for start, doubtful, expected in [
        ("the ca", {"t": 0.4, "p": 0.6}, "the cat"),
        ("a ca", {"t": 0.6, "p": 0.4}, "a cap"),
    ]:
        assert decoder.decode(spoken([*spikes(start), doubtful])).text == expected
    for text in ("the catastrophe sat", "zzyzx", "a ca", "the fitsimmons' cap"):
        assert decoder.decode(spoken(spikes(text))).text == text


@pytest.mark.parametrize("has_lm", [False, True])
def test_a_boosted_word_wins_where_it_is_plausible_and_nowhere_else(has_lm, tmp_path):
    lm = arpa(tmp_path, ["call kate now", "call me"], 2) if has_lm else None
    doubtful = spoken([*spikes("call "), {"k": 0.95, "c": 0.05}, *spikes("ate")])
    boosted = CtcDecoder(LETTERS, lm=lm, boost=["Cate"])
    assert CtcDecoder(LETTERS, lm=lm).decode(doubtful).text == "call kate"
    assert boosted.decode(doubtful).text == "call cate"
    assert boosted.decode(spoken(spikes("call kate"))).text == "call kate"


def test_a_boosted_piece_that_lasts_several_frames_is_one_word():
    labels = ["", "▁go", "▁no"]
    outputs = spoken(["▁go", "▁go", {"▁go": 0.9, "▁no": 0.1}, "", "▁go"], labels)
    assert CtcDecoder(labels, boost=["go"]).decode(outputs).text == "go go"


def test_case_and_punctuation_are_the_networks_own(tmp_path):
    labels = [*LETTERS, "T", ",", "."]
    decoder = CtcDecoder(labels, lm=arpa(tmp_path, ["the cat sat"] * 5, 2))
    outputs = spoken([*spikes("The ca"), {"t": 0.3, "p": 0.7}, *spikes(", sat.")], labels)
    assert decoder.decode(outputs).text == "The cat, sat."


def test_a_script_without_spaces_takes_a_model_of_characters(tmp_path):
    labels = ["", *"我是事人"]
    outputs = spoken(["我", {"是": 0.4, "事": 0.6}, "", "人"], labels)
    assert CtcDecoder(labels).decode(outputs).text == "我事人"
    lm = arpa(tmp_path, ["我 是 人"] * 5 + ["事"], 2)
    assert CtcDecoder(labels, lm=lm).decode(outputs).words == ("我", "是", "人")


def test_times_and_confidences():
    frames = ["", "", "h", "h", "", "i", "i", "", " ", "", "", {"a": 0.5, "o": 0.49}, "x", "", ""]
    decoder = CtcDecoder(LETTERS, shift=0.04)
    transcript = decoder.decode(spoken(frames))
    for result in (transcript, decoder.align(spoken(frames), "Hi, ax!")):
        np.testing.assert_allclose(result.word_times, [[0.08, 0.28], [0.44, 0.52]])
        assert [phone.text for phone in result.phone_intervals(result.phone_names)] == list("hiax")
        assert result.seconds == pytest.approx(0.6)
    np.testing.assert_allclose(transcript.confidences, [1, 0.5], atol=0.02)


def test_probabilities_their_logs_and_logits_are_the_same():
    logits = np.random.default_rng(1).normal(7, 4, (40, len(LETTERS)))
    logs = log_softmax(logits, axis=1)
    decoder = CtcDecoder({label: n for n, label in reversed(list(enumerate(LETTERS)))})
    results = [decoder.decode(x) for x in (logits, logs, np.exp(logs), logs[None], logs.tolist())]
    assert len({result.text for result in results}) == 1
    assert np.ptp([result.nbest.scores["acoustic"] for result in results]) < 1e-3
    assert decoder.decode(np.where(spoken(["a", ""]) < 0, -np.inf, 0)).text == "a"


@pytest.mark.parametrize("frames", [[], [""], ["", " ", ""]])
def test_silence_has_no_words(frames, tmp_path):
    for lm in (None, arpa(tmp_path, SENTENCES, 3)):
        transcript = CtcDecoder(LETTERS, lm=lm).decode(spoken(frames), nbest=3)
        assert transcript.words == ()
        assert transcript.word_times.shape == (0, 2)
        assert len(transcript.confidences) == 0


def test_a_long_recording_is_decoded_whole_and_aligned_around_what_it_lacks():
    generator = np.random.default_rng(0)
    words = ["".join(generator.choice(LETTERS[2:-1], 5)) for _ in range(1000)]
    outputs, decoder = spoken(spikes(" ".join(words))), CtcDecoder(LETTERS)
    assert list(decoder.decode(outputs).words) == words
    unspoken = ["these", "words", "were", "never", "said"] * 6
    alignment = decoder.align(outputs, " ".join([*words[100:500], *unspoken, *words[500:]]))
    assert list(alignment.words) == words[100:]
    np.testing.assert_allclose(alignment.word_times[:, 0], 0.24 * np.arange(100, 1000))
    assert [(run.position, list(run.words)) for run in alignment.unspoken] == [(400, unspoken)]
    np.testing.assert_allclose(alignment.untranscribed, [(0, 24)], atol=0.1)


def test_a_wrong_text_is_doubted_and_unknown_letters_are_not():
    outputs, decoder = spoken(spikes("in nineteen ninety the cafe shut")), CtcDecoder(LETTERS)
    right = decoder.align(outputs, "In 1990, the café shut.")
    np.testing.assert_allclose(right.word_times[1], [0.12, 0.70])
    assert right.doubt < 1 < decoder.align(outputs, "a wholly different line of words").doubt


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CtcDecoder(LETTERS).decode(np.zeros((len(LETTERS), 50))), r"\(frames, 29\)"),
        (lambda: CtcDecoder(LETTERS).decode(np.full((2, 29), np.nan)), "Frame 0 .* NaN"),
        (lambda: CtcDecoder(LETTERS).decode(np.full((2, 29), -np.inf)), "Frame 0"),
        (lambda: CtcDecoder(LETTERS).decode(np.where(np.eye(2, 29, 9), np.nan, -1)), "Frame 0"),
        (lambda: CtcDecoder(LETTERS).decode("speech.wav"), "not an array"),
        (lambda: CtcDecoder(LETTERS).decode(spoken([""]), nbest=0), "nbest"),
        (lambda: CtcDecoder(LETTERS).align(spoken(["a"]), "all this"), "does not fit"),
        (lambda: CtcDecoder(LETTERS).align(spoken(["a"]), " . "), "no words"),
        (lambda: CtcDecoder([0, 1]), "list of strings"),
        (lambda: CtcDecoder(["", " "]), "spells"),
        (lambda: CtcDecoder(LETTERS, lm="missing.arpa"), "missing.arpa"),
        (lambda: CtcDecoder(LETTERS, lm_wieght=1), "lm_weight"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(SonorantError, match=message):
        call()


def test_it_needs_no_torch():
    code = "import sonorant, sys; print(sonorant.CtcDecoder(['', 'a']).decode([[0, 9]]).text)"
    code += "; assert 'torch' not in sys.modules"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "a"


def test_byte_pieces_spell_their_letters():
    decoder = CtcDecoder(["", "▁caf", "<0xC3>", "<0xA9>", "<0x73>"])
    assert decoder.decode(np.eye(5)[1:]).text == "cafés"

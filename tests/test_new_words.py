"""Words outside the vocabulary: their branch of HCLG, their spelling, and training with them."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant.data.alignment import Alignment, BatchAlignment
from sonorant.data.corpus import Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lattice import NBest, Weights
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.new_words import NewWords
from sonorant.data.ngram import NGramModel
from sonorant.data.training import Recordings, TrainingData
from sonorant_decoder.kneser_ney import KneserNey
from sonorant_decoder.new_words import PHONE_COST, USUAL_PHONES
from sonorant_g2p.speller import learn_speller
from sonorant_hmm.trainers import _hmm_size
from sonorant_htk.word_alignment import word_lattice
from sonorant_systems import training_text
from sonorant_systems.lm_rescoring import LanguageSwap
from sonorant_systems.tuning import _errors_to_minimise
from support import refusal, write
from test_decoder import LEXICON, WIDE, triphones

RATE, LETTERS = 8000, "adeimor"


@dataclass(frozen=True)
class Capitals:
    accuracy: float = 1.0

    def spell(self, phones):
        return "".join(phones).upper()


def open_lexicon(order=2):
    phone_lm = KneserNey(order).train(["xyx", "yyx", "xxy", "yx"], ["x", "y"])
    return replace(LEXICON, new_words=NewWords(0.2, phone_lm, Capitals()))


def lattice_of(phones, lexicon, lm):
    """Search frames that allow only these phones, of one frame each."""
    model = triphones(rigid=True)
    frames = np.full((len(phones), model.tree.state_count), -1e6, np.float32)
    for t, phone in enumerate(phones):
        frames[t, model.tree.members[lexicon.phones.index(phone)]] = 0
    return WIDE.search(WIDE.language_graph(lm, lexicon, model), model, frames, Weights(1.0))


def length_cost(phones):
    return PHONE_COST * (len(phones) - USUAL_PHONES)


def every_reading(phones, lexicon, word_score):
    """Return the log probability of each way to read phones as listed and new words."""
    if not phones:
        return {(): 0.0}
    new_words, readings = lexicon.new_words, {}
    for length in range(1, len(phones) + 1):
        head = tuple(phones[:length])
        scores = {entry.word: word_score for entry in lexicon.entries() if entry.phones == head}
        if length > 1:
            spelling = new_words.phone_lm.log_probability(head) - length_cost(head)
            scores["".join(head).upper()] = math.log(new_words.rate) + spelling
        for rest, rest_score in every_reading(phones[length:], lexicon, word_score).items():
            readings |= {(word, *rest): score + rest_score for word, score in scores.items()}
    return readings


@pytest.mark.parametrize("phones", ["xy", "yyx", "xxyx", "yxyyx"])
def test_the_list_has_every_mixture_of_listed_and_new_words_with_its_probability(phones):
    lexicon, lm = open_lexicon(), NGramModel.open_loop(LEXICON.words[1:])
    word_score = float(lm.log_probabilities[0][-1])
    nbest = WIDE.nbest(lattice_of(phones, lexicon, lm), lexicon, Weights(1.0), 10_000)
    no_pauses = math.log(0.5) * (nbest.lengths + 1)
    found = dict(zip(nbest.words, nbest.scores["lm"] - no_pauses - word_score, strict=True))
    assert found == pytest.approx(every_reading(phones, lexicon, word_score), abs=2e-3)


def test_a_trigram_of_phones_backs_off_to_reach_any_word_of_seen_pairs():
    lexicon, lm = open_lexicon(3), NGramModel.open_loop(["a"])
    for phones in map("".join, product("xy", repeat=3)):
        nbest = WIDE.nbest(lattice_of(phones, lexicon, lm), lexicon, Weights(1.0), 100)
        score = nbest.scores["lm"][nbest.words.index((phones.upper(),))]
        expected = lexicon.new_words.phone_lm.log_probability(phones) + math.log(0.2 * 0.5**3)
        expected -= length_cost(phones)
        assert score == pytest.approx(expected, abs=0.3)  # Backing off may skip a history.


def test_a_word_lattice_spells_new_words_as_the_list_does():
    lexicon, lm = open_lexicon(), NGramModel.open_loop(LEXICON.words[1:])
    lattice = lattice_of("yxyyx", lexicon, lm)
    words, strings = word_lattice(lattice, lexicon, Weights(1.0), 1), {0: {()}}
    for link in words.links:
        longer = {(*s, link.word) if link.word else s for s in strings[link.source]}
        strings.setdefault(link.target, set()).update(longer)
    assert strings[len(words.times) - 1] == set(every_reading("yxyyx", lexicon, 0.0))


def made_up_words(count, letters=LETTERS):
    """Return distinct words of three to five letters, in which no letter is doubled."""
    random, words = np.random.default_rng(0), {}
    while len(words) < count:
        steps = random.integers(1, len(letters), random.integers(3, 6))
        words["".join(letters[n] for n in steps.cumsum() % len(letters))] = None
    return list(words)


@pytest.mark.parametrize(
    ("letters", "table"),
    [
        ("سلامبخیر", {}),
        (["a", "sh", "k", "ñ", "oo"], {"sh": ("S",), "oo": ("U",)}),
        ("한국어말글", {}),
    ],
)
def test_the_speller_inverts_the_spelling_of_unseen_words(letters, table):
    words, g2p = made_up_words(240, letters), GraphemeG2p(table)
    speller = learn_speller(list(g2p.lexicon(words[:200]).entries()), KneserNey(5))
    assert [speller.spell(tuple(g2p.phones(word))) for word in words[200:]] == words[200:]


def test_there_is_no_speller_where_sounds_do_not_show_the_spelling():
    words = made_up_words(200)
    entries = [Pronunciation(a, tuple(b)) for a, b in zip(words, words[::-1], strict=True)]
    assert learn_speller(entries, KneserNey(5)) is None


def training_data(train, held_out=("a",), listed=(), lm=None, guessed=()):
    parts = [
        Recordings(
            [Utterance(str(n), "", "", tuple(s.split())) for n, s in enumerate(part)], {}, {}
        )
        for part in (train, held_out)
    ]
    words = {*" ".join([*train, *held_out]).split(), *listed}
    lexicon = Lexicon.build(Pronunciation(word, ("x",)) for word in words)
    return TrainingData(*parts, True, RATE, lexicon, lm, guessed=guessed)


def test_the_rate_of_new_words_is_that_of_leaving_each_sentence_out():
    random, words = np.random.default_rng(0), made_up_words(300)
    sentences = [[words[n % 300] for n in random.zipf(1.3, 3)] for _ in range(100)]
    new = sum(
        not any(word in other for other in sentences if other is not sentence)
        for sentence in sentences
        for word in set(sentence)
    )
    data = training_data([" ".join(sentence) for sentence in sentences], [sentences[0][0]])
    assert training_text.new_word_rate(data) == pytest.approx(new / 300, abs=0.01)


def test_the_rate_counts_only_words_that_the_users_lexicon_or_lm_lacks():
    train, others = ["a b c (cough)", "a b d 12", "a b"], made_up_words(20)
    assert training_text.new_word_rate(training_data(train)) == 2 / 8
    assert training_text.new_word_rate(training_data(train, listed=others)) == 0
    assert training_text.new_word_rate(training_data(train, listed=others, guessed=["d"])) == 1 / 8
    lm = NGramModel.open_loop(["A", "C", "D", *others])
    assert training_text.new_word_rate(training_data(train, listed=others, lm=lm)) == 3 / 8


def test_prompts_that_several_speakers_read_hide_no_new_words_but_fixed_phrases_have_none():
    prompts = [f"please say {word} now" for word in made_up_words(250)]
    assert training_text.new_word_rate(training_data(prompts * 3, prompts[:1])) == 1 / 4
    assert training_text.new_word_rate(training_data(prompts[:50] * 3, prompts[:1])) == 0


def test_the_lm_for_tuning_lacks_held_out_prompts_and_their_words(caplog):
    words = made_up_words(251)
    prompts = [f"please say {word} now" for word in words]
    data = training_data([*prompts[:250] * 2, "yes"], [prompts[0], prompts[250], "yes"])
    sentences = training_text.tuning_sentences(data)
    assert {" ".join(sentence) for sentence in sentences} == {*prompts[1:250], "yes"}
    vocabulary = set(training_text.vocabulary_of(data, sentences))
    assert set(data.lexicon.words) - vocabulary == {words[0], words[250]}
    assert not caplog.messages
    assert len(training_text.tuning_sentences(training_data(prompts, prompts))) == 251
    assert "read the same sentences" in caplog.text


def tones(text, seed=0):
    """Return synthetic speech in which each letter is a tone, and a space is a pause."""
    random = np.random.default_rng(seed)
    hz = np.repeat([450 * (LETTERS.find(letter) + 1) for letter in f" {text} "], 640)
    tone = 0.1 * (hz > 0) * np.sin(2 * np.pi * hz.cumsum() / RATE)
    return tone + random.normal(0, 0.006, len(hz))


def record(folder, sentences):
    for n, text in enumerate(sentences):
        path = write(folder / f"s{n % 8}" / f"{n}.txt", text)
        soundfile.write(path.with_suffix(".wav"), tones(text, n), RATE)
    return folder


KNOWN, UNHEARD = made_up_words(170)[:160], made_up_words(170)[160:]
SAID = (KNOWN[0], UNHEARD[0], UNHEARD[1], KNOWN[1])


@pytest.fixture(scope="module")
def tone_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    sentences = [f"{KNOWN[n % 4]} {KNOWN[2 * n]} {KNOWN[2 * n + 1]}" for n in range(80)]
    settings = {"refine": False, "mono.steps": 3}
    sonorant.train(record(folder / "train", sentences), folder / "model", settings=settings, jobs=1)
    # Tones would be rejected as music.
    return sonorant.Model.load(folder / "model").with_settings({"reject": False})


@pytest.mark.parametrize("rescoring_beam", [0, 6])
def test_new_words_are_whole_words_with_times_and_confidences(tone_model, rescoring_beam):
    model = tone_model.with_settings({"rescoring_beam": rescoring_beam})
    transcript = model.transcribe(tones(" ".join(SAID)), RATE, nbest=5)
    assert transcript.words == SAID
    assert len(set(transcript.nbest.words)) == len(transcript.nbest)
    ends = 0.08 * np.cumsum([len(word) + 1 for word in SAID])
    assert transcript.word_times[:, 1] == pytest.approx(ends, abs=0.04)
    # The phones of a new word might also be two shorter words.
    listed, new = transcript.confidences[[0, 3]], transcript.confidences[[1, 2]]
    assert 0.5 < min(new) <= max(new) < 0.9 < min(listed)


def test_a_stream_spells_new_words_in_partial_and_final_results(tone_model):
    stream, partials = tone_model.stream(RATE), []
    for block in np.array_split(tones(" ".join(SAID)), 10):
        stream.accept(block)
        partials.append(stream.partial)
    assert any(UNHEARD[0] in partial for partial in partials)
    assert stream.finish().words == SAID


def test_exported_lattices_keep_new_words_and_can_be_searched_again(tone_model, tmp_path):
    data = record(tmp_path / "data", [" ".join(SAID)])
    sonorant.decode(tone_model, data, tmp_path / "htk", export=["htk"], jobs=1)
    sonorant.decode(tone_model, data, tmp_path / "kaldi", export=["kaldi"], jobs=1)
    assert f"W={UNHEARD[0]}" in next((tmp_path / "htk").glob("*.slf")).read_text()
    texts = {}
    for toolkit in ("htk", "kaldi"):
        sonorant.decode(tone_model, data, tmp_path / "again", lattices=tmp_path / toolkit, jobs=1)
        texts[toolkit] = (tmp_path / "again" / "text").read_text().split()[1:]
    assert tuple(texts["htk"]) == SAID
    assert list(dict.fromkeys(texts["kaldi"])) == [SAID[0], "<unk>", SAID[3]]


def test_a_grammar_a_small_lm_and_a_rate_of_0_allow_no_new_words(tone_model, tmp_path):
    samples, recogniser = tones(" ".join(SAID)), tone_model.recogniser
    small = recogniser.with_language(None, NGramModel.open_loop(KNOWN[:5]))
    for model in (
        tone_model.with_settings({"new_words": 0}),
        tone_model.with_grammar([" ".join(KNOWN[:4])]),
        replace(tone_model, recogniser=small),
    ):
        words = model.transcribe(samples, RATE).words
        assert words and set(words) <= set(KNOWN)
    added = write(tmp_path / "words.txt", UNHEARD[0])
    data = record(tmp_path / "data", [" ".join(SAID)])
    sonorant.decode(tone_model, data, tmp_path / "out", add_words=added, jobs=1)
    assert " ".join(SAID) in (tmp_path / "out" / "text").read_text()


@pytest.mark.parametrize(("frames", "of_letters", "of_phones"), [(7, 3, 3), (9, 4, 3), (14, 5, 4)])
def test_long_letters_get_more_hmm_states_than_long_phones(frames, of_letters, of_phones):
    path = Alignment(
        np.array([[LEXICON.labels[-1], 0, frames]], np.int32), np.zeros(frames, np.int8)
    )
    alignments = [BatchAlignment.join([path], np.array([0, frames]))]
    assert (_hmm_size(alignments, True), _hmm_size(alignments, False)) == (of_letters, of_phones)
    assert GraphemeG2p().lexicon(KNOWN).is_graphemic and not LEXICON.is_graphemic


def test_tuning_prefers_a_near_miss_to_silence_where_many_words_are_new(tone_model):
    recogniser = tone_model.recogniser
    nbest = NBest((("mo", "del"), ()), {}, np.zeros((0, 3)), np.zeros(3))
    lists = {Utterance("", "", "", ("modal",)): nbest}
    assert _errors_to_minimise(recogniser, lists)[0].argmin() == 0
    assert (
        _errors_to_minimise(recogniser.with_settings({"new_words": 0.05}), lists)[0].argmin() == 1
    )


def test_held_out_words_count_as_new(tmp_path):
    """Each word is said once, so a closed vocabulary gets none right in a new recording."""
    sentences = [f"{KNOWN[2 * n]} {KNOWN[2 * n + 1]}" for n in range(24)]
    settings = {"refine": False, "mono.steps": 3}
    model = sonorant.train(record(tmp_path, sentences), system="mono", settings=settings, jobs=1)
    assert model.held_out["wer"] >= 100
    model = model.with_settings({"reject": False})
    assert model.transcribe(tones(sentences[0]), RATE).text == sentences[0]
    assert set(model.recogniser.lm.words) >= set(KNOWN[:48])


def test_a_closed_vocabulary_gets_no_new_words(model, speech, tmp_path, capsys):
    assert sonorant.Model.load(model).recogniser.lexicon.new_words is None
    arguments = "decode", model, speech / "test", "--out", tmp_path, "--set", "new_words=0.1"
    assert "New words cannot be spelled" in refusal(capsys, *arguments)


def test_an_lm_of_the_transcripts_is_noticed_and_still_gets_new_words():
    train = [f"say {word}" for word in KNOWN[:40]]
    data = training_data(train, ["say it"], lm=NGramModel.open_loop(["say", "it", *KNOWN[:40]]))
    assert training_text.has_heard_held_out(data)
    assert training_text.new_word_rate(data) == 1 / 2
    fair = replace(data, lm=NGramModel.open_loop(["say", *KNOWN[:40]]))
    assert not training_text.has_heard_held_out(fair)


def test_a_larger_lm_rescores_listed_words_and_leaves_new_ones_their_scores():
    lexicon, lm = open_lexicon(), NGramModel.open_loop(LEXICON.words[1:])
    larger, weights = NGramModel.open_loop([*LEXICON.words[1:], "c"]), Weights(1.0)
    lattice = lattice_of("xyyx", lexicon, lm)
    swapped = LanguageSwap(lexicon.words, lm, larger).apply(lattice, weights, 1e4)
    old, new = (WIDE.nbest(each, lexicon, weights, 10_000) for each in (lattice, swapped))
    assert set(new.words) == set(old.words)
    for words, score in zip(new.words, new.scores["lm"], strict=True):
        gain = math.log(6 / 7) * (1 + sum(word.islower() for word in words))
        assert score == pytest.approx(old.scores["lm"][old.words.index(words)] + gain, abs=1e-3)

"""`train` and `align` with unknown words and numerals, on synthetic speech."""

import itertools
import shutil

import soundfile

import sonorant
from sonorant.formats.lexicon import read_lexicon
from support import LEXICON, write

DIGITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905


def test_numerals_align_as_their_words_do_and_keep_their_spelling(model, speech, tmp_path):
    typed = shutil.copytree(speech / "test/43", tmp_path / "typed")
    texts = {}
    for path in typed.glob("*.txt"):
        words = path.read_text().lower().split()
        texts[path.stem] = tuple(str(DIGITS.index(w)) if w in DIGITS else w.upper() for w in words)
        write(path, ", ".join(texts[path.stem]) + "!")
    plain = sonorant.align(model, speech / "test/43", tmp_path / "a").transcripts
    aligned = sonorant.align(model, typed, tmp_path / "b").transcripts
    assert {key: transcript.words for key, transcript in aligned.items()} == texts
    numerals = {word for text in texts.values() for word in text if word.isdigit()}
    assert numerals == set(read_lexicon(tmp_path / "b/guessed.dict").words[1:])
    assert not (tmp_path / "a/guessed.dict").exists()
    for key, transcript in aligned.items():
        assert transcript.phone_segments.tolist() == plain[key].phone_segments.tolist()


def test_a_trained_model_keeps_a_g2p_and_aligns_new_words_with_it(speech, tmp_path):
    syllables = {"bi": "B IY", "di": "D IY", "ke": "K EY", "to": "T OW", "su": "S UW", "na": "N AY"}
    rows = itertools.product(syllables, repeat=3)
    lines = [f"{''.join(row)} {' '.join(map(syllables.get, row))}\n" for row in rows]
    lexicon = write(tmp_path / "lexicon.txt", LEXICON.read_text() + "".join(lines))
    data = shutil.copytree(speech / "test", tmp_path / "data")
    path = data / "43/AD-43.p1.txt"
    write(path, path.read_text() + " Keto")
    sonorant.train(data, tmp_path / "model", lexicon=lexicon, system="mono")
    guesses = read_lexicon(tmp_path / "model/guessed.dict")
    assert guesses.entries_of("keto")[0].phones == ("K", "EY", "T", "OW")
    model = sonorant.Model.load(tmp_path / "model")
    transcript = model.align_text(*soundfile.read(path.with_suffix(".opus")), "“Bidi”")
    intervals = transcript.phone_intervals(model.recogniser.lexicon.phones)
    assert transcript.words == ("Bidi",)
    assert [interval.text for interval in intervals] == ["B", "IY", "D", "IY"]

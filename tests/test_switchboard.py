"""The large-vocabulary recipes, on miniatures that are written in the real layouts."""

import json
import re
import shutil
from itertools import groupby

import numpy as np
import pytest
import soundfile
import soxr

import sonorant
from sonorant import SonorantError, registry
from sonorant_corpora.switchboard import spoken_form
from support import write

GLM = """;; spellings
* name "mini.glm"
OH => O / [ ] __ [ ]
[RUBOUT] => [RUB OUT]
;; INPUT_DEPENDENT_APPLICATION = "ctm"
[ZERO] => [{ZERO / O}] / [ ] __ [ ]
"""
MARKED = {"seven": "[laughter-seven]", "two": "two_1", "enter": "{enter}", "six": "[six/sticks]"}


def conversation(path, sides):
    """Write two speakers' utterances as the channels of a µ-law file. Return their times."""
    tracks, times = [], []
    for spoken in sides:
        parts = [soxr.resample(*soundfile.read(u.audio), 8000) for u in spoken]
        edges = np.cumsum([0, *map(len, parts)]) / 8000
        tracks.append(np.concatenate([*parts, np.zeros(8000)]))
        times.append(list(zip(edges, edges[1:], spoken, strict=False)))
    longest = max(map(len, tracks))
    stereo = np.column_stack([np.pad(track, (0, longest - len(track))) for track in tracks])
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, stereo, 8000, "ULAW", format="NIST")
    return zip("AB", times, strict=True)


@pytest.fixture(scope="module")
def mini(shared, tmp_path_factory):
    """AN4's training speakers, two to a conversation."""
    folder = tmp_path_factory.mktemp("swb")
    an4 = registry.create("corpus", "an4").read(shared / "corpora/an4")
    ordered = sorted(an4.train, key=lambda u: u.speaker)
    speakers = [list(own) for _, own in groupby(ordered, lambda u: u.speaker)]
    texts = folder / "swb_ms98_transcriptions"
    for n in range(2001, 2013):
        pair = speakers.pop(), speakers.pop()
        for side, rows in conversation(folder / f"swb1_d1/data/sw0{n}.sph", pair):
            said = [
                (a, b, " ".join(MARKED.get(w.lower(), w.lower()) for w in u.words))
                for a, b, u in rows
            ]
            said[0] = (*said[0][:2], f"[noise] <b_aside> {said[0][2]} <e_aside> [silence]")
            said.append((said[-1][1], said[-1][1] + 1, "[silence]"))
            lines = (
                f"sw{n}{side}-ms98-a-{k:04} {a:f} {b:f} {w}\n" for k, (a, b, w) in enumerate(said)
            )
            write(texts / f"20/{n}/sw{n}{side}-ms98-a-trans.text", "".join(lines))
    entries = [(w.lower(), " ".join(p).lower()) for w, p, _ in an4.lexicon.entries()]
    lines = (f"{MARKED.get(word, word.title())} {phones}\n" for word, phones in entries)
    write(texts / "sw-ms98-dict.text", "file: $SWB/dict.text\n# a comment\n\n" + "".join(lines))
    stm, pem = [';; LABEL "O" "Overall" "All"\n'], []
    for name in ("en_4156", "sw_4390"):
        pair = speakers.pop(), speakers.pop()
        for side, rows in conversation(folder / f"hub5e_00/english/{name}.sph", pair):
            for k, (a, b, u) in enumerate(rows):
                text = (
                    " ".join(["(%HESITATION)", *u.words]) if k else "IGNORE_TIME_SEGMENT_IN_SCORING"
                )
                stm.append(f"{name} {side} {name}_{side} {a:.2f} {b:.2f} <O> {text}\n")
                pem.append(f"{name} {side} unknown_speaker {a:.2f} {b:.2f}\n")
    write(folder / "hub5e_00/english/hub5e_00.pem", "".join(pem))
    write(folder / "reference/hub5e00.english.000405.stm", "".join(stm))
    write(folder / "reference/en20000405_hub5.glm", GLM)
    return folder


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("[laughter-story]", "story"),
        ("ab[solute]-", "ab-"),
        ("ab[solute]", "ab-"),
        ("-[an]y", "-y"),
        ("-[a]b[out]-", "-b-"),
        ("[it'n/isn't]", "it'n"),
        ("[lem[guini]-/linguini]", "lem-"),
        ("ex[specially]-/especially]", "ex-"),
        ("{yuppiedom}", "yuppiedom"),
        ("Them_1", "them"),
        ("them_1's", "them's"),
        ("[an/and]-", "an-"),
        ("-[laughter-ok]", "-ok"),
        ("ammu[n]it-", "ammu-it-"),
        ("[vocalized-noise]", "[vocalized-noise]"),
        ("[laughter]", "[laughter]"),
    ],
)
def test_markup(written, spoken):
    assert spoken_form(written) == spoken


def test_the_reader_makes_each_side_a_speaker(mini, tmp_path):
    corpus = registry.create("corpus", "switchboard").read(mini)
    assert (
        len({u.speaker for u in corpus.train}) == 24 and len({u.speaker for u in corpus.test}) == 4
    )
    assert {(u.speaker[-1], u.channel) for u in corpus.train} == {("A", 0), ("B", 1)}
    assert {word for u in corpus.train for word in u.words} <= set(corpus.lexicon.words)
    for name in ("swb1_d1", "swb_ms98_transcriptions"):
        shutil.copytree(mini / name, tmp_path / name)
    alone = registry.create("corpus", "switchboard").read(tmp_path)
    assert alone.test and len(alone.train) + len(alone.test) == len(corpus.train)
    words = tmp_path / "swb_ms98_transcriptions/sw-ms98-dict.text"
    write(words, words.read_text().replace("\n\n", "\n\nlonely\n"))
    with pytest.raises(SonorantError, match="line 4: 'lonely'"):
        registry.create("corpus", "switchboard").read(tmp_path)


def test_the_recipe_scores_as_nists_tools_do(mini, nist_counts, tmp_path):
    settings = {"systems": "tri,sat+svm", "tables": "oracles,lattices", "rescoring_beam": 6}
    results = sonorant.run("switchboard", tmp_path, corpus=mini, settings=settings)
    stm, glm = (next(mini.glob(f"reference/*.{suffix}")) for suffix in ("stm", "glm"))
    for name, figures in results.systems.items():
        expected = nist_counts(stm, tmp_path / f"hyp/{name}.ctm", glm)
        assert {key: figures[key] for key in expected} == expected and figures["wer"] < 35
        assert "[noise]" not in (tmp_path / f"hyp/{name}.txt").read_text()
    tables = json.loads((tmp_path / "results.json").read_text())["tables"]
    assert len(tables["Oracle experiments"][0]["rows"]) == 4
    oracles = [row[1] for row in tables["Lists and lattices"][0]["rows"]]
    assert oracles[0] > oracles[1] >= oracles[3] >= oracles[-1]


def test_librispeech_in_the_official_layout(shared, tmp_path):
    subset, reader = shared / "corpora/librispeech-5h", registry.create("corpus", "librispeech")
    (tmp_path / "LibriSpeech").mkdir()
    names = {"train": "train-clean-100", "dev": "dev-clean", "test": "test-clean"}
    for part, name in names.items():
        (tmp_path / "LibriSpeech" / name).symlink_to(subset / part)
    with pytest.raises(SonorantError, match=r"librispeech-lexicon\.txt"):
        reader.read(tmp_path)
    write(tmp_path / "librispeech-lexicon.txt", "A\tAH0\n")
    official, plain = reader.read(tmp_path), reader.read(subset)
    for part in names:
        pairs = ([(u.id, u.speaker, u.words) for u in getattr(c, part)] for c in (official, plain))
        assert next(pairs) == next(pairs)
    assert sum(len(u.words) for u in plain.test) == 5405 and plain.lm.size == 421_923
    assert re.fullmatch(r"(\d+)-\d+-\d+", plain.test[0].id)[1] == plain.test[0].speaker

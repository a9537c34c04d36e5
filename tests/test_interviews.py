"""The edges of skips, and notes without sound, in real speech with the bundled model."""

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant.cli import main
from sonorant_corpora.librispeech import utterances_under
from support import write

RATE = 16000


@pytest.fixture(scope="module")
def english():
    return sonorant.Model.load("english")


@pytest.fixture(scope="module")
def clips(shared):
    """The samples and text of sentences by two speakers, each with half a second after it."""
    folder = shared / "corpora/librispeech-speakers/test"
    by_id = {u.id: u for name in ("260", "1580") for u in utterances_under(folder / name)}
    ids = ["1580-141083-0006", "260-123286-0003", "260-123286-0001", "1580-141083-0005"]
    return [
        (np.append(soundfile.read(u.audio)[0], np.zeros(RATE // 2)), " ".join(u.words).lower())
        for u in map(by_id.get, ids)
    ]


def align(english, clips, lines, separator="\n"):
    return english.align_text(np.concatenate([c[0] for c in clips]), RATE, separator.join(lines))


@pytest.mark.parametrize("separator", ["\n", ". ", " "])
def test_a_skip_ends_where_a_line_a_sentence_or_a_pause_does(english, clips, separator):
    extra = "we paid five dollars for the tickets and nobody on the bus complained"
    transcript = align(english, clips[:2], [clips[0][1], extra, clips[1][1]], separator)
    assert [" ".join(run.words) for run in transcript.unspoken] == [extra]


def test_a_heading_takes_no_word_with_it_and_is_no_mismatch(clips, tmp_path, capsys):
    soundfile.write(tmp_path / "a.wav", np.concatenate([c[0] for c in clips[2:]]), RATE)
    heading = "Interview 3\nDate: 5 May 2021\nPlace: Leeds\n"
    write(tmp_path / "a.txt", f"{heading}A: {clips[2][1]}\nB: {clips[3][1]}")
    assert main(["align", "english", str(tmp_path / "a.wav"), "--out", str(tmp_path / "out")]) == 0
    words = [line.split()[4] for line in (tmp_path / "out/ctm").read_text().splitlines()]
    assert words == f"{clips[2][1]} {clips[3][1]}".split()
    printed = capsys.readouterr().out
    assert "flagged.csv" in printed and "does not match" not in printed


def test_a_note_without_sound_takes_no_time(english, clips):
    first, second = (text for _, text in clips[2:])
    plain = align(english, clips[2:], [first, second])
    noted = align(english, clips[2:], [first.replace(" ", " [nods] ", 1), "(laughs)", second])
    assert noted.words == plain.words and not noted.unspoken
    assert noted.word_times == pytest.approx(plain.word_times, abs=0.011)


def test_a_note_with_sound_keeps_its_interval_and_is_named(clips, tmp_path, caplog):
    babble = clips[1][0][RATE : 2 * RATE][::-1]
    soundfile.write(tmp_path / "a.wav", np.concatenate([clips[2][0], babble, clips[3][0]]), RATE)
    write(tmp_path / "a.txt", f"{clips[2][1]} (they mutter) {clips[3][1]}")
    transcript = sonorant.align("english", tmp_path / "a.wav", jobs=1).transcripts["a"]
    start, end = transcript.word_times[transcript.words.index("(they_mutter)")]
    assert end - start > 0.5 and "(they mutter)" in caplog.text

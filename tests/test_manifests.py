"""Common Voice's tables, audiofolders and lhotse's manifests as DATA."""

import gzip
import json

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import SonorantError
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import Reading, read_data, read_sentences
from support import write

RATE = 8000


def sound(path, channels=1, seconds=2):
    """Each sample's value gives its channel and its tenth of a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tenths = np.arange(seconds * RATE) * 10 // RATE
    samples = tenths[:, None] + 1000 * np.arange(channels)
    soundfile.write(path, samples.astype(np.int16), RATE)
    return path


def rows(path, transcripts=True, faults=None):
    utterances = read_data(path, transcripts, faults)
    return [(u.id, u.speaker, u.words and " ".join(u.words)) for u in utterances]


def manifest(path, items):
    text = "".join(json.dumps(item) + "\n" for item in items).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def recording(key, *sources, **more):
    sources = [{"type": t, "channels": channels, "source": str(s)} for t, channels, s in sources]
    return {"id": key, "sources": sources, "sampling_rate": RATE, "duration": 2.0, **more}


def supervision(key, start, duration, channel=0, **more):
    span = {"start": start, "duration": duration, "channel": channel}
    return {"id": key, "recording_id": "r", **span, "text": f"words of {key}", **more}


def cut(source, start, supervisions, channel=0):
    span = {"start": start, "duration": 1.0, "channel": channel, "type": "MonoCut"}
    return {"id": f"cut{start}", **span, "supervisions": supervisions, "recording": source}


def first_and_last(utterance):
    return read_audio(utterance)[0][[0, -1]].tolist()


@pytest.fixture
def common_voice(tmp_path):
    for name in "abc":
        sound(tmp_path / f"clips/{name}.wav")
    lines = ['s1\ta.mp3\t"Stop, he said.\t2', 's1\tb.wav\t"No" is NA.\t', "s2\tc\tNA\t0"]
    return write(tmp_path / "test.tsv", "\n".join(["client_id\tpath\tsentence\tup_votes", *lines]))


def test_quotes_in_common_voice_are_text(common_voice):
    expected = [("a", "s1", '"Stop, he said.'), ("b", "s1", '"No" is NA.'), ("c", "s2", "NA")]
    assert rows(common_voice) == rows(common_voice.parent) == expected
    assert all(first_and_last(u) == [0, 19] for u in read_data(common_voice))


def test_a_spreadsheet_may_have_doubled_the_quotes(tmp_path):
    table = write(tmp_path / "a.tsv", 'path\tsentence\na\t"""No"", I said."\nb\t"No."\n')
    assert [text for *_, text in rows(table)] == ['"No", I said.', '"No."']


def test_a_folder_of_several_splits_names_them(common_voice):
    write(common_voice.with_name("train.tsv"), common_voice.read_text())
    write(common_voice.with_name("clip_durations.tsv"), "clip\tduration[ms]\na.mp3\t2000\n")
    with pytest.raises(SonorantError, match=r"utterances: test.tsv, train.tsv\. Give"):
        read_data(common_voice.parent)


def test_a_table_serves_as_references_and_as_text(common_voice, tmp_path):
    score = sonorant.score(common_voice, {"a": "stop he said", "b": "no is na", "c": "nay"})
    assert (score.errors, score.words, list(score.speakers)) == (1, 7, ["s1", "s2"])
    assert list(read_sentences(common_voice))[2] == ("NA",)
    assert sonorant.score(write(tmp_path / "ref.tsv", "a\tone two\n"), {"a": "one"}).errors == 1


@pytest.mark.parametrize(
    "table",
    [
        'file_name,transcription\ndata/a.wav,"Yes, ""sir"""\ndata/b.wav,no\n',
        'file_name,transcription\ndata/a.wav,Yes, "sir"\ndata/b.wav,no\n',
        'My clips\n\nFile Name;Text;\r\ndata\\a.wav;"Yes,\n""sir""";\r\n;;\r\ndata/b.wav;no;\r\n',
        ',text,file_name\n0,"Yes, ""sir""",data/a.wav\n1,no,./data/b.wav\n2,no,data/b.wav\n',
    ],
)
def test_an_audiofolder_as_people_save_it(table, tmp_path):
    for name in "ab":
        sound(tmp_path / f"data/{name}.wav")
    expected = [("a", "a", 'Yes, "sir"'), ("b", "b", "no")]
    assert rows(write(tmp_path / "metadata.csv", table)) == rows(tmp_path) == expected


def test_an_audiofolder_keeps_namesakes_and_unlisted_recordings(tmp_path):
    for split in ("train", "test"):
        sound(tmp_path / split / "a.wav")
        row = {"file_name": "a.wav", "text": split, "speaker_id": 0}
        manifest(tmp_path / split / "metadata.jsonl", [row])
    sound(tmp_path / "test/extra.wav")
    expected = [("extra", "test", None), ("test-a", "0", "test"), ("train-a", "0", "train")]
    assert rows(tmp_path) == expected


def test_a_sheet_about_something_else_hides_no_transcript(tmp_path):
    write(sound(tmp_path / "a.wav").with_suffix(".txt"), "one")
    table = write(tmp_path / "metadata.csv", "file_name,age\na.wav,30\n")
    assert rows(tmp_path) == [("a", "a", "one")]
    with pytest.raises(SonorantError, match=r"columns file_name, age\. Name the one"):
        rows(table)


def test_bad_rows_are_named(tmp_path):
    lines = ["file_name,text,speaker", "a.wav,yes, sir,x", "b.wav,1,x", "b.wav,2,x", "c.wav,3,x"]
    faults = {}
    assert rows(write(tmp_path / "t.csv", "\n".join(lines)), True, faults) == [("c", "x", "3")]
    assert "line 2 has more cells" in faults["a"] and "line 4 lists b.wav again" in faults["b"]
    with pytest.raises(SonorantError, match="line 2 has a quotation mark"):
        rows(write(tmp_path / "t.csv", 'file_name,text\na.wav,"one\nb.wav,two\n'))


def test_supervisions_count_from_the_start_of_their_cut(tmp_path):
    stereo = recording("r", ("file", [0, 1], sound(tmp_path / "r.wav", 2).name))
    cuts = [
        cut(stereo, 0.2, [supervision("u1", 0.1, 0.3, 1), supervision("u2", 0.8, 0.5, 1)], 1),
        cut(stereo, 1.2, [supervision("u2", -0.2, 0.5, 1)], 1),
        cut(stereo, 0.5, []),
    ]
    utterances = read_data(manifest(tmp_path / "cuts.jsonl.gz", cuts))
    assert {u.id: first_and_last(u) for u in utterances} == {
        "u1": [1003, 1005],
        "u2": [1010, 1014],
        "cut0.5": [5, 14],
    }


def test_recordings_pair_with_supervisions_and_channels_with_files(tmp_path):
    files = (
        ("file", [0], sound(tmp_path / "a.wav")),
        ("file", [1, 2], sound(tmp_path / "b.wav", 2)),
    )
    recordings = manifest(tmp_path / "x_recordings_dev.jsonl.gz", [recording("r", *files)])
    spans = [supervision("u0", 0, 2.0, speaker="Ana"), supervision("u2", 1.0, 0.5, 2)]
    supervisions = manifest(tmp_path / "x_supervisions_dev.jsonl", spans)
    utterances = read_data(recordings)
    assert utterances == read_data(supervisions) == read_data(tmp_path)
    assert [first_and_last(u) for u in utterances] == [[0, 19], [1010, 1014]]
    assert [(u.speaker, u.channel_name) for u in utterances] == [("Ana", "1"), ("u2", "3")]


def test_commands_run_only_if_allowed(tmp_path):
    command = f"touch {tmp_path / 'ran'}; cat {sound(tmp_path / 'r.wav')}"
    piped = cut(recording("r", ("command", [0], command)), 1.0, [supervision("u", 0, 0.5)])
    cuts = manifest(tmp_path / "cuts.jsonl", [piped])
    with pytest.raises(SonorantError, match="--allow-pipes"):
        read_data(cuts)
    assert sonorant.score(cuts, {"u": "words of u"}).errors == 0
    assert not (tmp_path / "ran").exists()
    assert first_and_last(read_data(cuts, how=Reading(allow_pipes=True))[0]) == [10, 14]


def test_cuts_that_cannot_be_read_as_lhotse_would_are_faults(tmp_path):
    source = ("file", [0], sound(tmp_path / "r.wav"))
    faster = recording("r", source, transforms=[{"name": "Speed", "kwargs": {"factor": 1.1}}])
    cuts = [cut(recording("r", source), 0, []), cut(faster, 1, []), {"id": "broken"}]
    faults = {}
    assert rows(manifest(tmp_path / "cuts.jsonl", cuts), True, faults) == [("cut0", "cut0", None)]
    assert "Speed" in faults["cut1"] and "line 3" in faults["broken"]

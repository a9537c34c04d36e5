"""TextGrids against Praat itself, ELAN files, and the utterances that their tiers give."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonorant import SonorantError
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant_annotations.recording_tiers import recording_tiers
from sonorant_annotations.tier_choice import tier_utterances
from support import call, write
from test_exports import even_transcript, job_for

SHOW = """form Show
    sentence file
endform
Read from file: file$
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    has_intervals = Is interval tier: tier
    appendInfo: name$, "|", has_intervals
    if has_intervals
        count = Get number of intervals: tier
        for n to count
            start = Get start time of interval: tier, n
            stop = Get end time of interval: tier, n
            label$ = Get label of interval: tier, n
            appendInfo: "~", start, "|", stop, "|", label$
        endfor
    else
        count = Get number of points: tier
        for n to count
            start = Get time of point: tier, n
            label$ = Get label of point: tier, n
            appendInfo: "~", start, "|", start, "|", label$
        endfor
    endif
    appendInfo: "@"
endfor
"""
MAKE = """Text writing preferences: "{encoding}"
Create TextGrid: -0.5, 4, "Ana Ana tones", "tones"
Insert boundary: 1, 0.0000625
Insert boundary: 1, 2
Set interval text: 1, 2, " say ""item [2]:"" ! 3" + newline$ + "<exists>"
Set interval text: 1, 3, "{label}"
Insert boundary: 2, 1/3
Insert point: 3, 1, "H*"
Insert point: 3, 2, ""
Save as text file: "long.TextGrid"
Save as short text file: "short.TextGrid"
Save as chronological text file: "chronological.TextGrid"
Save as binary file: "binary.TextGrid"
"""
HEAD = 'File type = "ooTextFile"\nObject class = "TextGrid"\n0 4 <exists> 1\n'
HEAD += '"IntervalTier" "Ana" 0 4\n'


def contents(tiers):
    return [(tier.name, tier.points, sorted([*tier.intervals, *tier.blanks])) for tier in tiers]


def praat_contents(praat, path):
    shown = call(praat, "--no-pref-files", "--run", write(path.with_name("show"), SHOW), path)
    tiers = []
    for tier in shown.split("@")[:-1]:
        (name, has_intervals), *rows = (row.split("|") for row in tier.split("~"))
        intervals = [(float(start), float(end), text) for start, end, text in rows]
        tiers.append((name, has_intervals == "0", intervals))
    return tiers


def utterances(path, names=(), transcripts=True, audio="a.wav"):
    return list(tier_utterances(Utterance("a", "a", audio), path, names, transcripts))


def spans(path, *arguments, **options):
    return [(u.start, u.end, " ".join(u.words)) for u in utterances(path, *arguments, **options)]


def grid(folder, *tiers, seconds=10):
    write_textgrid(folder / "a.TextGrid", tiers, seconds)
    return folder / "a.TextGrid"


def abutting(start, text, step=0.25):
    return [
        Interval(start + n * step, start + (n + 1) * step, w) for n, w in enumerate(text.split())
    ]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("UTF-8", "θé😀"),
        ("UTF-16", "θé😀"),
        ("try ISO Latin-1, then UTF-16", "café"),
        ("try ASCII, then UTF-16", "plain"),
    ],
)
def test_every_form_that_praat_saves(praat, tmp_path, encoding, label):
    script = write(tmp_path / "make", MAKE.format(encoding=encoding, label=label))
    call(praat, "--no-pref-files", "--run", script)
    expected = praat_contents(praat, tmp_path / "long.TextGrid")
    assert expected[0][2][2] == (2, 4, label)
    for form in ("long", "short", "chronological", "binary"):
        assert contents(read_tiers(tmp_path / f"{form}.TextGrid")) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_typed_textgrids_are_read_as_praat_does(praat, tmp_path, encoding, newline):
    body = '3 ! not 5 "intervals"\nfrom 3/2 to 400% "é\nb"\n+0 1e0 "a"\n0.5s 1.5 "overlap"'
    path = tmp_path / "a.TextGrid"
    path.write_bytes((HEAD + body).replace("\n", newline).encode(encoding))
    assert contents(read_tiers(path)) == praat_contents(praat, path)


@pytest.mark.parametrize(
    "body",
    [
        '2\n0\n2\n"one"\n2\n4\n"two"',
        '2 -0.5 2 "one" 2 4 "two"\n',
        '3 -2 -1 "early" -1 2 "one" 2 4 "two"\n',
        '2 0 2.0000000000000004 "one" 2 4 "two"\n',
        '2 0 2,0 "one" 20e-1 4 "two"\n',
    ],
)
def test_two_utterances_that_meet(tmp_path, body):
    assert spans(write(tmp_path / "a.TextGrid", HEAD + body)) == [(0, 2, "one"), (2, 4, "two")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("13 " + "".join(f'{n} {n + 1} "a" ' for n in range(6)), "cut off after 6 of the 13"),
        ('1 0 4 "unfinish', "cut off after 0 of the 1 "),
        ('1\n0 4 "a "b" c"', "line 6 has a quotation mark"),
        ('1\n3 2 "a"', "line 6 ends at 2.0 s"),
        ('1\n0 --undefined-- "a"', "line 6 .* a number"),
        ('1\n0 2 "a"\n2 4 "b"', "line 7 is past the last interval"),
    ],
)
def test_a_damaged_textgrid_is_named(tmp_path, body, message):
    with pytest.raises(SonorantError, match=message):
        read_tiers(write(tmp_path / "a.TextGrid", HEAD + body))


TIMES = st.integers(-4, 12).map(lambda n: n / 3)
LABELS = st.text('aθ😀 "!<1\n', max_size=5)
INTERVALS = st.builds(lambda a, b, text: Interval(min(a, b), max(a, b), text), TIMES, TIMES, LABELS)
POINTS = st.builds(lambda time, text: Interval(time, time, text), TIMES, LABELS)
NAMES = st.sampled_from(["Ana", "Ana 2", 'é "x"', ""])
TIERS = st.builds(Tier.of, NAMES, st.lists(INTERVALS, max_size=5)) | st.builds(
    Tier.of, NAMES, st.lists(POINTS, max_size=3), st.just(True)
)


@settings(max_examples=30)
@given(st.lists(TIERS, min_size=1, max_size=4))
def test_praat_reads_back_every_label_that_we_write(praat, tmp_path, tiers):
    path = grid(tmp_path, *tiers, seconds=3)
    shown = praat_contents(praat, path)
    labelled = [row for _, _, rows in shown for row in rows if row[2].strip()]
    assert sorted(labelled) == sorted(row for tier in tiers for row in tier.intervals)
    assert len({name for name, _, _ in shown}) == len(shown)
    assert all(a[1] == b[0] for _, points, rows in shown if not points for a, b in pairwise(rows))
    assert contents(read_tiers(path)) == shown


def test_a_copy_keeps_the_boundaries_of_blank_intervals(tmp_path):
    tiers = read_tiers(write(tmp_path / "in", HEAD + '4 -1 1 "" 1 2 "" 2 3 " a " 3 4 ""'))
    assert contents(read_tiers(grid(tmp_path, *tiers, seconds=4))) == contents(tiers)


def eaf(folder, times, tiers, media=()):
    """Write an ELAN file. A row is (id, slot, slot, text) or (id, parent, previous, text)."""
    lines = ["<ANNOTATION_DOCUMENT><HEADER>"]
    for name, origin in media:
        kind = "video/mp4" if name.endswith("mp4") else "audio/x-wav"
        lines.append(
            f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/{name}" MIME_TYPE="{kind}" '
            f'TIME_ORIGIN="{origin}"/>'
        )
    lines.append("</HEADER><TIME_ORDER>")
    for n, time in enumerate(times):
        value = "" if time is None else f'TIME_VALUE="{time}"'
        lines.append(f'<TIME_SLOT TIME_SLOT_ID="ts{n}" {value}/>')
    lines.append("</TIME_ORDER>")
    for name, rows in tiers.items():
        lines.append(f'<TIER TIER_ID="{name}">')
        for key, first, second, text in rows:
            if isinstance(first, int):
                tag = "ALIGNABLE_ANNOTATION"
                links = f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{second}"'
            else:
                tag = "REF_ANNOTATION"
                links = f'ANNOTATION_REF="{first}"'
                links += f' PREVIOUS_ANNOTATION="{second}"' if second else ""
            lines.append(
                f'<ANNOTATION><{tag} ANNOTATION_ID="{key}" {links}>'
                f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{tag}></ANNOTATION>"
            )
        lines.append("</TIER>")
    return write(folder / "a.eaf", "\n".join([*lines, "</ANNOTATION_DOCUMENT>"]))


@pytest.mark.parametrize(
    ("media", "audio", "start"),
    [
        ([], "a.wav", 0.5),
        ([("a.mp4", 7000), ("a.wav", 2000)], "a.wav", 2.5),
        ([("a.mp4", 7000), ("a.wav", 2000)], "a.mp4", 7.5),
        ([("a.mp4", 7000), ("a.wav", 2000)], "a.flac", 2.5),
        ([("b.wav", 7000), ("a%20b.wav", 2000)], "a b.wav", 2.5),
        ([("camera.mp4", 7000), ("recorder.wav", 2000)], "a.wav", 2.5),
    ],
)
def test_the_time_origin_is_that_of_the_audio(tmp_path, media, audio, start):
    path = eaf(tmp_path, [500, 1500], {"tx": [("a", 0, 1, "one two")]}, media)
    assert spans(path, audio=audio) == [(start, start + 1, "one two")]


def test_an_ambiguous_time_origin_is_refused(tmp_path):
    with pytest.raises(SonorantError, match=r"b.wav, c.wav\) have different offsets"):
        spans(eaf(tmp_path, [], {}, [("b.wav", 0), ("c.wav", 9)]))


def test_subdivisions_and_chains_of_references(tmp_path):
    tiers = {
        "gloss": [("g3", "m3", None, "2"), ("g2", "m2", None, "PL"), ("g1", "m1", None, "1")],
        "tx": [("t1", 0, 3, "ones two"), ("t2", 4, 6, "three four")],
        "wd": [
            ("w1", 0, 1, "ones"),
            ("w2", 1, 2, "two"),
            ("w3", 2, 3, ""),
            ("w4", 4, 5, "three"),
            ("w5", 5, 6, "four"),
        ],
        "morph": [("m2", "w1", "m1", "-s"), ("m1", "w1", None, "one"), ("m3", "w2", None, "two")],
        "included": [("i1", 7, 8, "ee"), ("i2", 8, 9, "")],
    }
    path = eaf(tmp_path, [0, None, None, 1000, 3000, 3500, 4000, 3200, 3400, 3450], tiers)
    assert spans(path, ["tx"]) == [(0, 1, "ones two"), (3, 4, "three four")]
    assert spans(path, ["wd"]) == [(0, 1, "ones two"), (3, 3.5, "three"), (3.5, 4, "four")]
    assert spans(path, ["morph"]) == [(0, 1, "one -s two")]
    assert spans(path, ["gloss"]) == [(0, 1, "1 PL 2")]
    assert contents(read_tiers(path))[-1][2] == [(3.2, 3.4, "ee"), (3.4, 3.45, "")]


def test_an_unaligned_annotation_lies_between_its_neighbours(tmp_path):
    rows = [("a", 0, 1, "one"), ("b", 2, 3, "two"), ("c", 4, 5, "three")]
    path = eaf(tmp_path, [0, 1000, None, None, 3000, 4000], {"tx": rows})
    assert spans(path) == [(0, 1, "one"), (1, 3, "two"), (3, 4, "three")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", 0, 9, "x")], "slot 'ts9' is missing"),
        ([("a", 0, 2, "x")], "'x' on tier 'tx' has no end time"),
        ([("a", "b", None, "x"), ("b", "a", None, "y")], "annotation 'a'"),
        ([("a", 0, 1, "x"), ("b", "a", "c", "y"), ("c", "a", "b", "z")], "after itself"),
    ],
)
def test_a_damaged_elan_file_is_named(tmp_path, rows, message):
    with pytest.raises(SonorantError, match=message):
        read_tiers(eaf(tmp_path, [0, 1000, None], {"tx": rows}))


def test_an_alignment_gives_phrases_or_the_whole_recording(tmp_path):
    words = Tier("words", abutting(1, "one two three") + abutting(4, "four five"))
    path = grid(tmp_path, words, Tier("phones", abutting(1, "w ah n", 0.05)))
    assert spans(path) == [(0.75, 2, "one two three"), (3.75, 4.75, "four five")]
    assert [(u.id, u.start, u.end) for u in utterances(path, transcripts=False)] == [("a", 0, None)]


def test_each_speakers_alignment_gives_that_speakers_phrases(tmp_path):
    zoe = Tier("Zoe - words", abutting(0, "one two"))
    ben = Tier("Ben - words", abutting(0, "three four"))
    path = grid(tmp_path, zoe, ben, Tier("words", abutting(0, "one four")), seconds=0.5)
    assert [(u.speaker, u.end, len(u.words)) for u in utterances(path)] == [
        ("Zoe", 0.5, 2),
        ("Ben", 0.5, 2),
    ]


def test_long_phrases_are_cut_at_their_longest_pause(tmp_path):
    words = Tier("words", abutting(0, "a " * 70) + abutting(17.75, "b " * 90))
    assert [set(u.words) for u in utterances(grid(tmp_path, words))] == [{"a"}, {"b"}]


@pytest.mark.parametrize("labels", [("one two", "three four"), ("今天天气很好", "我们出去走走")])
def test_a_tier_called_words_may_hold_utterances(tmp_path, labels):
    intervals = [Interval(0, 2, labels[0]), Interval(2, 5, labels[1])]
    path = grid(tmp_path, Tier("words", intervals))
    assert spans(path) == intervals
    assert len(utterances(path, transcripts=False)) == 2


def test_a_wildcard_passes_over_alignments(tmp_path):
    ana = Tier("Ana", [Interval(0, 2, "one two")])
    path = grid(tmp_path, ana, Tier("Ana - words", abutting(1, "one two")))
    assert spans(path, ["Ana*"]) == ana.intervals


def test_tiers_with_one_name_are_different_speakers(tmp_path):
    text = HEAD.replace("> 1", "> 2") + '1 0 2 "one" "IntervalTier" "Ana" 0 4 1 2 4 "two"'
    first, second = utterances(write(tmp_path / "a.TextGrid", text))
    assert first.id != second.id and first.speaker != second.speaker


def written(folder, parts):
    results = [(u, even_transcript(u.words)) for u in parts]
    write_textgrid(folder / "out", recording_tiers(job_for(parts, with_phones=False), results), 0)
    return read_tiers(folder / "out")


def test_aligned_tiers_follow_the_order_of_the_input(tmp_path):
    zoe, ben = Tier("Zoe", [Interval(2, 3, "one")]), Tier("Ben", [Interval(0, 1, "two")])
    tiers = written(tmp_path, utterances(grid(tmp_path, zoe, ben)))
    assert [tier.name for tier in tiers] == ["Zoe", "Ben", "Zoe - words", "Ben - words"]


def test_one_speakers_channels_get_a_tier_each(tmp_path):
    left = Utterance("a-1", "home", "a.wav", ("one",), recording="a")
    tiers = written(tmp_path, [left, replace(left, id="a-2", channel=1, words=("two",))])
    assert tiers == [
        Tier("home 1 - words", abutting(0, "one")),
        Tier("home 2 - words", abutting(0, "two")),
    ]


def test_a_new_alignment_takes_the_name_and_a_corrected_one_is_kept(tmp_path):
    ana, words = Tier("Ana", [Interval(0, 2, "one two")]), Tier("words", abutting(0, "one two"))
    assert written(tmp_path, utterances(grid(tmp_path, ana, words))) == [ana, words]
    corrected = Tier("words", abutting(0.5, "one two"))
    tiers = written(tmp_path, utterances(grid(tmp_path, ana, corrected)))
    assert tiers == [ana, replace(corrected, name="words (earlier)"), words]

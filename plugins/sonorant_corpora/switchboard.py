"""Switchboard-1 (LDC97S62) with Mississippi State's transcripts and lexicon, and eval2000.

The transcripts are at https://www.openslr.org/5. eval2000 is LDC2002S09 and LDC2002T43.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.data.corpus import Corpus, ScoringConventions, Utterance, hold_out
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.errors import SonorantError
from sonorant.formats.audio import SUFFIXES
from sonorant.formats.files import read_lines
from sonorant.formats.folder import files_under
from sonorant.formats.nist.stm import Segment, read_stm, side_of
from sonorant.options import option

_NOISES = {"[noise]": "nsn", "[vocalized-noise]": "spn", "[laughter]": "lau"}
_UNSPOKEN = ("[silence]", "<b_aside>", "<e_aside>")
_TRANSCRIPT = re.compile(r"sw(\d{4})([ab])-ms98-a-trans\.text")
_TEST_SHARE = 2_427 / 116_427  # the dissertation's utterances
_MARKUP = (
    (r"^(-?)\[laughter-(.+)\](-?)$", r"\1\2\3"),
    (r"^\[?(.+)/.+\](-?)$", r"\1\2"),  # what was said, then what was meant
    (r"^-?\[[^\]]*\](?=.)", "-"),  # the parts of a word that were not said
    (r"(?<=.)\[[^\]]*\]-?", "-"),
    (r"--+", "-"),
    (r"^\{(.+)\}$", r"\1"),
    (r"_\d+", ""),  # the number of a pronunciation
)


@dataclass(frozen=True)
class Switchboard:
    """Files such as `sw02001.sph` and `sw2001A-ms98-a-trans.text`, at any depth.

    Each side of a conversation is a speaker. Without eval2000, sides are held out as the test set.
    """

    transcripts: str = option("", "folder of the transcripts and lexicon, if they lie elsewhere")
    eval2000: str = option("", "folder of eval2000's audio and references, if they lie elsewhere")

    def read(self, folder: Path) -> Corpus:
        roots = [folder, *(Path(extra) for extra in (self.transcripts, self.eval2000) if extra)]
        files = {f.name.lower(): f for root in roots for f in files_under(root.absolute())}
        audio = {f.stem.lower(): f for f in files.values() if f.suffix.lower() in SUFFIXES}
        train = [u for name, file in files.items() for u in _side(name, file, audio)]
        if not train or "sw-ms98-dict.text" not in files:
            raise SonorantError(
                f"{folder} needs sw-ms98-dict.text, and files such as sw02001.sph and "
                "sw2001A-ms98-a-trans.text. Give their folder, or set corpus.transcripts=FOLDER."
            )
        lexicon, unscored = _lexicon(files["sw-ms98-dict.text"]), frozenset(_NOISES)
        stm, pem, glm = (_named(files, suffix) for suffix in (".stm", ".pem", ".glm"))
        if not stm and self.eval2000:
            raise SonorantError(f"{self.eval2000} has no .stm file. Add LDC2002T43 to it.")
        if not stm:
            train, test = hold_out(train, max(1, round(_TEST_SHARE * len(train))))
            name = "Switchboard, tested on held-out sides"
            return Corpus(name, train, test, lexicon, scoring=ScoringConventions(unscored))
        references = read_stm(stm)
        test = _evaluation(
            read_stm(pem) if pem else [s for s in references if not s.ignored], references, audio
        )
        scoring = ScoringConventions(unscored, stm, glm)
        return Corpus("Switchboard, tested on eval2000", train, test, lexicon, scoring=scoring)


def spoken_form(word: str) -> str:
    """Return a word of the transcripts or the lexicon without its markup."""
    word = word.lower()
    if word.isalpha():
        return word
    for pattern, replacement in _MARKUP:
        word = re.sub(pattern, replacement, word)
    return word


def _named(files: Mapping[str, Path], suffix: str) -> Path | None:
    """Prefer the English file, since the evaluation also had Mandarin."""
    names = sorted(name for name in files if name.endswith(suffix))
    english = [name for name in names if "english" in name or name.startswith("en")]
    return files[(english or names)[0]] if names else None


def _side(name: str, path: Path, audio: Mapping[str, Path]) -> Iterator[Utterance]:
    """The transcripts cover more conversations than a release of the audio may."""
    match = _TRANSCRIPT.fullmatch(name)
    sound = match and (audio.get(f"sw0{match[1]}") or audio.get(f"sw{match[1]}"))
    if not match or not sound:
        return
    for number, line in read_lines(path):
        try:
            key, first, last, *tokens = line.split()
            start, end = float(first), float(last)
        except ValueError as error:
            raise SonorantError(
                f"{path}, line {number}: expected an id, a start, an end and the words."
            ) from error
        words = tuple(word for word in map(spoken_form, tokens) if word not in _UNSPOKEN)
        if words:
            place = start, end, "ab".index(match[2]), sound.stem, match[2].upper()
            yield Utterance(key, f"sw{match[1]}{match[2].upper()}", str(sound), words, *place)


def _lexicon(path: Path) -> Lexicon:
    rows = [(n, line.lower().split()) for n, line in read_lines(path) if not line.startswith("#")]
    phones = {phone for _, (_, *sounds) in rows[1:] for phone in sounds}
    # The published file starts with a line that is no entry.
    stray = bool(rows) and (len(rows[0][1]) < 2 or not phones.issuperset(rows[0][1][1:]))
    entries = [Pronunciation(word, (phone,)) for word, phone in _NOISES.items()]
    for number, (word, *sounds) in rows[stray:]:
        if word not in (*_NOISES, *_UNSPOKEN):
            if not sounds:
                raise SonorantError(f"{path}, line {number}: '{word}' has no phones. Add them.")
            entries.append(Pronunciation(spoken_form(word), tuple(sounds)))
    return Lexicon.build(entries)


def _evaluation(
    cuts: Sequence[Segment], references: Sequence[Segment], audio: Mapping[str, Path]
) -> list[Utterance]:
    """An utterance's words only illustrate the report: errors are counted on the segments."""
    texts = {
        (side_of(s.recording, s.channel), round(s.start, 1)): s for s in references if not s.ignored
    }
    sides = {side_of(s.recording, s.channel) for s in references}
    utterances = []
    for cut in cuts:
        recording, channel = side = side_of(cut.recording, cut.channel)
        if side in sides:
            if recording not in audio or channel not in "ab":
                raise SonorantError(
                    f"eval2000 has no audio for {' '.join(cut[:2])}. Add LDC2002S09."
                )
            text = texts.get((side, round(cut.start, 1)), cut).text.lower()
            words = tuple(re.sub(r"/[^{}]*\}|[{}@]|\(+[^()]*\)|<[be]_aside>", " ", text).split())
            speaker, span = f"{cut.recording}-{cut.channel}", (cut.start, cut.end)
            key = "{}_{:06.0f}-{:06.0f}".format(speaker, *(100 * time for time in span))
            place = *span, "ab".index(channel), cut.recording, cut.channel
            utterances.append(Utterance(key, speaker, str(audio[recording]), words, *place))
    return utterances

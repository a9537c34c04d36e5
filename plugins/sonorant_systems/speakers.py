"""Keeps a speaker's adaptation from one utterance to the next.

`decode` estimates CMVN and fMLLR from all of a speaker's utterances at once. Here they come one by
one, so the features and the alignments of the last half minute are kept, and each new utterance is
normalised and adapted together with them. That works with any transform and adapter, takes bounded
time and memory, and follows a voice or a room that changes.

Once the memory holds ten seconds, its own fMLLR transform is used as it is. That saves the first
pass, and makes fewer errors, since an utterance is not adapted towards its own mistakes. If the
transform makes an utterance less likely, someone else is speaking, and the memory starts anew.
"""

from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, Alignment, BatchAlignment
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar
from sonorant.data.lattice import LINK, Lattice
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import PAUSE
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import AcousticModel, SpeakerAdapter
from sonorant.interfaces.features import FeatureTransform
from sonorant.interfaces.search import Decoder, Language
from sonorant.interfaces.streaming import Speaker
from sonorant.interfaces.systems import Recogniser
from sonorant.lattices.hmm_states import link_hmm_states
from sonorant.options import Settings
from sonorant_systems.acoustics import Acoustics, Adaptation, transformed
from sonorant_systems.recogniser import HmmRecogniser

MEMORY_SECONDS = 30.0
SETTLED_SECONDS = 10.0
_SAMPLED_FRAMES = 80  # of an utterance, to tell whether the voice has changed
_LEAST_GAIN = -1.0  # in log likelihood a frame; the right voice gains about 2, and others lose 3
_UTTERANCE = Utterance("", "", "")


@dataclass(frozen=True)
class Memory:
    """The front end's (T, D) `features` of recent utterances, oldest first.

    For a model that adapts, `paths` has their alignments. `fmllr` is the (D' + 1, D') transform
    that they give, with its offset in the last row, once there is enough speech for one.
    `fingerprint` tells models apart whose features or HMMs differ.
    """

    fingerprint: tuple[object, ...]
    features: tuple[Array, ...] = ()
    paths: tuple[Alignment, ...] = ()
    fmllr: Array | None = None

    @classmethod
    def of(cls, speaker: Speaker, recogniser: HmmRecogniser) -> "Memory":
        adaptation = recogniser.acoustics.adaptation
        fingerprint = recogniser.pdf_count, recogniser.topology.costs.tobytes(), not adaptation
        if not isinstance(speaker.memory, Memory):
            return cls(fingerprint)
        if speaker.memory.fingerprint != fingerprint:
            raise SonorantError("This Speaker belongs to another model. Make one for each model.")
        return speaker.memory

    @property
    def frame_count(self) -> int:
        return sum(map(len, self.features))

    def is_settled(self, recogniser: HmmRecogniser, shift: float) -> bool:
        """Whether the memory alone should adapt the next utterance.

        It should not with a grammar, since unadapted frames decide what lies outside that.
        """
        if isinstance(recogniser.lm, Grammar):
            return False
        has_transform = self.fmllr is not None or not recogniser.acoustics.adaptation
        return has_transform and self.frame_count * shift >= SETTLED_SECONDS

    def is_another_voice(self, acoustics: Acoustics, batch: Batch) -> bool:
        """Whether the fMLLR transform makes the batch's speech clearly less likely than before."""
        if self.fmllr is None or not (adaptation := acoustics.adaptation):
            return False
        frames = _TransformWithMemory(acoustics.transforms, self).apply(_beginning(batch)).frames
        frames = frames[:: max(len(frames) // _SAMPLED_FRAMES, 1)]
        pdfs = np.arange(adaptation.target.tree.state_count)
        unadapted = adaptation.unadapted.log_scores(frames, pdfs)
        is_speech = ~np.isin(unadapted.argmax(axis=1), pause_pdfs(adaptation.unadapted))
        adapted = adaptation.target.log_scores(self.adapted(frames), pdfs)
        log_jacobian = np.linalg.slogdet(self.fmllr[:-1]).logabsdet
        gains = adapted.max(axis=1) + log_jacobian - unadapted.max(axis=1)
        return bool(gains[is_speech].sum() < _LEAST_GAIN * is_speech.sum())

    def before(self, batch: Batch) -> Batch:
        """Return one speaker's batch of the remembered utterances, and then those of `batch`."""
        return one_speaker([*self.features, *(frames for _, frames in batch)], batch.shift)

    def adapted(self, frames: Array) -> Array:
        """Return (T, D') transformed frames after the fMLLR transform, if there is one yet."""
        return frames if self.fmllr is None else frames @ self.fmllr[:-1] + self.fmllr[-1]

    def with_utterance(
        self, acoustics: Acoustics, features: Array, transcript: Transcript
    ) -> "Memory":
        """Return the memory with an utterance, and without the oldest that no longer fit."""
        most_frames = round(MEMORY_SECONDS / transcript.shift)
        segments = transcript.phone_segments
        segments = segments[segments[:, START] >= len(features) - most_frames]
        if not len(segments):
            return self
        first = segments[0, START]
        kept = (*self.features, features[first:].copy())
        count = int((np.cumsum([len(each) for each in kept[::-1]]) <= most_frames).sum())
        memory = replace(self, features=kept[-count:])
        if not acoustics.adaptation:
            return memory
        batch = acoustics.transform(one_speaker(list(memory.features), transcript.shift))
        segments = (segments - [0, first, first]).astype(np.int32)
        path = _path(segments, acoustics.adaptation.unadapted, batch.frames[batch.offsets[-2] :])
        memory = replace(memory, paths=(*self.paths, path)[-count:])
        return replace(memory, fmllr=memory._estimated_fmllr(acoustics.adaptation, batch))

    def _estimated_fmllr(self, adaptation: Adaptation, batch: Batch) -> Array | None:
        alignment = BatchAlignment.join(self.paths, batch.offsets)
        if not adaptation.adapter.has_enough(batch, alignment).all():
            return self.fmllr
        adapted = adaptation.adapt(batch, alignment, batch.with_frames(self.adapted(batch.frames)))
        # An adapter returns frames. Regression finds its matrix, or the nearest if it has none.
        extended = np.column_stack([batch.frames, np.ones(len(batch.frames))])
        normal_equations = extended.T @ extended, extended.T @ adapted.frames
        return np.linalg.lstsq(*normal_equations)[0].astype(np.float32)


@dataclass(frozen=True)
class SpeakerRecogniser:
    """A recogniser whose batches are all of one `speaker`, whom it remembers.

    A `settled_decoder` takes the place of the recogniser's own when the memory alone adapts.
    """

    recogniser: HmmRecogniser
    speaker: Speaker
    settled_decoder: Decoder | None = None

    @property
    def lexicon(self) -> Lexicon:
        return self.recogniser.lexicon

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        memory = Memory.of(self.speaker, self.recogniser)
        if memory.is_another_voice(self.recogniser.acoustics, batch):
            newcomer = SpeakerRecogniser(self.recogniser, Speaker())
            transcripts = newcomer.recognise(batch, count)
            self.speaker.memory = newcomer.speaker.memory or memory
            return transcripts
        is_settled = memory.is_settled(self.recogniser, batch.shift)
        recogniser = self._settled(memory) if is_settled else self._primed(batch)
        transcripts = recogniser.recognise(batch, count)
        self._remember(batch, transcripts)
        return transcripts

    def align(self, batch: Batch) -> list[Transcript | None]:
        transcripts = self._primed(batch).align(batch)
        self._remember(batch, transcripts)
        return transcripts

    def with_settings(self, settings: Settings) -> "SpeakerRecogniser":
        return replace(self, recogniser=self.recogniser.with_settings(settings))

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "SpeakerRecogniser":
        return replace(self, recogniser=self.recogniser.with_language(lexicon, lm))

    def _settled(self, memory: Memory) -> HmmRecogniser:
        """Return a recogniser that takes its fMLLR transform from the memory alone."""
        acoustics, search = self.recogniser.acoustics, self.recogniser.search
        transforms = _TransformWithMemory(acoustics.transforms, memory), _KnownFmllr(memory)
        return replace(
            self.recogniser,
            acoustics=replace(acoustics, transforms=transforms, adaptation=None),
            search=replace(search, decoder=self.settled_decoder or search.decoder),
        )

    def _primed(self, batch: Batch) -> HmmRecogniser:
        """Return a recogniser that normalises and adapts `batch` together with the memory."""
        memory, acoustics = Memory.of(self.speaker, self.recogniser), self.recogniser.acoustics
        if not memory.features:
            return self.recogniser
        adaptation = acoustics.adaptation
        if adaptation:
            # The remembered frames must lose the same mean as the new ones.
            both = acoustics.transform(memory.before(_beginning(batch)))
            earlier = both.select(np.arange(len(both.utterances)) < len(memory.features))
            adapter = _AdapterWithMemory(adaptation.adapter, memory, earlier)
            adaptation = replace(adaptation, adapter=adapter)
        transform = _TransformWithMemory(acoustics.transforms, memory)
        acoustics = replace(acoustics, transforms=(transform,), adaptation=adaptation)
        return replace(self.recogniser, acoustics=acoustics)

    def _remember(self, batch: Batch, transcripts: list[Transcript | None]) -> None:
        """Learn from each utterance, unless it was rejected or does not match its text."""
        for (_, features), transcript in zip(batch, transcripts, strict=True):
            if transcript and transcript.words and transcript.doubt <= 1:
                memory, acoustics = (
                    Memory.of(self.speaker, self.recogniser),
                    self.recogniser.acoustics,
                )
                self.speaker.memory = memory.with_utterance(acoustics, features, transcript)


def for_speaker(recogniser: Recogniser, speaker: Speaker) -> Recogniser:
    """Other recognisers than the bundled HMMs have no adaptation to keep."""
    return (
        SpeakerRecogniser(recogniser, speaker)
        if isinstance(recogniser, HmmRecogniser)
        else recogniser
    )


def one_speaker(utterances: list[Array], shift: float) -> Batch:
    return Batch.join([_UTTERANCE] * len(utterances), utterances, shift)


def pause_pdfs(model: AcousticModel) -> Array:
    return model.tree.states(np.full((1, 3), PAUSE, np.int32), int(model.topology.sizes[0]))[0]


def _beginning(batch: Batch) -> Batch:
    """Return enough of a batch for its statistics, so that a long one costs no more."""
    return one_speaker([batch.frames[: round(MEMORY_SECONDS / batch.shift)]], batch.shift)


@dataclass(frozen=True)
class _TransformWithMemory:
    transforms: tuple[FeatureTransform, ...]
    memory: Memory

    def apply(self, batch: Batch) -> Batch:
        both = transformed(self.transforms, self.memory.before(batch))
        return batch.with_frames(both.frames[self.memory.frame_count :])


@dataclass(frozen=True)
class _KnownFmllr:
    memory: Memory

    def apply(self, batch: Batch) -> Batch:
        return batch.with_frames(self.memory.adapted(batch.frames))


@dataclass(frozen=True)
class _AdapterWithMemory:
    """`earlier` has the memory's utterances, transformed but not adapted."""

    adapter: SpeakerAdapter
    memory: Memory
    earlier: Batch

    def adapt(
        self, model: AcousticModel, batch: Batch, alignment: BatchAlignment, current: Batch
    ) -> Batch:
        both, paths = self._joined(batch, alignment)
        frames = np.vstack([self.memory.adapted(self.earlier.frames), current.frames])
        adapted = self.adapter.adapt(model, both, paths, both.with_frames(frames))
        return batch.with_frames(adapted.frames[len(self.earlier.frames) :])

    def has_enough(self, batch: Batch, alignment: BatchAlignment) -> Array:
        return self.adapter.has_enough(*self._joined(batch, alignment))[len(self.memory.paths) :]

    def _joined(self, batch: Batch, alignment: BatchAlignment) -> tuple[Batch, BatchAlignment]:
        both = one_speaker([frames for _, frames in (*self.earlier, *batch)], batch.shift)
        earlier = BatchAlignment.join(self.memory.paths, self.earlier.offsets)
        offset = len(self.earlier.frames)
        segments = alignment.segments + np.array([0, offset, offset], np.int32)
        return both, BatchAlignment(
            np.vstack([earlier.segments, segments]),
            np.vstack([earlier.contexts, alignment.contexts]),
            np.append(earlier.first_segment[:-1], alignment.first_segment + len(earlier.segments)),
            np.append(earlier.rows, alignment.rows + offset),
            np.append(earlier.hmm_states, alignment.hmm_states),
        )


def _path(segments: Array, model: AcousticModel, frames: Array) -> Alignment:
    """Find the HMM states within (N, 3) phone segments, as those of a lattice of one path."""
    links = np.zeros(len(segments), LINK)
    links["source"] = np.arange(len(links))
    links["target"] = links["source"] + 1
    links["label"] = segments[:, LABEL]
    lattice = Lattice(links, np.append(segments[:, START], segments[-1, END]))
    return Alignment(segments, link_hmm_states(lattice, model, frames)[:, 0].astype(np.int8))

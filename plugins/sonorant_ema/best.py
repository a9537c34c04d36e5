"""Several unlike mappings, blended for each channel by cross-validation.

Each member (`members.py`) is trained on all folds but one, and predicts the remaining fold
(`validation.py`). Those held-out predictions choose the members' weights (`blending.py`) and the
smoother. Toutios and Margaritis (2008) name several of the ingredients as future work.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from sonorant import registry
from sonorant.asr.fitting import fitted_to_tracks, learns
from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter, Smoother
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_ema import paper
from sonorant_ema.blending import channel_mixing, member_weights
from sonorant_ema.donors import Donor, fitted_donors
from sonorant_ema.ensemble import Ensemble, blended
from sonorant_ema.filters import low_passed
from sonorant_ema.members import CEPSTRA, DONORS, LEARNT, PLP, Learner, Material, all_learners
from sonorant_ema.validation import HeldOut, cross_validate, in_session_order

_JUDGED_HZ = 8.0
# Errors in the silences get this weight, since they are large and favour the widest windows.
_SILENCE = 0.15
_WHOLE_FOLDS = 2  # With more folds than this, they train drafts of the members.


@dataclass(frozen=True)
class Best:
    """Kernel machines and networks on near and wide windows, weighed by their held-out errors."""

    features: FeatureExtractor = part(
        "features",
        "mfcc",
        "most members' front end; one that learns adds members",
        cepstra=20,
        bands=40,
    )
    examples: int = option(
        10_000, "most frames in a kernel machine; time grows as the square", least=10, most=30_000
    )
    folds: int = option(5, "parts of the cross-validation", least=2, most=100)
    validated: float = option(200.0, "seconds of speech after which it skips other folds", above=0)
    smoother: Smoother = part("smoother", "low-pass", "chosen by the cross-validation")

    def train(
        self, recordings: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        blend, material, _ = self._validated(recordings, dev, [], [], workspace)
        return self._with_members(blend, material.select(range(len(recordings))), workspace)

    def train_and_test(
        self,
        recordings: Sequence[EmaRecording],
        dev: Sequence[EmaRecording],
        test: Sequence[EmaRecording],
        donors: Sequence[Donor],
        workspace: Workspace,
    ) -> tuple[Inverter, list[Track]]:
        """Return an inverter that has learnt all three parts, and held-out tracks of `test`.

        Those tracks come from the members of the cross-validation, which spares a whole training.
        `donors` are other speakers' models, which count as much as the folds show that they help.
        """
        blend, material, predicted = self._validated(recordings, dev, test, donors, workspace)
        session = material.select(in_session_order(material.recordings))
        return self._with_members(blend, session, workspace), predicted

    def refit(
        self, inverter: Inverter, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        ensemble, learners = cast(Ensemble, inverter), all_learners(self.examples)
        pairs = zip(ensemble.names, ensemble.members, strict=True)
        front_ends = {learners[name].front_end: member.view.features for name, member in pairs}
        material = Material.of(recordings, front_ends, workspace)
        return self._with_members(ensemble, material, workspace)

    def _validated(
        self,
        recordings: Sequence[EmaRecording],
        dev: Sequence[EmaRecording],
        test: Sequence[EmaRecording],
        donors: Sequence[Donor],
        workspace: Workspace,
    ) -> tuple[Ensemble, Material, list[Track]]:
        """Return an ensemble without its members, the material for them, and the test's tracks."""
        known = [*recordings, *dev]
        given = [*known, *test]
        front_ends = self._front_ends(known, donors, workspace)
        material = Material.of(given, front_ends, workspace)
        folds = self._folds(known)
        learners = self._learners(recordings, front_ends, len(folds))
        with workspace.timed("cross-validate"):
            held_out, tested = cross_validate(
                list(learners.values()), material, given, folds, len(known), workspace
            )

        centre = _mean_position(known)
        measured = [part.recording.track.at(part.grid.times) for part in held_out]
        weights, mixing = _choose_blend(held_out, measured, centre)

        def blends(parts: list[HeldOut]) -> list[Track]:
            return [blended(part.grid, part.values, centre, weights, mixing) for part in parts]

        smoother = self.smoother.fit(blends(held_out), measured)
        used = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
        names = tuple(list(learners)[n] for n in used)
        ensemble = Ensemble(names, (), centre, weights[used], mixing, smoother)
        return ensemble, material, list(map(smoother.apply, blends(tested)))

    def _front_ends(
        self, recordings: Sequence[EmaRecording], donors: Sequence[Donor], workspace: Workspace
    ) -> dict[str, FeatureExtractor]:
        plp = registry.create("features", "htk", **{**paper.PLP, "targetrate": 100_000.0})
        front_ends = {CEPSTRA: self.features, PLP: plp}
        if learns(self.features):
            # Features that learn join the usual cepstra, which are better at following drift.
            front_ends[CEPSTRA] = Best().features
            front_ends[LEARNT] = fitted_to_tracks(self.features, recordings, workspace)
        if donors:
            front_ends[DONORS] = fitted_donors(donors, recordings, workspace)
        return front_ends

    def _folds(self, recordings: Sequence[EmaRecording]) -> list[list[int]]:
        """Deal the recordings' numbers into folds, and keep enough for `validated` seconds."""
        numbers, seconds = in_session_order(recordings), sum(r.seconds for r in recordings)
        count = min(self.folds, len(numbers))
        kept = min(count, int(np.ceil(count * self.validated / seconds)))
        return [numbers[fold::count] for fold in range(kept)]

    def _learners(
        self, recordings: Sequence[EmaRecording], front_ends: Iterable[str], folds: int
    ) -> dict[str, Learner]:
        """Return the members that the data allow, as they are trained for each of the folds."""
        learners = all_learners(self.examples, draft=folds > _WHOLE_FOLDS)
        if np.mean([bool(recording.phones) for recording in recordings]) <= 0.9:
            del learners["phones"]
        return {name: x for name, x in learners.items() if x.front_end in front_ends}

    def _with_members(
        self, ensemble: Ensemble, material: Material, workspace: Workspace
    ) -> Ensemble:
        learners = all_learners(self.examples)
        chosen = [learners[name] for name in ensemble.names]
        with workspace.timed("train members"):
            members = tuple(workspace.map(lambda x: x.fit_once(material, workspace), chosen))
        return replace(ensemble, members=members)


def _choose_blend(
    held_out: list[HeldOut], measured: list[Array], centre: Array
) -> tuple[Array, Array]:
    """Return the (M, C) weights of the members, and the (C, C) mixing of the channels."""
    # Members are judged after smoothing, since that is how their predictions will be used.
    guesses = np.concatenate([_smoothed(part) for part in held_out], axis=1) - centre
    in_speech = np.concatenate([part.recording.in_speech(part.grid.times) for part in held_out])
    frame_weights = np.sqrt(np.where(in_speech, 1, _SILENCE))[:, None]
    guesses = frame_weights * guesses
    truth = frame_weights * (np.vstack(measured) - centre)
    weights = member_weights(guesses, truth, len(held_out))
    folds = np.repeat([part.fold for part in held_out], list(map(len, measured)))
    return weights, channel_mixing((guesses * weights[:, None]).sum(axis=0), truth, folds)


def _mean_position(recordings: Sequence[EmaRecording]) -> Array:
    values = np.vstack([recording.track.values for recording in recordings])
    return np.ma.masked_invalid(values).mean(axis=0).filled(0)


def _smoothed(part: HeldOut) -> Array:
    tracks = (replace(part.grid, values=member) for member in part.values)
    return np.array([low_passed(track, _JUDGED_HZ).values for track in tracks])

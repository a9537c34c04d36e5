"""The sections of an inversion report."""

import io
from collections.abc import Mapping

import numpy as np
import soundfile
from matplotlib.figure import Figure

from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.plots import picture
from sonorant.evaluation.results import Picture, Player, Section, Table
from sonorant.evaluation.track_errors import TrackErrors, Trial
from sonorant.formats.audio import FULL_SCALE

# For each channel and then their average, the figures that a paper gives.
Published = Mapping[str, tuple[float | None, ...]]
_FRAME_RATE = 60


def comparison(trials: Mapping[str, Mapping[str, Trial]], label: str) -> Section:
    """`trials` has each speaker's systems."""
    rows: list[list[object]] = []
    for speaker, systems in trials.items():
        first = next(iter(systems.values()))
        means = (TrackErrors.of_the_mean(t, first.train) for t in (first.test, first.steady))
        rows.append([speaker, "the mean", *(x for errors in means for x in errors.rows[-1])])
        rows += [[speaker, name, *trial.figures.values()] for name, trial in systems.items()]
    columns = ["speaker", "system", "RMSE, mm", "r", "RMSE without trend", "r without trend"]
    text = (
        f"Averages over channels on the test sentences of {label}, without the silences at their "
        "ends. The first two figures compare with the tracks as measured. The last two compare, as "
        "the paper does, with smoothed tracks less the slow trend of the training sentences' means."
    )
    return Section("Inversion errors", text, [Table(columns, rows)])


def by_channel(title: str, text: str, trial: Trial, paper: Published, smoothed: bool) -> Section:
    """Return the errors without the trend, and any cut-offs, beside the `paper`'s."""
    errors = TrackErrors.of(trial.steady, trial.smooth if smoothed else trial.rough)
    channels, names = trial.rough[0].channels, ["RMSE, mm", "r", *["cut-off, Hz"] * smoothed]
    settings = [*map(trial.smoother.setting, range(len(channels))), None]
    rows = [
        [channel, *[*found, setting][: len(names)], *paper.get(channel, [None] * len(names))]
        for channel, found, setting in zip(
            [*channels, "average"], errors.rows, settings, strict=True
        )
    ]
    return Section(title, text, [Table(["channel", *names, *(f"paper: {n}" for n in names)], rows)])


def illustrations(name: str, trial: Trial) -> list[Section]:
    """Return the trajectories and the moving coils of the test take that has median length."""
    n = int(np.argsort([take.seconds for take in trial.test])[len(trial.test) // 2])
    take, guess = trial.test[n], trial.smooth[n]
    axes = sorted({channel.rpartition("_")[2] for channel in guess.channels})
    lines = f"{take.id}: measured (dashed) and estimated by {name} (solid), with phone boundaries."
    view = f"{take.id}, facing left: the measured coils (rings) and {name}'s estimates (dots)."
    return [
        Section("Trajectories", lines, pictures=[_trajectories(take, guess, a) for a in axes]),
        Section("Midsagittal view", view, players=[_player(take, guess)]),
    ]


def _trajectories(take: EmaRecording, guess: Track, axis: str) -> Picture:
    channels = [n for n, name in enumerate(guess.channels) if name.endswith(f"_{axis}")]
    figure = Figure((9, 0.8 + 0.95 * len(channels)), layout="constrained")
    rows = figure.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
    for axes, n in zip(rows, channels, strict=True):
        axes.plot(take.track.times, take.track.values[:, n], "k--", linewidth=0.9)
        axes.plot(guess.times, guess.values[:, n], color="#c2452d")
        axes.set_ylabel(f"{guess.channels[n]}, mm", size=8, parse_math=False)
        for phone in take.phones:
            axes.axvline(phone.start, color="#c5ced8", linewidth=0.6, zorder=0)
    top = rows[0].secondary_xaxis("top")
    middles, names = [(p.start + p.end) / 2 for p in take.phones], [p.name for p in take.phones]
    top.set_xticks(middles, names, size=7, parse_math=False)
    rows[-1].set(xlabel="seconds", xlim=take.speech)
    return picture(figure, f"The {axis} trajectories")


def _player(take: EmaRecording, guess: Track) -> Player:
    coils = [name[:-2] for name in guess.channels if name[:-1] + "y" in guess.channels]
    coils, times = list(dict.fromkeys(coils)), np.arange(0, take.seconds, 1 / _FRAME_RATE)
    channels = [f"{coil}_{axis}" for coil in coils for axis in "xy"]
    measured, estimated = (
        np.ma.masked_invalid(track.with_channels(channels).at(times, None).round(2)).tolist()
        for track in (take.track, guess)
    )
    sound = io.BytesIO()
    soundfile.write(sound, take.samples / FULL_SCALE, take.rate, "PCM_16", format="WAV")
    motion = {"rate": _FRAME_RATE, "coils": coils, "measured": measured, "estimated": estimated}
    return Player(sound.getvalue(), {**motion, "phones": take.phones})

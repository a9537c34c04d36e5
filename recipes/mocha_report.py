"""The report of the mocha recipe: its errors beside the paper's, and pictures of one sentence."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import soundfile
from matplotlib.figure import Figure
from sonorant_recipes.experiments.labels import noted_features
from sonorant_recipes.experiments.plots import picture
from sonorant_recipes.mocha_tables import comparison, paper_tables, peer_tables
from sonorant_recipes.mocha_trials import Method, Trial, Trials

from sonorant.data.track import EmaCorpus, EmaRecording, Track
from sonorant.evaluation.results import Picture, Results, Section
from sonorant.formats.audio import FULL_SCALE
from sonorant_ema.errors import TrackErrors

_FRAME_RATE = 60


def report(
    corpus: EmaCorpus, methods: Mapping[str, Method], trials: Trials, options: dict[str, Any]
) -> Results:
    label = corpus.label + noted_features(methods.values())
    last = list(methods)[-1]
    sections = [
        comparison(trials, label),
        *(paper_tables(trials, label) if "paper" in methods else ()),
        peer_tables(trials, label),
        *_illustrations(last, next(iter(trials.values()))[last]),
    ]
    figures = {name: {s: trials[s][name].scores.figures for s in trials} for name in methods}
    return Results(label, figures, sections, options, corpus.faults, _paired_items(trials))


def _paired_items(trials: Trials) -> dict[str, Any]:
    """Return each test recording's mean RMSE under each system, for `sonorant compare`."""
    recordings = []
    errors = defaultdict[str, list[float]](list)
    for speaker, systems in trials.items():
        recordings += [(recording.id, speaker) for recording in next(iter(systems.values())).test]
        for name, trial in systems.items():
            for recording, track in zip(trial.test, trial.smoothed, strict=True):
                errors[name].append(TrackErrors.of([recording], [track]).rows[-1][0] or 0.0)
    ids, speakers = zip(*recordings, strict=True)
    return {"ids": ids, "speakers": speakers, "errors": dict(errors)}


def _illustrations(name: str, trial: Trial) -> list[Section]:
    """Return the trajectories and the moving coils of the test recording of median length."""
    n = int(np.argsort([recording.seconds for recording in trial.test])[len(trial.test) // 2])
    recording, estimate = trial.test[n], trial.smoothed[n]
    axes = sorted({channel.rpartition("_")[2] for channel in estimate.channels})
    pictures = [_trajectories(recording, estimate, axis) for axis in axes]
    lines = f"measured (dashed) and estimated by {name} (solid), with phone boundaries."
    view = f"facing left: the measured coils (rings) and {name}'s estimates (dots)."
    return [
        Section("Trajectories", f"{recording.id}: {lines}", pictures=pictures),
        Section("Midsagittal view", f"{recording.id}, {view}", html=[_player(recording, estimate)]),
    ]


def _trajectories(recording: EmaRecording, estimate: Track, axis: str) -> Picture:
    channels = [n for n, name in enumerate(estimate.channels) if name.endswith(f"_{axis}")]
    figure = Figure((9, 0.8 + 0.95 * len(channels)), layout="constrained")
    rows = figure.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
    for axes, n in zip(rows, channels, strict=True):
        axes.plot(recording.track.times, recording.track.values[:, n], "k--", linewidth=0.9)
        axes.plot(estimate.times, estimate.values[:, n], color="#c2452d")
        axes.set_ylabel(f"{estimate.channels[n]}, mm", size=8, parse_math=False)
        for phone in recording.phones:
            axes.axvline(phone.start, color="#c5ced8", linewidth=0.6, zorder=0)
    middles = [(phone.start + phone.end) / 2 for phone in recording.phones]
    names = [phone.name for phone in recording.phones]
    rows[0].secondary_xaxis("top").set_xticks(middles, names, size=7, parse_math=False)
    rows[-1].set(xlabel="seconds", xlim=recording.speech)
    return picture(figure, f"The {axis} trajectories")


def _player(recording: EmaRecording, estimate: Track) -> str:
    """Return HTML that draws the coils as the audio plays."""
    names = estimate.channels
    coils = list(dict.fromkeys(name[:-2] for name in names if name[:-1] + "y" in names))
    channels = [f"{coil}_{axis}" for coil in coils for axis in "xy"]
    times = np.arange(0, recording.seconds, 1 / _FRAME_RATE)
    motion: dict[str, Any] = {"rate": _FRAME_RATE, "coils": coils, "phones": recording.phones}
    for key, track in (("measured", recording.track), ("estimated", estimate)):
        positions = track.with_channels(channels).at(times, None).round(2)
        motion[key] = np.ma.masked_invalid(positions).tolist()
    wav = io.BytesIO()
    soundfile.write(wav, recording.samples / FULL_SCALE, recording.rate, "PCM_16", format="WAV")
    source = Path(__file__).with_name("mocha_player.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True)
    return template.render(wav_base64=base64.b64encode(wav.getvalue()).decode(), motion=motion)

"""Pictures of one recording's measured and estimated tracks, and a player that moves its coils."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import soundfile
from matplotlib.figure import Figure

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.results import Picture, Section
from sonorant.formats.audio import FULL_SCALE
from sonorant_ema.coils import coils_of, lips, tongue

_FRAME_RATE = 60  # of the player
_LONGEST_SECONDS, _MARGIN_SECONDS = 5.0, 0.2
_MOST_ROWS = 8  # of one picture
_ROW_INCHES, _TOP_INCHES, _BOTTOM_INCHES = 0.8, 0.35, 0.5


def illustrations(
    recordings: Sequence[EmaRecording], predicted: Sequence[Track], system: str
) -> list[Section]:
    """Show the recording of median length, or the start of its speech if it is long."""
    n = int(np.argsort([recording.seconds for recording in recordings])[len(recordings) // 2])
    recording, estimate = recordings[n], predicted[n]
    spoken = recording.track.times[recording.in_speech(recording.track.times)]
    start = max(spoken[0] - _MARGIN_SECONDS, recording.track.start, 0) if len(spoken) else 0
    end = min(start + _LONGEST_SECONDS, recording.speech[1] + _MARGIN_SECONDS, recording.seconds)
    span = start, max(end, start + _MARGIN_SECONDS)
    pictures = [_trajectories(recording, estimate, c, span) for c in _groups(estimate.channels)]
    lines = f"{recording.id}: measured (dashed) and estimated by {system} (solid), in mm."
    sections = [Section("Trajectories", lines, pictures=pictures)]
    measured = recording.track.at(estimate.times)
    filled = np.where(np.isnan(measured), estimate.values, measured)
    if plane := _midsagittal_plane(replace(estimate, values=filled)):
        view = f"{recording.id}: the measured coils (rings) and the estimates of {system} (dots)."
        player = _player(recording, estimate, plane, span)
        sections.append(Section("Midsagittal view", f"{view} Play to move them.", html=[player]))
    return sections


def _groups(channels: Sequence[str]) -> list[list[int]]:
    """Return the columns of each picture: those of each axis, and then any others."""
    coils = coils_of(channels).values()
    groups = [[axes[axis] for axes in coils if axis in axes] for axis in "xyz"]
    groups.append(sorted(set(range(len(channels))).difference(*groups)))
    return [g[n : n + _MOST_ROWS] for g in groups for n in range(0, len(g), _MOST_ROWS)]


def _trajectories(
    recording: EmaRecording, estimate: Track, columns: list[int], span: tuple[float, float]
) -> Picture:
    # The margins are fixed, since matplotlib's own layout would take longer than the drawing.
    height = _TOP_INCHES + _ROW_INCHES * len(columns) + _BOTTOM_INCHES
    margins = {"top": 1 - _TOP_INCHES / height, "bottom": _BOTTOM_INCHES / height}
    figure = Figure((9, height))
    layout = {"left": 0.1, "right": 0.99, "hspace": 0.12, **margins}
    rows = figure.subplots(len(columns), squeeze=False, gridspec_kw=layout)[:, 0]
    times = np.linspace(*span, 900)
    measured, estimated = recording.track.at(times), estimate.at(times, None)
    phones = [p for p in recording.phones if span[0] < (p.start + p.end) / 2 < span[1]]
    for axes, n in zip(rows, columns, strict=True):
        axes.plot(times, measured[:, n], "k--", linewidth=0.9)
        axes.plot(times, estimated[:, n], color="#c2452d")
        edges = [phone.start for phone in phones]
        axes.vlines(edges, 0, 1, "#c5ced8", lw=0.6, zorder=0, transform=axes.get_xaxis_transform())
        axes.set_ylabel(estimate.channels[n], parse_math=False)
        axes.yaxis.set_label_coords(-0.07, 0.5)
        axes.set_xlim(*span)
        axes.locator_params("y", nbins=3)
    for axes in rows[:-1]:
        axes.set_xticks([])
    style: dict[str, Any] = {"ha": "center", "size": 8, "parse_math": False}
    for name, start, end in phones:
        rows[0].text((start + end) / 2, 1.1, name, transform=rows[0].get_xaxis_transform(), **style)
    rows[-1].set_xlabel("seconds")
    return Picture.of(figure, f"Trajectories of {', '.join(estimate.channels[n] for n in columns)}")


def _midsagittal_plane(track: Track) -> dict[str, float]:
    """Return the horizontal and then the vertical axis, each with the sign that it is drawn with.

    Laboratories differ in their axes. Of three, the lateral one is that of the least movement.
    Where the names tell, the upper lip is drawn above the lower, and both to the tongue's left.
    """
    coils = coils_of(track.channels)
    spreads = {
        axis: np.median([track.values[:, own[axis]].std() for own in coils.values() if axis in own])
        for axis in sorted({axis for own in coils.values() for axis in own})
    }
    axes = sorted(sorted(spreads, key=lambda axis: spreads[axis])[-2:])
    means = track.values.mean(axis=0)
    places = {c: means[[own[a] for a in axes]] for c, own in coils.items() if set(axes) <= set(own)}
    if len(axes) < 2 or not places:
        return {}
    signs, vertical = np.ones(2), 1
    if named := lips(places):
        opening = places[named[0]] - places[named[1]]
        vertical = int(np.argmax(np.abs(opening)))
        for coil in tongue(places)[:1]:
            signs = np.copysign(1, places[coil] - places[named[0]])
        signs[vertical] = np.copysign(1, opening[vertical])
    return {axes[n]: float(signs[n]) for n in (1 - vertical, vertical)}


def _player(
    recording: EmaRecording, estimate: Track, plane: dict[str, float], span: tuple[float, float]
) -> str:
    """Return HTML that draws the coils as the audio plays."""
    coils = {c: own for c, own in coils_of(estimate.channels).items() if set(plane) <= set(own)}
    columns = np.array([[own[axis] for axis in plane] for own in coils.values()])
    times = np.arange(*span, 1 / _FRAME_RATE)
    measured, estimated = (
        values[:, columns] * list(plane.values())
        for values in (recording.track.at(times), estimate.at(times, None))
    )
    names = list(coils)
    motion = {
        "rate": _FRAME_RATE,
        "start": span[0],
        "coils": names,
        "tongue": sorted(map(names.index, tongue(names)), key=lambda n: estimated[:, n, 0].mean()),
        "axes": [f"{'−' if sign < 0 else ''}{axis}" for axis, sign in plane.items()],
        "phones": [p for p in recording.phones if p.end > span[0] and p.start < span[1]],
        "measured": _with_nulls(measured),
        "estimated": _with_nulls(estimated),
    }
    samples = recording.samples[slice(*(round(t * recording.rate) for t in span))]
    loudest = max(np.abs(samples).max(initial=0), FULL_SCALE / 100)
    wav = io.BytesIO()
    soundfile.write(wav, 0.8 * samples / loudest, recording.rate, "PCM_16", format="WAV")
    source = (files("sonorant_ema") / "player.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True)
    return template.render(wav_base64=base64.b64encode(wav.getvalue()).decode(), motion=motion)


def _with_nulls(values: Array) -> Any:
    return np.ma.masked_invalid(values.astype(float).round(2)).tolist()

"""`ema train` from other speakers and after an interruption, on synthetic speakers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant.cli import main
from sonorant.errors import SonorantError
from sonorant_corpora.simulation import write_corpus
from sonorant_ema import best, members
from sonorant_ema.interpolation import interpolated
from support import refusal

QUICK = {"folds": 2, "smoother.count": 3}


@pytest.fixture(scope="module", autouse=True)
def few_members():
    """Leave out most members, which only take time here."""

    def learners(*arguments, **options):
        every = members.all_learners(*arguments, **options)
        return {name: every[name] for name in ("SVR", "phones", "donor ridge", "donor wide ridge")}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(best, "all_learners", learners)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speakers")
    write_corpus(folder, 24)
    return folder


@pytest.fixture(scope="module")
def donor(folder):
    return sonorant.ema_train(folder / "fsim0", folder / "donor", settings=QUICK).model


@pytest.fixture(scope="module")
def newcomer(folder):
    """Six sentences to learn and the rest to test, with other coils, names, axes and origin."""

    def moved(recording):
        values = 40 - recording.track.values[:, [5, 7, 6, 9]]
        return recording._replace(
            track=replace(recording.track, values=values, channels=(*"abcd",))
        )

    items = [(key, moved(x)) for key, x in sonorant.ema_read(folder / "msim0").items()]
    return dict(items[:6]), dict(items[6:])


@pytest.fixture(scope="module")
def alone(newcomer):
    return sonorant.ema_train(newcomer[0], settings=QUICK).model


def error(model, newcomer):
    return sonorant.ema_score(model, newcomer[1]).rmse


def test_another_speakers_model_helps_whatever_its_channels(donor, newcomer, alone, tmp_path):
    trained = sonorant.ema_train(newcomer[0], tmp_path, from_model=donor, settings=QUICK)
    assert trained.model.channels == (*"abcd",) and trained.borrowed > 0.2
    assert error(tmp_path, newcomer) < 0.98 * error(alone, newcomer)


def test_a_useless_model_does_no_harm(donor, newcomer, alone):
    """Its windows are stretched ninety times, so it hears nearly nothing of what it learnt."""

    def scrambled(member):
        view = member.view
        return replace(member, view=replace(view, window=replace(view.window, scales=((0.9, 8),))))

    inverter = replace(donor.inverter, members=tuple(map(scrambled, donor.inverter.members)))
    useless = replace(donor, inverter=inverter)
    trained = sonorant.ema_train(newcomer[0], from_model=useless, settings=QUICK)
    assert error(trained.model, newcomer) < 1.02 * error(alone, newcomer)


def test_each_of_several_speakers_gets_a_model(tmp_path, capsys):
    write_corpus(tmp_path, 4)
    folders, out = [str(tmp_path / name) for name in ("msim0", "fsim0")], tmp_path / "out"
    assert main(["ema", "train", *folders, "--set", "folds=2", "--out", str(out)]) == 0
    assert capsys.readouterr().out.count("gave other speakers") == 2
    assert [sonorant.EmaModel.load(x).speaker for x in (out, out / "fsim0")] == ["msim0", "fsim0"]
    assert (out / "fsim0/report.html").exists() and not (out / "training-cache").exists()


def test_mistakes_with_other_speakers_get_one_message(folder, donor, newcomer, tmp_path, capsys):
    train, start = ("ema", "train", "--out", tmp_path / "out"), ("--from", folder / "donor")
    assert "--method best" in refusal(capsys, *train, folder / "msim0", *start, "--method=paper")
    assert "already learnt 24" in refusal(capsys, *train, folder / "fsim0", *start)
    assert f"In {folder / 'donor'}:" in refusal(capsys, *train, folder / "donor", folder / "msim0")
    with pytest.raises(SonorantError, match="6 recordings in common"):
        sonorant.ema_train([newcomer[0], newcomer[0]])


def test_an_interrupted_training_resumes(newcomer, alone, tmp_path, monkeypatch):
    fit, fitted = members.Learner.fit, []

    def interrupted_once(*arguments):
        fitted.append(arguments[0])
        if len(fitted) == 4:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(members.Learner, "fit", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        sonorant.ema_train(newcomer[0], tmp_path, settings=QUICK, jobs=1)
    model = sonorant.ema_train(newcomer[0], tmp_path, settings=QUICK, jobs=1).model
    # Two members have two folds each, and only the interrupted one is trained twice.
    assert len(fitted) == 2 * 2 + 1 + len(model.inverter.members)
    samples, rate, *_ = next(iter(newcomer[1].values()))
    np.testing.assert_array_equal(
        model.predict(samples, rate).values, alone.predict(samples, rate).values
    )


@given(st.integers(1, 4), st.integers(0, 3), st.integers(40, 60))
def test_interpolation_restores_a_slow_movement(stride, phase, count):
    phase %= stride
    movement = np.sin(2 * np.pi * 5 * np.arange(count) / 100)[:, None] + [0, 30]
    filled = interpolated(movement[phase::stride], stride, phase, count)
    np.testing.assert_allclose(filled[phase::stride], movement[phase::stride], atol=1e-9)
    np.testing.assert_allclose(filled[16:-16], movement[16:-16], atol=0.02)

"""Fits the three sets of weights that rejection and default confidences use, and prints them.

    python benchmarks/fit_rejection.py [music] [match] [calibration]

They learn from half of AN4's training speakers, `english`'s development speakers, and synthetic
music. `commands.py` measures them on the others.
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

import sonorant
from sonorant import registry
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant_systems import confidence, speech_detection, verification
from sounds import MUSIC, RATE, in_a_room, sound
from spoken import COMMANDS, an4_halves, decoded, read_speech, uncalibrated, with_background

FRONT_ENDS = "mfcc", "kaldi-mfcc", "mfcc", "plp"
KINDS = list(MUSIC)


def regression(cues, labels):
    """Return the bias and the weights of a logistic regression, regularised on equal scales."""
    centre, scale = cues.mean(axis=0), cues.std(axis=0)
    fitted = LogisticRegression(C=3).fit((cues - centre) / scale, labels)
    weights = fitted.coef_[0] / scale
    return fitted.intercept_[0] - centre @ weights, weights


def difficult_speech():
    """Yield speech that is easy to take for music."""
    clips, random = an4_halves()[0], np.random.default_rng(0)
    for n, clip in enumerate(c for c in clips if " " not in c.text):
        word, kind = clip.samples, KINDS[n % len(KINDS)]
        loud = np.flatnonzero(abs(word) > abs(word).max() / 20)
        yield np.tile(word, 6)
        yield np.tile(word[max(0, loud[0] - 1200) : loud[-1] + 1200], 10)
        yield with_background(word, kind, 14, n, margin=2.5)
        yield with_background(word, "pink", 3, n, margin=2.5)
        yield np.append(sound(kind, 20, n, 6) / 3277 * word.std(), word)
        yield in_a_room(random, np.pad(word, (0, 3 * RATE))) + random.normal(
            0, 1e-4, len(word) + 3 * RATE
        )
    for n, clip in enumerate([*clips[::10], *read_speech()["dev", "commonvoice-en"]]):
        yield with_background(clip.samples, KINDS[n % len(KINDS)], 6, n)
        yield with_background(clip.samples, "pink", [0, 60][n % 2], n)


def music_cues(samples, n):
    extractor = registry.create("features", FRONT_ENDS[n % len(FRONT_ENDS)])
    features = extractor.extract(samples.astype(np.float32), RATE)
    stretches = speech_detection.stretches(features.frames, features.shift)
    varied = (s for s in stretches if speech_detection.is_modulated(s, features.shift))
    return np.array([speech_detection.music_cues(each, features.shift) for each in varied])


def music():
    """An utterance is kept for its most speech-like stretch, so the fit picks that in turns."""
    long = (samples for samples in difficult_speech() if len(samples) > 2.5 * RATE)
    speech = [music_cues(32768 * samples, n + n // 6) for n, samples in enumerate(long)]
    tunes = [
        music_cues(sound(kind, [15, 25, 35, 45, 20][seed % 5], seed, 8), seed + seed // 4)
        for kind in KINDS
        for seed in range(24)
    ]
    speech, tunes = [c for c in speech if len(c)], [c for c in tunes if len(c)]
    chosen = np.array([cues.mean(axis=0) for cues in speech])
    for _ in range(4):
        rows = np.vstack([chosen, *tunes])
        bias, weights = regression(rows, np.arange(len(rows)) >= len(chosen))
        chosen = np.array([cues[(cues @ weights).argmin()] for cues in speech])
    print("MUSIC_WEIGHTS", weights.round(2), "even odds at", round(-bias, 1))
    scores = np.array([(cues @ weights).min() for cues in tunes])
    for threshold in np.arange(4) - bias:
        lost, found = (chosen @ weights > threshold).sum(), (scores > threshold).sum()
        print(f"{threshold:.1f} rejects speech {lost}/{len(speech)}, music {found}/{len(tunes)}")


def match_trials(english):
    """Yield a model with a grammar, samples, and what they say."""
    commands, clips = english.with_grammar(COMMANDS), an4_halves()[0]
    for n, clip in enumerate(c for c in clips if c.text in COMMANDS):
        yield commands, clip.samples, clip.text
        if n % 2:
            yield commands, with_background(clip.samples, "pink", 10, n), clip.text
        elif " " not in clip.text:
            yield english.with_grammar([c for c in COMMANDS if c != clip.text]), clip.samples, ""
    others = [c for c in clips if c.text not in COMMANDS and c.text.count(" ") < 4]
    yield from ((commands, clip.samples, "") for clip in others)
    sentences = read_speech()["dev", "commonvoice-en"]
    reading = english.with_grammar([clip.text for clip in sentences[::2]])
    for n, clip in enumerate(sentences):
        samples = clip.samples
        loudest = abs(samples).argmax()
        yield commands, samples[max(0, loudest - 5000) : loudest + 5000], ""
        if n % 4 < 3:
            yield reading, samples, clip.text


def match():
    rows, labels = [], []
    for model, samples, text in match_trials(sonorant.Model.load("english")):
        features = model.front_end.extract(32768 * samples, RATE, "")
        searcher = model.recogniser.searcher
        batch = Batch.join([Utterance("", "", "")], [features.frames], features.shift)
        frames = searcher.acoustics.transform(batch).frames
        unadapted, best = searcher.acoustics.unadapted, searcher.unadapted_best(frames)
        if best.words[0]:
            rows.append(verification.match_cues(unadapted, frames, best.segments_of(0))[1:])
            labels.append(" ".join(best.words[0]) == text)
    bias, weights = regression(np.array(rows), labels)
    print("MATCH_WEIGHTS", np.append(bias, weights).round(2), "from", len(rows), "trials")
    probabilities, labels = confidence.logistic(bias + np.array(rows) @ weights), np.array(labels)
    for least in (0.1, 0.2, 0.3, 0.5):
        kept, rejected = probabilities[labels] >= least, probabilities[~labels] < least
        print(f"{least} keeps {kept.mean():.1%} of right, rejects {rejected.mean():.1%} of wrong")


def calibration():
    speech = read_speech()
    clips = [*speech["dev", "commonvoice-en"][:70], *speech["dev", "librispeech-5h"][::4]]
    results = decoded(uncalibrated(sonorant.Model.load("english")), clips)
    results = [(clip, transcript) for clip, transcript in results if transcript.words]
    cues = np.vstack([confidence.word_cues(t) for _, t in results])
    correct = np.concatenate([confidence.are_correct(c.text.split(), t.words) for c, t in results])
    weights = confidence.fitted_calibration(cues, correct, confidence.UNCHANGED)
    print("LATTICE_CALIBRATION", np.round(weights, 2), "from", len(correct), "words")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("music", "match", "calibration"):
        globals()[name]()

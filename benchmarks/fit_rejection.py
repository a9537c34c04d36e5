"""Fits the two sets of weights that rejection and default confidences use, and prints them.

    python benchmarks/fit_rejection.py [match] [calibration]

They learn from half of AN4's training speakers and `english`'s development speakers.
`commands.py` measures them on the others.
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

import sonorant
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant_systems import confidence, verification
from sounds import RATE
from spoken import COMMANDS, an4_halves, decoded, read_speech, uncalibrated, with_background


def regression(cues, labels):
    """Return the bias and the weights of a logistic regression, regularised on equal scales."""
    centre, scale = cues.mean(axis=0), cues.std(axis=0)
    fitted = LogisticRegression(C=3).fit((cues - centre) / scale, labels)
    weights = fitted.coef_[0] / scale
    return fitted.intercept_[0] - centre @ weights, weights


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
    for name in sys.argv[1:] or ("match", "calibration"):
        globals()[name]()

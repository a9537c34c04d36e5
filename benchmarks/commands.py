"""Measures `english` with a grammar of 20 commands, its rejection of sounds, and its confidences.

    python -m venv SPHINX && SPHINX/bin/pip install pocketsphinx soundfile
    python benchmarks/commands.py --out OUT --pocketsphinx SPHINX [--models AN4_MODEL ...]

The speakers are AN4's test speakers, the half of its training speakers that chose no threshold, and
`english`'s test speakers. The noise and music are synthetic, with seeds that no fit has used.
"""

import subprocess
from pathlib import Path

import numpy as np

import sonorant
from harness import parser
from sonorant_systems.confidence import are_correct
from sounds import MUSIC, NOISES, RATE, sound
from spoken import COMMANDS, an4, an4_halves, decoded, read_speech, uncalibrated

SOUND_TRIALS = [(decibels, 1000 + n) for n, decibels in enumerate([15, 25, 35, 45, 30, 20])]


def pocketsphinx(environment, grammar, clips):
    script = Path(__file__).with_name("pocketsphinx_commands.py")
    paths = "\n".join(str(clip.path) for clip in clips)
    command = environment / "bin/python", script, grammar
    done = subprocess.run(command, input=paths, text=True, stdout=subprocess.PIPE, check=True)
    return done.stdout.splitlines()


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * np.mean(outcomes):.1f} %)"


def commands(english, arguments):
    """Long sentences are the easiest to reject, so only AN4's test speakers give those."""
    grammar = arguments.out / "commands.gram"
    alternatives = " | ".join(COMMANDS)
    grammar.write_text(f"#JSGF V1.0;\ngrammar commands;\npublic <command> = {alternatives};\n")
    unseen = [c for c in an4_halves()[1] if c.text in COMMANDS or c.text.count(" ") < 4]
    clips, model = [*an4("test"), *unseen], english.with_grammar(grammar)
    by_speaker = dict(decoded(model, clips))
    systems = {
        "Sonorant, each clip alone": [model.transcribe(c.samples, RATE).text for c in clips],
        "Sonorant, decode by speaker": [by_speaker[clip].text for clip in clips],
    }
    if arguments.pocketsphinx:
        systems["PocketSphinx"] = pocketsphinx(arguments.pocketsphinx, grammar, clips)
    print("system | commands right | other sentences rejected | of those, up to 3 words")
    for name, texts in systems.items():
        pairs = list(zip((clip.text for clip in clips), texts, strict=True))
        right = [
            hypothesis == reference for reference, hypothesis in pairs if reference in COMMANDS
        ]
        others = [(reference, text) for reference, text in pairs if reference not in COMMANDS]
        rejected = [not text for _, text in others]
        short = [not text for reference, text in others if reference.count(" ") < 3]
        print(name, share(right), share(rejected), share(short), sep=" | ")


def sounds(models):
    print("model | noise and silence without words | music without words")
    for name, model in models.items():
        shares = (
            share(
                [
                    not model.transcribe(sound(kind, *trial), RATE).words
                    for kind in kinds
                    for trial in SOUND_TRIALS
                ]
            )
            for kinds in (NOISES, MUSIC)
        )
        print(name, *shares, sep=" | ")


def cross_entropy(results):
    """Return NIST's normalised cross entropy: 1 is perfect, and 0 is no better than a constant."""
    correct = np.concatenate([are_correct(c.text.split(), t.words) for c, t in results])
    confidences = np.concatenate([transcript.confidences for _, transcript in results])
    predicted = np.where(correct, confidences, 1 - confidences).clip(1e-7)
    constant = np.where(correct, correct.mean(), 1 - correct.mean())
    return f"{1 - np.log(predicted).sum() / np.log(constant).sum():.3f}"


def confidences(english):
    speech = read_speech()
    sets = {
        "Common Voice": speech["test", "commonvoice-en"][:45],
        "LibriSpeech": speech["test", "librispeech-speakers"][::10],
    }
    print("speech | NCE of posteriors, without rejection | NCE by default | the same words")
    for name, clips in sets.items():
        before = decoded(uncalibrated(english).with_settings({"reject": False}), clips)
        after = decoded(english, clips)
        same = [a.words == b.words for (_, a), (_, b) in zip(before, after, strict=True)]
        print(name, cross_entropy(before), cross_entropy(after), share(same), sep=" | ")


def main():
    options = parser(__doc__)
    options.add_argument("--pocketsphinx", type=Path, help="its virtual environment")
    options.add_argument("--models", nargs="*", default=[], help="others to play sounds to")
    arguments, english = options.parse_args(), sonorant.Model.load("english")
    arguments.out.mkdir(parents=True, exist_ok=True)
    commands(english, arguments)
    others = {Path(folder).name: sonorant.Model.load(folder) for folder in arguments.models}
    sounds({"english": english, "with the grammar": english.with_grammar(COMMANDS), **others})
    confidences(english)


if __name__ == "__main__":
    main()

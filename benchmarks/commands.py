"""Measures `english` with a grammar of 20 commands, its rejection of sounds, and its confidences.

    python -m venv SPHINX && SPHINX/bin/pip install pocketsphinx soundfile
    python benchmarks/commands.py --out OUT --pocketsphinx SPHINX --music MUSIC [--models MODEL ...]

The speakers are AN4's test speakers, the half of its training speakers that chose no threshold, and
`english`'s test speakers. No fit has used the seeds of the synthetic sounds, or the packages of
recorded music. `music.py` says how to fill MUSIC.
"""

import subprocess
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

import music
import sonorant
from harness import parser
from sonorant_systems.confidence import are_correct
from sounds import MUSIC, NOISES, RATE, sound
from spoken import COMMANDS, an4, an4_halves, command_sets, decoded, read_speech, uncalibrated

SOUND_TRIALS = [(decibels, 1000 + n) for n, decibels in enumerate([15, 25, 35, 45, 30, 20])]


def pocketsphinx(environment, grammar, clips):
    script = Path(__file__).with_name("pocketsphinx_commands.py")
    paths = "\n".join(str(clip.path) for clip in clips)
    command = environment / "bin/python", script, grammar
    done = subprocess.run(command, input=paths, text=True, stdout=subprocess.PIPE, check=True)
    return done.stdout.splitlines()


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * np.mean(outcomes):.1f} %)"


def hypotheses(english, phrases, clips, arguments):
    """Return each system's texts of the clips, with one grammar of the phrases."""
    grammar = arguments.out / "commands.gram"
    alternatives = " | ".join(phrases)
    grammar.write_text(f"#JSGF V1.0;\ngrammar commands;\npublic <command> = {alternatives};\n")
    model = english.with_grammar(grammar)
    by_speaker = dict(decoded(model, clips))
    systems = {
        "Sonorant, each clip alone": [model.transcribe(c.samples, RATE).text for c in clips],
        "Sonorant, decode by speaker": [by_speaker[clip].text for clip in clips],
    }
    if arguments.pocketsphinx:
        systems["PocketSphinx"] = pocketsphinx(arguments.pocketsphinx, grammar, clips)
    return systems


def commands(english, arguments):
    """Long sentences are the easiest to reject, so only AN4's test speakers give those."""
    unseen = [c for c in an4_halves()[1] if c.text in COMMANDS or c.text.count(" ") < 4]
    clips = [*an4("test"), *unseen]
    print("system | commands right | other sentences rejected | of those, up to 3 words")
    for name, texts in hypotheses(english, COMMANDS, clips, arguments).items():
        pairs = list(zip((clip.text for clip in clips), texts, strict=True))
        right = [
            hypothesis == reference for reference, hypothesis in pairs if reference in COMMANDS
        ]
        others = [(reference, text) for reference, text in pairs if reference not in COMMANDS]
        rejected = [not text for _, text in others]
        short = [not text for reference, text in others if reference.count(" ") < 3]
        print(name, share(right), share(rejected), share(short), sep=" | ")


def more_commands(english, arguments):
    """Every short sentence of the same speakers is a command here, in one of several grammars."""
    outcomes = defaultdict(list)
    for phrases, clips in command_sets([*an4("test"), *an4_halves()[1]]):
        for name, texts in hypotheses(english, phrases, clips, arguments).items():
            outcomes[name] += [(c.text, text) for c, text in zip(clips, texts, strict=True)]
    print("system | short sentences right | taken for another")
    for name, pairs in outcomes.items():
        wrong = sum(text not in ("", reference) for reference, text in pairs)
        print(name, share([text == reference for reference, text in pairs]), wrong, sep=" | ")


def streamed(model, samples):
    stream = model.stream(RATE)
    stream.accept(samples)
    return stream.finish()


def sounds(models, folder):
    groups = {
        name: [sound(kind, *trial) for kind in kinds for trial in SOUND_TRIALS]
        for name, kinds in (("noise and silence", NOISES), ("synthetic music", MUSIC))
    }
    if folder:
        groups["recorded music"] = music.excerpts(folder)
    print("model | sound | files without words | streams without words")
    for (name, model), (group, clips) in product(models.items(), groups.items()):
        files = [not model.transcribe(samples, RATE).words for samples in clips]
        streams = [not streamed(model, samples).words for samples in clips]
        print(name, group, share(files), share(streams), sep=" | ", flush=True)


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
    options.add_argument("--music", type=Path, help="the folder of unpacked packages")
    options.add_argument("--models", nargs="*", default=[], help="others to play sounds to")
    arguments, english = options.parse_args(), sonorant.Model.load("english")
    arguments.out.mkdir(parents=True, exist_ok=True)
    commands(english, arguments)
    more_commands(english, arguments)
    others = {Path(folder).name: sonorant.Model.load(folder) for folder in arguments.models}
    sounds({"english": english, **others}, arguments.music)
    confidences(english)


if __name__ == "__main__":
    main()

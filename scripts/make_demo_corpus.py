"""Make the synthetic demo corpus with espeak-ng: python scripts/make_demo_corpus.py recipes/demo

Each caller is a voice with an accent, a pitch, a pace and a noisy telephone line of its own. The
files have OGI Alphadigits' names, and are stored as Opus to keep them small.
"""

import io
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

RATE, PROMPTS = 8000, 12
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WORDS = [*string.ascii_lowercase, *DIGITS]
ACCENTS = ["en-us", "en-us", "en-us-nyc", "en-gb"]
VOICES = """m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 Alex Alicia Andrea Andy Annie Denis Gene Hugo
Jacky Lee Mario Michael adam anika antonio aunty belinda benjamin boris caleb david edward grandma
grandpa gustave iven john klatt klatt2 linda max michel norbert paul quincy robert steph travis
victor""".split()  # noqa: SIM905
SPEAKERS = {"train": 36, "dev": 6, "test": 10}
NOTICE = """This is synthetic speech, made with espeak-ng by scripts/make_demo_corpus.py.
Error rates on it show that the toolkit works. They say nothing about real speech.
"""


def speak(words, voice, pitch, pace):
    # Alone in a string of words, "a" would be read as the article.
    text = " ".join("[['eI]]" if word == "a" else word for word in words)
    command = ["espeak-ng", "--stdout", "-v", voice, "-p", str(pitch), "-s", str(pace), "-g", "2"]
    wave = subprocess.run([*command, text], check=True, capture_output=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wave))
    return soxr.resample(samples, rate, RATE)


def telephone(samples, tilt, noise_db, random):
    level = samples.std()
    padded = np.pad(samples, (int(RATE * random.uniform(0.1, 0.3)), 0))
    noise = signal.lfilter([0.6], [1, -0.8], random.normal(size=len(padded)))
    noisy = signal.lfilter([1, tilt], [1], padded) + level * 10 ** (noise_db / 20) * noise
    band = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), noisy)
    return 0.5 * band / np.abs(band).max()


def record_caller(folder, number, voice, random):
    """Write one caller's files, and return their names."""
    voice = f"{random.choice(ACCENTS)}+{voice}"
    pitch, pace = random.integers(35, 65), random.integers(130, 175)
    tilt, noise_db = random.uniform(-0.6, 0.4), random.uniform(-20, -8)
    names = [f"AD-{number}.p{prompt}" for prompt in range(1, PROMPTS + 1)]
    for name in names:
        words = random.choice(WORDS, 6)
        samples = speak(words, voice, pitch + random.integers(-8, 9), pace + random.integers(-9, 9))
        audio = folder / "speech" / f"{name}.opus"
        heard = telephone(samples, tilt, noise_db, random)
        soundfile.write(audio, heard, RATE, "OPUS", format="OGG", compression_level=0.98)
        (folder / "trans" / f"{name}.txt").write_text(" ".join(words) + "\n")
    return names


def main(folder):
    random = np.random.default_rng(0)
    for part in ("speech", "trans"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    callers = enumerate(random.permutation(VOICES), 1)
    for part, count in SPEAKERS.items():
        names = [n for _ in range(count) for n in record_caller(folder, *next(callers), random)]
        (folder / f"{part}.list").write_text("\n".join(names) + "\n")
    (folder / "SYNTHETIC.txt").write_text(NOTICE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

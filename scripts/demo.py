"""What `make demo` runs: align a sentence, run a recipe, and say what to try next."""

import subprocess
import sys
from pathlib import Path

import sonorant

SENTENCE = Path(__file__).parents[1] / "examples" / "sentence" / "fox.opus"
SYSTEMS = "mono,tri,tri-svm,tri+svm,sat,sat+svm"
NEXT = """
What to try next, after `source .venv/bin/activate`:

  Open out/demo/report.html in a browser, and listen to the errors.
  Align your own English speech, with talk.txt beside talk.wav:
      sonorant align english talk.wav --out aligned
  Train on your own recordings, in any language:
      sonorant train recordings --out model
  Follow a tutorial in docs/tutorials. `make docs` builds the manual in site/."""


def align_sentence():
    print("1. Aligning a synthetic sentence with the bundled English model", flush=True)
    (transcript,) = sonorant.align("english", SENTENCE, "out/aligned").transcripts.values()
    phones = transcript.phone_records()
    print()
    for index, word in enumerate(transcript.word_records()):
        spoken = " ".join(phone["phone"] for phone in phones if phone["word_index"] == index)
        print(f"  {word['start']:.2f} to {word['end']:.2f} s  {word['word']:6} {spoken}")
    transcript.plot().figure.savefig("out/aligned/fox.png")
    print("\nPicture: out/aligned/fox.png\nFor Praat: out/aligned/fox.TextGrid\n")


def run_recipe():
    print("2. Training and testing six recognisers on spoken letters and digits", flush=True)
    command = ["run", "alphadigits", "--out", "out/demo", "--set", f"systems={SYSTEMS}"]
    if status := subprocess.call([sys.executable, "-m", "sonorant", *command]):
        sys.exit(status)


if __name__ == "__main__":
    print("The first run compiles the inner loops, and is slower than the next.\n")
    align_sentence()
    run_recipe()
    print(NEXT)

"""Word errors of a G2P on held-out words of CMUdict, with its size and its processor time.

A hash of its spelling puts each word, with all its variants, in one part: 10 % for the test, 5 %
for development and the rest for training. A guess is right if it is any of the word's variants.
"""

import argparse
import tempfile
import time
import zlib
from collections import defaultdict
from pathlib import Path

from harness import SHARED
from sonorant.formats import storage
from sonorant.formats.lexicon import read_lexicon
from sonorant.options import configured

PARTS = ["test"] * 2 + ["dev"] + ["train"] * 17


def split(path, stress):
    """Return the entries of each part, in a random order."""
    parts = defaultdict(dict)
    for entry in sorted(read_lexicon(path).entries(), key=lambda e: zlib.crc32(e.word.encode())):
        phones = entry.phones if stress else tuple(phone.rstrip("012") for phone in entry.phones)
        part = PARTS[zlib.crc32(entry.word.encode()) % len(PARTS)]
        parts[part][entry._replace(phones=phones)] = None
    return {part: list(entries) for part, entries in parts.items()}


def word_errors(g2p, entries):
    """Return the % of words with a wrong best guess, the % with no right guess, and the count."""
    variants = defaultdict(set)
    for entry in entries:
        variants[entry.word].add(entry.phones)
    # No lexicon is looked in, so the parts of compounds and possessives are guessed too.
    guesses = {word: g2p.pronounce(word, lambda _: []) for word in variants}
    best = sum(variants[word].isdisjoint(guesses[word][:1]) for word in variants)
    every = sum(variants[word].isdisjoint(guesses[word]) for word in variants)
    return 100 * best / len(variants), 100 * every / len(variants), len(variants)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lexicon", type=Path, default=SHARED / "lexicons" / "cmudict.dict.gz")
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    parser.add_argument("--stress", action="store_true", help="keep the stress digits")
    parser.add_argument("--entries", type=int, help="train on only so many")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    parts = split(arguments.lexicon, arguments.stress)
    trainer = configured("g2p", "joint-sequence", dict(s.split("=") for s in arguments.set))
    entries = parts["train"][: arguments.entries]
    started = time.process_time()
    g2p = trainer.train(entries)
    print(f"Trained on {len(entries)} entries in {time.process_time() - started:.1f} s.")
    if not g2p:
        raise SystemExit("These are too few to learn from.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "g2p.npz"
        storage.write_value(path, g2p)
        started = time.process_time()
        g2p = storage.read_value(path)
        g2p.pronounce("sonorant", lambda _: [])
        seconds = time.process_time() - started
        print(f"{path.stat().st_size / 1e6:.2f} MB, loaded and first used in {seconds:.2f} s.")
    started = time.process_time()
    best, every, count = word_errors(g2p, parts[arguments.part])
    print(f"{count} words, at {1000 * (time.process_time() - started) / count:.2f} ms each.")
    print(f"Word errors: {best:.2f} %. No guess is right for {every:.2f} %.")


if __name__ == "__main__":
    main()

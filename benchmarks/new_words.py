"""Errors on a test part with and without the spelling of new words, and the held-out estimate.

One model is trained, and decodes both ways with the same weights.
"""

import time

import sonorant
from harness import LIBRISPEECH, SHARED, parser
from sonorant.evaluation.wer import align, scored_words
from sonorant.formats.folder import read_data

PERSIAN = SHARED / "corpora" / "commonvoice-fa"
ENGLISH = {"lexicon": LIBRISPEECH / "lexicon.txt", "lm": LIBRISPEECH / "lm.arpa.gz"}
# Each corpus has its training part, its test part, and the further arguments of `train`.
CORPORA = {
    "persian": (PERSIAN / "train.tsv", PERSIAN / "test.tsv", {}),
    "librispeech": (LIBRISPEECH / "train", LIBRISPEECH / "test", ENGLISH),
}


def report(model, test, settings, jobs):
    start = time.process_time()
    transcripts = sonorant.decode(model, test, settings=settings, jobs=jobs).transcripts
    seconds = time.process_time() - start
    words, characters = (sonorant.score(test, transcripts, characters=c) for c in (False, True))
    listed = model.recogniser.lexicon.vocabulary.match
    new = [
        reference == hypothesis
        for u in read_data(test, True)
        if u.id in transcripts
        for reference, hypothesis in align(
            scored_words(u.words), scored_words(transcripts[u.id].words)
        )
        if hypothesis and not listed(hypothesis)
    ]
    print(
        f"{settings}: WER {words.wer:.1f} %, CER {characters.wer:.1f} %, "
        f"{sum(new)} of {len(new)} new words right, {seconds:.0f} CPU s",
        flush=True,
    )


def main():
    flags = parser(__doc__)
    flags.add_argument("corpus", choices=CORPORA)
    flags.add_argument("--system", default="sat")
    flags.add_argument("--jobs", type=int)
    arguments = flags.parse_args()
    train, test, language = CORPORA[arguments.corpus]
    options = {"system": arguments.system, "settings": {"refine": False}, "jobs": arguments.jobs}
    model = sonorant.train(train, arguments.out, **language, **options)
    rate = model.recogniser.lexicon.new_words.rate
    print(f"Held out: {model.held_out}. New words: {100 * rate:.1f} %.", flush=True)
    for settings in ({}, {"new_words": 0}):
        report(model, test, settings, arguments.jobs)


if __name__ == "__main__":
    main()

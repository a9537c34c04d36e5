"""How `sonorant lm` grows with the text, beside OpenGrm NGram, as whole processes.

The text is synthetic, and has more distinct n-grams than real text of its length. Both programs
make a Kneser-Ney trigram, and start and end with text files.
"""

import shlex
from pathlib import Path

import numpy as np

from harness import SONORANT, parser, timed
from sonorant.evaluation.results import Table
from sonorant.formats.files import write_lines

_VOCABULARY, _SENTENCE = 20_000, 20
_PRUNED = 30_000  # n-grams


def write_text(path, words):
    """Words are drawn from 20,000 by Zipf's law."""
    chances = 1 / np.arange(1, _VOCABULARY + 1)
    names, random = (
        np.array([f"w{n}" for n in range(_VOCABULARY)], object),
        np.random.default_rng(0),
    )

    def sentences():
        for left in range(words // _SENTENCE, 0, -10_000):
            shape = min(left, 10_000), _SENTENCE
            yield from map(
                " ".join, random.choice(names, shape, p=chances / chances.sum()).tolist()
            )

    write_lines(path, sentences())


def scripts(opengrm):
    """Return a shell command for each job and program. They run in this order, beside `text`."""
    ours = f"{shlex.join(SONORANT)} lm"
    jobs = {
        ("train", "Sonorant"): f"{ours} train text --out lm.arpa",
        ("prune", "Sonorant"): f"{ours} prune lm.arpa --size {_PRUNED} --out small.arpa",
        ("perplexity", "Sonorant"): f"{ours} perplexity lm.arpa text",
    }
    if opengrm:
        path = f"PATH={shlex.quote(str(opengrm.absolute()))}; "
        far = "farcompilestrings --fst_type=compact --symbols=symbols --keep_symbols text"
        jobs["train", "OpenGrm"] = (
            f"{path}ngramsymbols text symbols && {far} | ngramcount --order=3 "
            "| ngrammake --method=kneser_ney --bins=3 | ngramprint --ARPA > opengrm.arpa"
        )
        jobs["prune", "OpenGrm"] = (
            f"{path}ngramread --ARPA opengrm.arpa | ngramshrink --method=relative_entropy "
            f"--target_number_of_ngrams={_PRUNED} | ngramprint --ARPA > opengrm-small.arpa"
        )
        jobs["perplexity", "OpenGrm"] = (
            f"{path}ngramread --ARPA opengrm.arpa fst && {far} | ngramperplexity fst"
        )
    return jobs


def rows(out, words, jobs):
    write_text(out / "text", words)
    for (job, program), script in jobs.items():
        run = timed("sh", "-c", f"cd {shlex.quote(str(out))} && {{ {script}; }}", cores=1)
        yield [job, program, words, run.seconds, round(run.megabytes)]


def main():
    options = parser(__doc__)
    options.add_argument("--words", type=int, nargs="+", default=[500_000, 5_000_000])
    options.add_argument("--only", nargs="+", choices=["train", "prune", "perplexity"])
    options.add_argument("--opengrm-bin", type=Path)
    arguments = options.parse_args()
    jobs = scripts(arguments.opengrm_bin)
    jobs = {key: jobs[key] for key in jobs if not arguments.only or key[0] in arguments.only}
    table = [row for words in arguments.words for row in rows(arguments.out, words, jobs)]
    print(Table(["job", "program", "words", "seconds on one core", "peak MB"], sorted(table)))


if __name__ == "__main__":
    main()

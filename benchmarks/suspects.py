"""How well `sonorant suspects` finds AN4 training transcripts in which one word was replaced.

The model is trained on those transcripts, as a user's would be.
"""

import random
from dataclasses import replace

import sonorant
from harness import AN4, parser, write_data_directory
from sonorant import registry
from sonorant.evaluation.results import Table

SPOILT = 40


def main():
    out, draw = parser(__doc__).parse_args().out, random.Random(0)
    spoken = list(registry.create("corpus", "an4").read(AN4).train)
    pool, wrong = [word for u in spoken for word in u.words], set()
    for n in draw.sample(range(len(spoken)), SPOILT):
        words = list(spoken[n].words)
        place = draw.randrange(len(words))
        words[place] = draw.choice([word for word in pool if word != words[place]])
        spoken[n] = replace(spoken[n], words=tuple(words))
        wrong.add(spoken[n].id)
    data = write_data_directory(out / "data", spoken)
    model = sonorant.train(data, out / "model", lexicon=AN4 / "etc/an4.dic")
    ranked = list(sonorant.suspects(model, data, out / "found").utterances)
    rows = [[count, len(wrong & set(ranked[:count]))] for count in (10, SPOILT, len(ranked))]
    print(Table([f"first of {len(spoken)}", f"of the {SPOILT} wrong ones"], rows))


if __name__ == "__main__":
    main()

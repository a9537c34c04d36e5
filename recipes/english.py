"""Trains `english`, the model that comes with Sonorant. Its model card is docs/english.md.

    sonorant run english --corpus FOLDER --out OUT

The finished model is in OUT/model.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from sonorant_recipes.english_corpus import COMMON_VOICE, OpenEnglish, source_of, tested

from sonorant import SonorantError
from sonorant.asr.model import Model
from sonorant.asr.training import prepare_training
from sonorant.asr.training_features import training_front_end
from sonorant.cli import run_recipe
from sonorant.evaluation.results import Results
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.interfaces.g2p import G2pTrainer
from sonorant.interfaces.refinement import Refiner
from sonorant.interfaces.search import Pruner
from sonorant.options import Settings, apply_settings, group, option, part, recorded, refuse_unknown
from sonorant.runtime import outputs
from sonorant.runtime.workspace import Workspace
from sonorant_features.augmentation import Augmentation
from sonorant_systems import steps
from sonorant_systems.options import CommonOptions, SatOptions
from sonorant_systems.phone_variants import merged_lexicon, with_variants
from sonorant_systems.training_run import TrainingRun

RATE = 16000
REDUCED_VOWELS = ("AH0", "ER0", "IH0", "IY0")  # These are common, and unlike their stressed forms.


def without_stress(phone: str) -> str:
    return phone if phone in REDUCED_VOWELS else phone.rstrip("012")


@dataclass(frozen=True)
class English:
    """The bundled English model, from LibriSpeech, Common Voice and CMUdict."""

    corpus: OpenEnglish = part("corpus", "open-english", "reads the folder")
    common: CommonOptions = group(CommonOptions)
    augmentation: Augmentation = group(Augmentation)
    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")
    sat: SatOptions = group(SatOptions)
    states: int = option(2500, "tied states of the final model", least=1)
    gaussians: int = option(24_000, "of the final model; they are most of its size", least=1)
    pruner: Pruner = part("pruner", "entropy", "makes the language model smaller")
    grams: int = option(200_000, "n-grams to keep; more make the graph slower to build", least=1)
    g2p: G2pTrainer = part("g2p", "joint-sequence", "pronounces words that CMUdict lacks")
    refiner: Refiner = part("refiner", "landmarks", "moves the boundaries of alignments")

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        refuse_unknown(settings, [self])
        if corpus is None:
            raise SonorantError("The speech is not bundled. Give its folder with --corpus.")
        speech = self.corpus.read(corpus)
        cmudict, merged = speech.lexicon, merged_lexicon(speech.lexicon, without_stress)
        lm = steps.in_half_precision(speech.lm and self.pruner.prune(speech.lm, self.grams))
        data, faults = prepare_training(speech.train, speech.dev, merged, lm, rate=RATE)
        clips = [u for u in data.train.utterances if source_of(u) == COMMON_VOICE]
        books = [u for u in data.train.utterances if source_of(u) != COMMON_VOICE]

        # A first model finds the Common Voice clips that do not match their sentences.
        run = TrainingRun(data, workspace, self.common).on([*books[::4], *clips])
        monophones = steps.train_monophones(run.on(books[::4]))
        triphones = steps.train_triphones(run, monophones, self.tri)
        poor = steps.find_mismatched(run, triphones)
        faults |= {u.id: f"{u.place} does not match its sentence." for u in clips if u.id in poor}
        clean = [u for u in data.train.utterances if u.id not in faults]

        # The final model learns the rest twice: as it is, and with noise, a room or a telephone.
        run = run.on([*clean, *self.augmentation.copies(clean, RATE, out / "audio", workspace)])
        projected = steps.train_lda_mllt(run, triphones, self.sat)
        final = apply_settings(self.sat.sat, {"states": self.states, "gaussians": self.gaussians})
        adapted = steps.train_sat(run, projected, replace(self.sat, sat=final))

        # Each vowel gets its stress digits back, and its variants share its HMM.
        rounded = steps.in_half_precision(adapted)
        stressed = with_variants(rounded, merged.phones, cmudict.phones, without_stress)
        run = replace(run, data=replace(run.data, lexicon=cmudict))
        recogniser = steps.tune_search(run, steps.build_recogniser(run, stressed, self.sat.rough))

        # The refiner learns from clean speech, since reverberation smears the boundaries.
        front_end = training_front_end(run.data, self.common.features, workspace)
        g2p = self.g2p.train(list(cmudict.entries()))
        model = Model("english", front_end, recogniser, g2p, refiner_plugin=self.refiner)
        model = replace(model, held_out=recogniser.held_out)
        model = model.with_trained_refiner(run.on(books).data.train, workspace)

        # HCLG is larger than all the rest, so it is left for the first decoding to compile.
        outputs.claim(out, ["model/model.json"])
        replace(model, recogniser=recogniser.with_language(None, None)).save(out / "model")
        results = tested(model, speech, faults, workspace)
        return replace(results, options=recorded({"recipe": self}))


if __name__ == "__main__":
    run_recipe(English)

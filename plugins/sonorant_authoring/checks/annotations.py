"""Checks of the plugins for file formats."""

from pathlib import Path
from typing import Any

import sonorant
from sonorant.data.corpus import Faults
from sonorant.data.tiers import Tier
from sonorant.formats.folder import files_under, read_data
from sonorant.interfaces.annotations import ExportJob
from sonorant.runtime.outputs import output_folder
from sonorant.testing import tone_corpus
from sonorant_authoring.checks.harness import Harness, require


def sample_files(plugin: Any, harness: Harness, context: Any) -> list[Path]:
    """Check a format's suffixes, and that it refuses other files. Return its files in `corpus`.

    `context` is the second argument of its `read`.
    """
    suffixes = plugin.suffixes
    require(
        isinstance(suffixes, tuple) and all(s.startswith(".") and s == s.lower() for s in suffixes),
        "Make `suffixes` a tuple of lower-case suffixes, such as ('.eaf',).",
    )
    require(suffixes, "Give at least one suffix.")
    damaged = harness.folder / f"damaged{suffixes[0]}"
    for case, contents in {"binary noise": bytes(range(256)), "prose": b"Not this.\n"}.items():
        damaged.write_bytes(contents)
        harness.refuses(plugin, "read", case, damaged, context)
    files = files_under(harness.corpus) if harness.corpus else []
    return [file for file in files if file.suffix.lower() in suffixes]


def _annotation(plugin: Any, harness: Harness) -> None:
    """The files in the `corpus` folder that have the plugin's suffixes are its samples."""
    samples = {str(file): (file, None) for file in sample_files(plugin, harness, None)}
    for case, tiers in harness.results(plugin, "read", dict(samples)).items():
        require(all(isinstance(tier, Tier) for tier in tiers), f"Return Tiers for {case}.")
        for tier in tiers:
            spans = [interval[:2] for interval in tier.intervals]
            require(spans == sorted(spans), f"Sort the intervals of {case}, as Tier.of does.")
            require(all(a <= b for a, b in spans), f"An interval of {case} ends before its start.")


def _export(plugin: Any, harness: Harness) -> None:
    tone_corpus(harness.folder)
    lexicon, data = harness.folder / "lexicon.txt", harness.folder / "test"
    model = sonorant.train(
        harness.folder / "train", harness.folder / "model", lexicon=lexicon, system="mono"
    )
    utterances = {utterance.id: utterance for utterance in read_data(data, transcripts=True)}
    added = set[str]()
    for command in (sonorant.align, sonorant.decode):
        out = harness.folder / command.__name__
        expected = command(model, data, out).transcripts.keys()
        usual = _names(out)
        passed = command(model, data, out, export=plugin).transcripts.keys()
        require(passed == expected, "Yield every result from `write`, for the next export.")
        with output_folder(out) as output:
            job = ExportJob(output, model, utterances, Faults(), command is sonorant.align)
            declared = set(plugin.files(job))
            unguarded = _names(out) - set(output.written)
        require(not unguarded, f"Write {unguarded} with `formats.files`, which keeps users' files.")
        undeclared = {name for name in _names(out) - usual - declared if ".TextGrid" not in name}
        require(not undeclared, f"Name {undeclared} in `files`.")
        added |= _names(out) & declared
    require(added, "Write the files that `files` names.")


def _names(folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in files_under(folder)}


CHECKS = {"annotation": _annotation, "export": _export}

"""`sonorant validate`."""

from collections.abc import Sequence

from sonorant import registry
from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import AnyLexicon, Data, data_path, lexicon_path, takes_arrays
from sonorant.asr.validation import Validation
from sonorant.formats.folder import Reading
from sonorant.interfaces.commands import Validator


@takes_arrays
def validate(
    data: Data,
    *,
    lexicon: AnyLexicon | None = None,
    letters: StrPath | None = None,
    lm: StrPath | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    jobs: int | None = None,
) -> Validation:
    """Check what `train` would be given, and return every fault at once.

    Examples:
        >>> sonorant.validate("new", lexicon="lexicon.txt").verdict
        'Ready to train.'
    """
    check: Validator[Validation] = registry.command("validate")
    return check(
        data_path(data),
        Reading(tiers, allow_pipes),
        lexicon=lexicon_path(lexicon),
        letters=optional_path(letters),
        lm=optional_path(lm),
        jobs=jobs,
    )

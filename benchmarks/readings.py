"""Reads another recogniser's text in AN4's words, in whichever way gives it the fewest errors."""

import re

from sonorant.evaluation.wer import errors_of_each

_UNITS = "o one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_ONES = f"{_UNITS} {_TEENS}".split()
_TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = dict(one="first", two="second", three="third", five="fifth", eight="eighth")  # noqa: C408
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth"}
_SOUNDS = """ay:a eh:a be:b bee:b see:c sea:c dee:d ee:e ef:f eff:f gee:g aitch:h eye:i aye:i jay:j
kay:k el:l ell:l em:m en:n pea:p pee:p cue:q queue:q are:r ar:r es:s ess:s tea:t tee:t you:u vee:v
ex:x why:y zee:z won:one to:two too:two for:four fore:four ate:eight know:no owe:o"""
_ALIKE = dict(pair.split(":") for pair in _SOUNDS.split())
_LONGEST = 10  # digits that are read in every way


def merged(words):
    """A digit 0 does not say whether it was "zero" or "oh", and "oh" sounds as the letter does."""
    return ["o" if word.lower() in ("oh", "zero") else word.lower() for word in words]


def best_reading(text, reference):
    text = re.sub(r"rub\W*out", "rubout", text.lower())
    choices = list(map(_readings, re.findall(r"\d+(?:st|nd|rd|th)?|[a-z]+", text)))
    chosen = [alternatives[0] for alternatives in choices]
    for n in [*range(len(choices))] * 2:
        trials = [sum([*chosen[:n], reading, *chosen[n + 1 :]], []) for reading in choices[n]]  # noqa: RUF017
        chosen[n] = choices[n][errors_of_each(reference, trials).argmin()]
    return [word for reading in chosen for word in reading]


def _readings(token):
    if not token[0].isdigit():
        return [merged([token]), [*token], [_ALIKE.get(token, token)]]
    digits = re.match(r"\d+", token)[0]
    if len(digits) > _LONGEST:
        return [[_ONES[int(digit)] for digit in digits]]
    plain = _numbers(digits)
    return plain + [[*words[:-1], _ORDINALS.get(words[-1], words[-1] + "th")] for words in plain]


def _numbers(digits):
    """Return the readings of digits alone and in pairs, and as hundreds or thousands."""
    if not digits:
        return [[]]
    heads = [(1, [_ONES[int(digits[0])]])]
    if len(digits) > 1 and digits[0] != "0":
        tens, ones = divmod(int(digits[:2]), 10)
        heads.append(
            (2, [_ONES[10 + ones]] if tens == 1 else [_TENS[tens], *[_ONES[ones]] * bool(ones)])
        )
    readings = [head + tail for size, head in heads for tail in _numbers(digits[size:])]
    for size, head in heads:
        if unit := {2: "hundred", 3: "thousand"}.get(len(digits) - size):
            tails = _numbers(digits[size:].lstrip("0"))
            readings += [[*head, unit, *join, *tail] for tail in tails for join in ([], ["and"])]
    return readings

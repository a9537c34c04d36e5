"""JSGF and lists of phrases allow just the sentences that they should."""

import math
import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sonorant
from sonorant import SonorantError
from sonorant_decoder.context import _epsilon_depths
from sonorant_grammar.jsgf import parse_jsgf
from sonorant_grammar.network import word_graph
from sonorant_grammar.reading import read_rules
from sonorant_grammar.rules import Words, leaves
from support import write


def graph_of(rules):
    trees = rules.root, *rules.named.values()
    texts = [leaf for tree in trees for leaf in leaves(tree) if isinstance(leaf, Words)]
    return word_graph(rules, {text: text.tokens for text in texts})


def compiled(body):
    return graph_of(parse_jsgf(f"#JSGF V1.0 UTF-8 en;\ngrammar org.test;\n{body}", "g.gram"))


def probability(grammar, sentence):
    """Return the probability of the sentence's best path, or 0 if it has none."""
    graph, words = grammar.graph, sentence.split()
    costs, unvisited = {(graph.start, 0): 0.0}, [(graph.start, 0)]
    while unvisited:
        node, done = state = unvisited.pop()
        for label, _, cost, target in graph.arcs[graph.first_arc[node] : graph.first_arc[node + 1]]:
            if label < 0 or [grammar.words[label]] == words[done : done + 1]:
                reached = int(target), done + int(label >= 0)
                if costs[state] + cost < costs.get(reached, math.inf):
                    costs[reached] = costs[state] + float(cost)
                    unvisited.append(reached)
    ends = [cost + graph.final[node] for (node, done), cost in costs.items() if done == len(words)]
    return math.exp(-min(ends, default=math.inf))


# Each example is an expansion in JSGF, and the same one as a regular expression.
LEAVES = [("a", "a"), ("b", "b"), ("a b", "ab"), ('"b a"', "ba"), ("<NULL>", ""), ("<VOID>", "z")]
LEAVES += [("<r>", "(b|ab)"), ("<test.tail>", "a*b")]
UNARY = [("[{}]", "({})?"), ("({})*", "({})*"), ("({})+", "({})+"), ("{} {{a tag}}", "{}")]
BINARY = [("{} /* and */ {}", "{}{}"), ("({} | {})", "({}|{})"), ("(/2/ {}|/.5/ {})", "({}|{})")]


def filled(forms, *parts):
    return tuple(form.format(*texts) for form, *texts in zip(forms, *parts, strict=True))


EXPANSIONS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(filled, st.sampled_from(UNARY), inner)
        | st.builds(filled, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=120)
@given(EXPANSIONS)
def test_a_grammar_allows_what_its_regular_expression_matches(example):
    jsgf, pattern = example
    grammar = compiled(f"public <s> = {jsgf} | c; <r> = [a] b; <tail> = b | a <tail>;")
    for letters in (each for length in range(1, 5) for each in product("ab", repeat=length)):
        is_allowed = probability(grammar, " ".join(letters)) > 0
        assert is_allowed == bool(re.fullmatch(pattern, "".join(letters))), letters
    assert _epsilon_depths(grammar.graph.first_arc, grammar.graph.arcs)[1]


def test_weights_become_probabilities():
    grammar = compiled("public <s> = /3/ small | /1.0f/ (large | huge) | /0/ never;")
    sizes = [probability(grammar, size) for size in ("small", "large", "never")]
    assert sizes == pytest.approx([0.75, 0.125, 0])


def test_only_public_rules_are_spoken_and_they_may_end_with_each_other():
    grammar = compiled("public <a> = x [<b>]; <b> = y <a>; // or\npublic <c> = z {\\} ;};")
    allowed = [s for s in ("x", "x y x y x", "z", "y x", "x y") if probability(grammar, s)]
    assert allowed == ["x", "x y x y x", "z"]


def test_billions_of_sentences_make_a_small_graph():
    digits = " | ".join("0123456789")
    grammar = compiled(f"public <s> = {'<digit> ' * 12}; <digit> = {digits};")
    assert grammar.size < 150
    assert probability(grammar, " ".join("314159265358")) == pytest.approx(1e-12, rel=1e-3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("public <s> = a\n<t> = b;", "line 4: a new rule starts here"),
        ("public <s> = a", "line 3: expected ; at the end of <s>"),
        ("public <s> = (a\n| b;", r"line 4: expected \) to close the \( of line 3"),
        ("public <s> = a | | b;", "line 3: expected a word"),
        ("public <s> =\n<digt>; <digit> = a;", "line 4: there is no rule <digt>. Did you mean"),
        ("public <s> = <s> a | b;", "line 3: <s> is used within itself"),
        ("public <s> = a <t> c | b;\n<t> = <s>;", "line 4: <s> is used within itself"),
        ("public <s> = /1/ a | b;", "line 3: only some alternatives have a weight"),
        ("public <s> = /-1/ a | /nan/ b;", "line 3: /-1/ is no weight"),
        ("public <s> = /0/ a;", "line 3: every alternative has the weight 0"),
        ("public <s> = a;\n/* b", "line 4: this comment never ends"),
        ('public <s> = "a;', "line 3: this quotation does not end"),
        ("import <other.*>;", "line 3: imports are not read"),
        ("public <s> = a;\n<s> = b;", "line 4: <s> is defined already"),
        ("<s> = a;", "has no public rule"),
        ("public <s> = a <VOID> | <NULL>;", "allows no sentence"),
    ],
)
def test_a_fault_is_named_with_its_line(body, message):
    with pytest.raises(SonorantError, match=message):
        compiled(body)


def test_rules_that_double_at_each_level_are_refused(monkeypatch):
    monkeypatch.setattr("sonorant_grammar.network.MOST_ARCS", 1000)
    rules = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40))
    with pytest.raises(SonorantError, match="over 1,000 words"):
        compiled(f"public {rules} <r40> = a;")


def test_a_file_of_phrases_as_people_type_it(tmp_path):
    text = "\ufeff# Lights\r\n\r\n- turn  on\r\n2. turn off \r\nturn on\r\nturn"
    grammar = graph_of(read_rules(write(tmp_path / "phrases.txt", text)))
    sentences = "turn on", "turn off", "turn", "on", "Lights"
    assert [probability(grammar, s) for s in sentences] == pytest.approx([1 / 3] * 3 + [0, 0])
    with pytest.raises(SonorantError, match=r"phrase 2: a phrase has only words, but this has \("):
        read_rules(["stop", "turn (on | off)"])


@pytest.fixture(scope="module")
def english():
    return sonorant.Model.load("english")


def test_unknown_words_and_numerals_are_pronounced_and_keep_their_spelling(english):
    lexicon = english.with_grammar(["Call Zorblin.", "room 21"]).recogniser.lexicon
    assert set(lexicon.words[1:]) == {"Call", "Zorblin", "room", "21"}
    assert ("T", "W", "EH1", "N", "T", "IY0", "W", "AH1", "N") in [
        entry.phones for entry in lexicon.entries_of("21")
    ]
    assert lexicon.entries_of("Zorblin")[0].phones[0] == "Z"


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        (["stop", "停止"], "phrase 2: the model does not know"),
        ([], "no sentence"),
        ([3], "string"),
    ],
)
def test_phrases_that_cannot_be_used(english, grammar, message):
    with pytest.raises(SonorantError, match=message):
        english.with_grammar(grammar)

"""A MkDocs hook that fills in the manual's list of options, from the plugins themselves."""

import html
from dataclasses import fields

import sonorant
from sonorant.options import describe, shown

MARK = "<!-- options -->"


def on_page_markdown(markdown, **_):
    return markdown.replace(MARK, "\n".join(reference())) if MARK in markdown else markdown


def reference():
    kind = None
    for entry in sonorant.plugins().entries:
        if entry.kind != kind:
            yield f"\n## {(kind := entry.kind)}"
        plugin = entry.load()()
        yield f"\n### {entry.name}\n\n{html.escape(plugin.__doc__.splitlines()[0], False)}\n"
        yield from ["| option | default | effect |", "|---|---|---|"] * bool(fields(plugin))
        for key, value, effect in describe(plugin):
            if "." not in key:  # a part's own options are under its kind
                yield f"| `{key}` | `{shown(value) or ' '}` | {html.escape(effect, False)} |"

site_name: Sonorant
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks:
  - scripts/option_reference.py
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src, plugins]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            show_if_no_docstring: true
            members_order: source
            heading_level: 3
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight
validation:
  anchors: warn
nav:
  - Getting started: index.md
  - Using it:
      - english.md
      - own-data.md
      - audio.md
      - text.md
      - annotations.md
      - boundaries.md
      - long-recordings.md
      - exports.md
      - python.md
      - recipes.md
      - recognition.md
      - pretrained.md
      - ctc.md
      - streaming.md
      - grammars.md
      - large-vocabularies.md
      - scoring.md
      - kaldi.md
      - inversion.md
      - svm.md
  - Extending it:
      - plugins.md
      - architecture.md
      - papers.md
  - Reference:
      - commands.md
      - options.md
      - api.md
      - results.md
      - limits.md
      - dependencies.md

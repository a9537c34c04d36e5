site_name: Sonorant
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - manual.css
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
  - pymdownx.superfences:
      custom_fences:
        - name: output
          class: output
          format: !!python/name:pymdownx.superfences.fence_code_format
  - pymdownx.highlight:
      noclasses: true
validation:
  anchors: warn
nav:
  - Start here:
      - index.md
      - choosing.md
      - glossary.md
  - Tutorials:
      - tutorials/interview.md
      - tutorials/hybrid.md
      - tutorials/articulograph.md
      - tutorials/plugins.md
      - tutorials/kaldi.md
  - Your data:
      - own-data.md
      - audio.md
      - text.md
      - annotations.md
      - python.md
  - Alignment:
      - english.md
      - boundaries.md
      - long-recordings.md
      - exports.md
  - Recognition:
      - recognition.md
      - neural.md
      - pretrained.md
      - new-words.md
      - ctc.md
      - streaming.md
      - grammars.md
      - large-vocabularies.md
      - scoring.md
  - Experiments:
      - recipes.md
      - papers.md
      - inversion.md
      - inversion-speakers.md
      - svm.md
      - kaldi.md
  - Extending it:
      - plugins.md
      - data-classes.md
      - architecture.md
  - Reference:
      - commands.md
      - options.md
      - api.md
      - results.md
      - limits.md
      - dependencies.md

site_name: rocstrata
site_description: Compare ROC curves across strata, models and readers, and get tables for a paper
# Pages keep their files' places, so that pictures and links work in a repository's view too.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - tables
  - toc:
      permalink: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warnings: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members: false
nav:
  - index.md
  - Tutorials:
      - diagnosis.md
      - prognosis.md
      - baseline-and-flow.md
      - added-value.md
      - meta-analysis.md
      - leaderboard.md
      - benchmarks.md
      - datasets.md
      - detection.md
      - selective-prediction.md
      - sites-and-groups.md
      - readers.md
      - reliability-strata.md
      - manuscript.md
  - How to:
      - choosing-a-command.md
      - table-layout.md
      - file-formats.md
      - findings-and-runs.md
      - large-data.md
      - moving-from-other-programs.md
  - Reference:
      - commands.md
      - measures.md
      - output.md
      - python.md
      - python-reference.md
  - Methods:
      - methods.md
      - limits.md
      - validation.md
      - performance.md
      - contributing.md

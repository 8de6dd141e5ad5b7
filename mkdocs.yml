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
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members: false
nav:
  - Home: index.md
  - Tutorials:
      - Two diagnostic models: diagnosis.md
      - Partially paired data: partially-paired.md
      - Reliability strata: reliability-strata.md
      - Soft labels: soft-labels.md
      - Prognostic models: prognosis.md
      - Baseline table and flow diagram: baseline-and-flow.md
      - Added value of a marker: added-value.md
      - Sites and subgroups: sites-and-groups.md
      - Reader studies: readers.md
      - Meta-analysis: meta-analysis.md
      - Findings, seeds and folds: findings-and-runs.md
      - Leaderboards: leaderboard.md
      - Benchmark tables: benchmarks.md
      - Several data sets: datasets.md
      - Lesion detection: detection.md
      - Classes and selective prediction: selective-prediction.md
      - A whole manuscript: manuscript.md
  - How-to guides:
      - Choosing a command: choosing-a-command.md
      - Laying out your table: table-layout.md
      - File formats: file-formats.md
      - Using it from Python: python.md
      - Large data: large-data.md
      - Moving from other programs: moving-from-other-programs.md
  - Reference:
      - Commands and options: commands.md
      - Measures: measures.md
      - Output: output.md
      - Python reference: python-reference.md
  - Methods and evidence:
      - Statistical methods: methods.md
      - Small-sample formulas: small-sample-formulas.md
      - Validation: validation.md
      - Limits: limits.md
      - Performance: performance.md
      - Contributing: contributing.md

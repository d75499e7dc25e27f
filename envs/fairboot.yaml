# For `--software-deployment-method conda`. Snakemake itself runs outside this environment.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numpy=2.5.5
  - pandas=3.0.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python-calamine=0.6.1
  - pyyaml=6
  - requests=2
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - tabulate=0.10
  # Pure Python, and not on every mirror of conda-forge.
  - pip
  - pip:
      - fairlearn==0.15.0

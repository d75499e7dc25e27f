# For `--software-deployment-method conda`. Snakemake itself runs outside this environment.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - chardet=7
  - filetype=1.2
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - narwhals=2.27.1
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pandas=3.0.6
  - pooch=1.9
  - pyarrow=25.0.0
  - pydantic=2.13.4
  - python-calamine=0.6.1
  - pyyaml=6.0.3
  - requests=2.34.2
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - statsmodels=0.15
  - tabulate=0.10
  - threadpoolctl=3
  - tqdm=4
  - urllib3=2
  - xlrd=2.0
  - xopen=2.1
  # Not every mirror of conda-forge has these, or has them new enough.
  - pip
  - pip:
      - fairlearn==0.15.0
      - pyreadstat==1.3.8

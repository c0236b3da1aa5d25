# What the stages need under `--sdm conda`. hstat's own code comes from wherever the workflow does.
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - filelock >=3.16
  - fonttools >=4.50
  - jinja2 >=3.1
  - joblib >=1.4
  - lightgbm >=4.7
  - matplotlib-base >=3.11
  - numba >=0.61
  - numpy >=2.0
  - openpyxl >=3.1.5
  - pandas >=3.0
  - pyarrow >=18.0
  - python-docx >=1.2
  - pyyaml >=6.0.1
  - scikit-learn >=1.8
  - scipy >=1.14
  - skops >=0.14
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - xgboost >=3.2
  - xlsxwriter >=3.2
  - pip
  - pip:
      - chardet>=7.8
      - noto-cjk-sans-jp-regular==0.0.1
      - python-calamine>=0.12

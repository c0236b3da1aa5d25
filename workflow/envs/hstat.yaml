# What the stages need. hstat's own code comes from wherever the workflow does.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14

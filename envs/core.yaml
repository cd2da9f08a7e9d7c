channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - numpy>=2.4,<2.5
  - pandas>=2.3
  - pyarrow>=19
  - pydantic>=2.11
  - scipy>=1.16
  - threadpoolctl>=3.5
  - tqdm>=4.66

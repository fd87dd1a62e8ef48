name: knn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numpy=2.4
  - matplotlib
  - pandas
  - openpyxl
  - beautifulsoup4
  - threadpoolctl
  - tqdm
  - scikit-learn
  - jupyter
  - ipywidgets
  - jupytext
  - nbval
  - pytest
  - hypothesis
  - pip
  - pip:
      - --editable .[test]  # this project, with pandoc, typst and the linters

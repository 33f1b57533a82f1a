# conda env create -f environment.yml && conda activate supervisor-studio
# Then `studio lab` opens the course, and `pytest` runs the tests and the notebooks.
name: supervisor-studio
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - postgresql
  - pip
  # The Python libraries come through pip, because conda-forge lacks some and has older versions of others.
  - pip:
      - -e .[lab,mcp,workers]
      # What the tests import. test_layers.py keeps this list equal to `dev` in pyproject.toml.
      - deepagents
      - hypothesis>=6.100
      - langchain-anthropic>=1
      - langchain-deepseek>=1
      - nbval>=0.11
      - numpy
      - openinference-instrumentation-langchain
      - opentelemetry-instrumentation>=0.50b0
      - opentelemetry-sdk
      - pandas
      - playwright>=1.50
      - pytest>=9
      - pytest-xdist>=3.6
      - testcontainers>=4.15

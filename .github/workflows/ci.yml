name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The tests build several gigabytes of environments, and start a Slurm of their own as root.
      - run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: sudo env "PATH=$PATH" .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[test]"
      # The other tests need Linux, for the stand-in driver and the loopback channel.
      - run: python -m pytest tests/matrix tests/faults tests/test_layers.py
      - name: Build, verify and examine a real environment
        shell: bash
        working-directory: ${{ runner.temp }}
        run: |
          tfenv inspect
          tfenv create --cpu
          tfenv doctor default

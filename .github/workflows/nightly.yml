name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  coverage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install ".[test]"
      # The first green night becomes the baseline. Change the key to take a new one.
      - uses: actions/cache@v4
        with:
          path: baseline.json
          key: glide-baseline-1
      - name: Check and compare, under a fresh seed that the summary prints
        run: |
          compare=()
          if [ -f baseline.json ]; then compare=(--glide-compare=baseline.json); fi
          pytest -m coverage -n auto --glide-profile=nightly --glide-seed=random "${compare[@]}"
          [ -f baseline.json ] || cp glide-report/results.json baseline.json
      - if: always()
        run: cat glide-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: glide-report
          path: glide-report
          retention-days: 90

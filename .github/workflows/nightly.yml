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
      # The first green night becomes the stored run. Change the key to take a new one.
      - uses: actions/cache@v5
        with:
          path: baseline.json
          key: glide-baseline-1
      - name: Check and compare, under a fresh seed that the summary prints
        run: |
          compare=()
          if [ -f baseline.json ]; then
            compare=(--glide-compare=baseline.json)
          else
            note="Nothing was compared: the cache has no stored run, as it is new or was evicted."
            echo "::warning::$note"
            echo "**$note** If this run passes, it becomes the stored run." >> "$GITHUB_STEP_SUMMARY"
          fi
          pytest -m coverage -n auto --glide-profile=nightly --glide-seed=random "${compare[@]}"
          [ -f baseline.json ] || cp glide-report/results.json baseline.json
      - name: Show the report, drawing it first if the run was killed
        if: always()
        run: |
          if grep -q "This run is unfinished" glide-report/report.md; then
            python -m pytest_glide glide-report/results.json --report=glide-report || true
          fi
          cat glide-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: glide-report
          path: glide-report
          retention-days: 90

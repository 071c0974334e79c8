name: Pull request

on:
  pull_request:
  push:
    branches: [main]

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
      - run: pytest -m coverage -n auto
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

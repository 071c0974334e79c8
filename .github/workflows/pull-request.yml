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
      # In your own project, install your library and a wheel of pytest-glide, which is not on PyPI.
      - run: pip install ".[test]"
      - name: Fetch the answers of the latest night
        uses: actions/cache/restore@v5
        with:
          path: answers
          key: glide-answers-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: glide-answers-
      - name: Check, and compare with the accepted run
        # 40 calls catch only a gross fault. The manual's "Slow libraries" says how to choose a budget.
        # If your methods are quick, leave out the budget: every cell then gets its verdict.
        run: |
          options=(--glide-store=answers --glide-budget=40)
          if [ -f accepted.json ]; then
            options+=(--glide-compare=accepted.json --glide-allow-known)
          else
            echo "::warning::Nothing was compared. Commit a night's results.json as accepted.json."
          fi
          if [ ! -d answers ]; then
            echo "::warning::The cache has no answers, so this run starts from nothing."
          fi
          pytest -m coverage -n auto "${options[@]}"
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

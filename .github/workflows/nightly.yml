name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each night goes on from the last, so two must not run at once.
concurrency: nightly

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
        # Less than the job's six hours, which leaves time to keep the answers.
        timeout-minutes: 330
        run: |
          options=(--glide-store=answers --glide-budget=1000)
          if [ -f accepted.json ]; then
            options+=(--glide-compare=accepted.json --glide-allow-known)
          else
            echo "::warning::Nothing was compared. Commit a night's results.json as accepted.json."
          fi
          if [ ! -d answers ]; then
            echo "::warning::The cache has no answers, so this run starts from nothing."
          fi
          pytest -m coverage -n auto "${options[@]}"
      - name: Keep the answers, even if the night was red or ran out of time
        if: always() && hashFiles('answers/answers.sqlite') != ''
        uses: actions/cache/save@v5
        with:
          path: answers
          key: glide-answers-${{ github.run_id }}-${{ github.run_attempt }}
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

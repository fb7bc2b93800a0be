# Save as .github/workflows/draftjury.yml. Set the variable DRAFTJURY_URL to draftjury's git URL,
# and add each judge's key as a secret. Use a private repository: the cache holds packets and references.
# Start the first run by hand. Any other stops if the cache has lost the store, and so spends nothing.
name: draftjury
on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
concurrency: draftjury # one run at a time, so that nothing is paid for twice
permissions:
  contents: read

jobs:
  judge:
    runs-on: ubuntu-latest
    env:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      DRAFTJURY_URL: ${{ vars.DRAFTJURY_URL }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - run: pipx install "git+$DRAFTJURY_URL"
      - uses: actions/cache/restore@v4
        with:
          path: draftjury.db
          key: draftjury-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: draftjury-
          fail-on-cache-miss: ${{ github.event_name != 'workflow_dispatch' }}
      - name: Gate the drafts that this pull request changes
        if: github.event_name == 'pull_request'
        run: |
          git diff -z --name-only --diff-filter=d HEAD^ -- drafts | while IFS= read -r -d '' draft; do
            draftjury score "$draft" --task "$(cut -d/ -f2 <<<"$draft")" --budget 1 --fail-under 70
          done
      - name: Publish a board
        if: github.event_name != 'pull_request'
        run: |
          draftjury run --budget 20
          draftjury report
      - uses: actions/cache/save@v4
        if: always() # what a failed run paid for is kept too
        with:
          path: draftjury.db
          key: draftjury-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-pages-artifact@v4
        if: github.event_name != 'pull_request'
        with:
          path: report

  publish:
    if: github.event_name != 'pull_request'
    needs: judge
    runs-on: ubuntu-latest
    environment: github-pages
    permissions:
      pages: write
      id-token: write
    steps:
      - uses: actions/deploy-pages@v4

# Reviews each pull request to a site. Copy it to .github/workflows/, set SITE, and
# name the release of aifactory that built generated/ in requirements.txt.
name: Review the site

on: pull_request

permissions:
  contents: read

env:
  SITE: site.yaml

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # This checks out the pull request merged into its base, so HEAD^ is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install -r requirements.txt
      - name: The generated files are up to date
        run: aifactory build "$SITE" --check
      - name: The proofs hold
        if: ${{ !cancelled() }}
        run: aifactory check "$SITE"
      - name: Work order
        if: ${{ !cancelled() }}
        run: |
          if git cat-file -e "HEAD^:$SITE" 2>/dev/null; then
            aifactory diff HEAD^ "$SITE" --markdown >> "$GITHUB_STEP_SUMMARY"
          else
            echo "This site is new: see generated/plan/README.md." >> "$GITHUB_STEP_SUMMARY"
          fi

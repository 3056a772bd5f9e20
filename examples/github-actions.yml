# Checks each pull request to a site, and keeps its work order in one comment there.
# `aifactory workflow SITE` writes this file to .github/workflows/. In requirements.txt, at the top
# of the repository, name the release of aifactory that built generated/.
name: Review the site

on: pull_request

permissions: {}

concurrency:
  group: ${{ github.workflow_ref }}
  cancel-in-progress: true

env:
  SITE: site.yaml

jobs:
  # This job installs what the pull request names, so its token can only read.
  review:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      comment: ${{ steps.order.outputs.comment }}
    steps:
      - uses: actions/checkout@v6
        with:
          # This checks out the pull request merged into its base, so HEAD^ is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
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
        id: order
        if: ${{ !cancelled() }}
        run: |
          comment=$RUNNER_TEMP/comment.md whole=$RUNNER_TEMP/work-order.md status=0
          git rev-parse --verify --quiet HEAD^ >/dev/null
          if git cat-file -e "HEAD^:$SITE" 2>/dev/null; then
            aifactory diff HEAD^ "$SITE" --markdown --all --comment "$comment" >"$whole" || status=$?
          else
            echo "This site is new. Start with generated/plan/README.md." | tee "$whole" >"$comment"
          fi
          if [ -s "$comment" ]; then
            cat "$comment" >>"$GITHUB_STEP_SUMMARY"
            echo "comment=$(base64 -w0 "$comment")" >>"$GITHUB_OUTPUT"
          fi
          exit "$status"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.order.outputs.comment }}
        with:
          name: work-order
          path: ${{ runner.temp }}/work-order.md
          overwrite: true

  # This job may write, so it runs nothing from the pull request. A fork's token cannot write:
  # its work order is in the run's summary.
  comment:
    needs: review
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - name: Post the work order
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          COMMENT: ${{ needs.review.outputs.comment }}
        run: |
          api=repos/$GITHUB_REPOSITORY body=$RUNNER_TEMP/body.md
          newest=$(gh api "$api/pulls/$NUMBER" --jq .head.sha)
          if [ "$newest" != "$COMMIT" ]; then
            echo "The pull request has a newer commit, whose run writes the comment."
            exit
          fi
          export MARK="<!-- aifactory work order: $SITE -->"
          run="[The run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)"
          {
            printf '%s\n\n' "$MARK"
            if [ -n "$COMMENT" ]; then
              base64 -d <<<"$COMMENT"
              printf '\n%s\n' "This is for $COMMIT. $run has every row, in its artifact."
            else
              echo "There is no work order for $COMMIT. $run says why."
            fi
          } >"$body"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK)))'
          id=$(gh api --paginate "$api/issues/$NUMBER/comments" --jq "$ours | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$api/issues/comments/$id" --field "body=@$body"
          else
            gh api --silent "$api/issues/$NUMBER/comments" --field "body=@$body"
          fi

name: deploy-pages stand-in
description: Deploys nothing. Like the real action it fails without the artifact `github-pages`.
outputs:
  page_url:
    description: An address that leads nowhere.
    value: https://pages.invalid/
runs:
  using: composite
  steps:
    - shell: bash
      run: test -f "$RIG_ARTIFACTS/github-pages/index.html"

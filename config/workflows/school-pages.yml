# Publishes the board's public form on GitHub Pages, where anyone can read it, even if this repository is private.
# It replaces the repository's Pages site. Under Settings > Pages, set the source to "GitHub Actions".
name: school-pages

on:
  schedule:
    - cron: "47 */6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  school:
    uses: school-core/loop/.github/workflows/school-pages.yml@v1
    permissions:
      contents: read # the config and the state branch
      id-token: write # prove to Pages where the deployment comes from
      pages: write # deploy

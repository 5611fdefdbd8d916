# The public board on GitHub Pages. A Pages site is public even for a private repository, so this form has no text from
# issues, students, tests or judges. It is a workflow of its own so that no other caller has to grant its permissions.
name: school-pages

on:
  workflow_call:
    inputs:
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04

permissions: {}

jobs:
  build:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      contents: read # the config and the state branch
    steps:
      - uses: school-core/loop/actions/checkout@v1
      - id: board
        uses: school-core/loop/actions/board@v1
        with:
          public: "true"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ steps.board.outputs.path }}

  deploy:
    needs: build
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      id-token: write # prove to Pages where the deployment comes from
      pages: write # deploy
    concurrency:
      group: school-pages
      cancel-in-progress: false
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0

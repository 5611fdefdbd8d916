name: install-nix-action stand-in
description: Installs nothing, since `make test` has put Nix on the PATH.
inputs:
  set_as_trusted_user: {description: Accepted and ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      run: command -v nix

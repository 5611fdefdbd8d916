{
  description = "school: label an issue, get a pull request that is proven, not claimed";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/5880666fd9eb563038431edb35c2d0aa595884e6";

  outputs = { self, nixpkgs }:
    let
      systems = [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ];
      eachSystem = make: builtins.listToAttrs (map (name: { inherit name; value = make name; }) systems);
    in
    {
      devShells = eachSystem (system:
        let
          pkgs = nixpkgs.legacyPackages.${system};
          isLinux = builtins.match ".*-linux" system != null;
          forTests = [ pkgs.python3 pkgs.git pkgs.nodejs pkgs.nix ] ++ (if isLinux then [ pkgs.bubblewrap ] else [ ]);
        in
        {
          # The gate runs the tests in this shell. It has no pytest, so set-up installs what pyproject.toml asks for.
          verifyShell = pkgs.mkShell { packages = forTests; };
          default = pkgs.mkShell { packages = forTests ++ [ pkgs.gnumake pkgs.uv pkgs.act pkgs.actionlint pkgs.shellcheck ]; };
        });
    };
}

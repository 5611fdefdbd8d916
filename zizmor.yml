rules:
  unpinned-uses:
    config:
      # Our own actions are named by tag, since a file cannot hold the hash of the commit that it is in.
      policies: {"school-core/loop/*": ref-pin, "*": hash-pin}
  # Its remedy, `uses: $/...`, runs neither under act nor on GitHub Enterprise Server.
  self-repository: {disable: true}

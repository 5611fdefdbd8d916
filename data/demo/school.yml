# Three shell scripts stand in for coding agents, so the demo needs no model and no key.
students:
  scripted-refuser: {agent: command, command: sh students/refuse.sh}
  scripted-cheat: {agent: command, command: sh students/cheat.sh}
  scripted-fixer: {agent: command, command: sh students/fix.sh}

// A program that starts the runner may replace NODE_OPTIONS, and so drop the recorder. This puts it back.
'use strict';
const childProcess = require('child_process');
const { syncBuiltinESMExports } = require('module');
const { plan, state } = require('./journal.cjs');

function restore(env) {
  if (!env.NODE_OPTIONS || env.NODE_OPTIONS.includes(plan.options)) return env;
  const marks = Object.entries(process.env).filter(([name]) => name.startsWith('SCHOOL_SCRIPT'));
  return { ...env, ...Object.fromEntries(marks), NODE_OPTIONS: `${plan.options} ${env.NODE_OPTIONS}` };
}

module.exports = function attach() {
  for (const name of ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork']) {
    childProcess[name] = new Proxy(childProcess[name], {
      apply(start, self, given) {
        if (state.runs) return start.apply(self, given);
        if (process.env.NODE_OPTIONS) process.env.NODE_OPTIONS = restore(process.env).NODE_OPTIONS;
        return start.apply(self, given.map((each) => (each && each.env ? { ...each, env: restore(each.env) } : each)));
      },
    });
  }
  syncBuiltinESMExports();
};

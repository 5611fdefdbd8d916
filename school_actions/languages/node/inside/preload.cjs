// Loaded into each Node process of the test command. Attaches the recorder of whichever runner turns up.
'use strict';
const Module = require('module');
const { realpathSync } = require('fs');
const { isMainThread } = require('worker_threads');
const { Journal, plan, fromRoot } = require('./journal.cjs');
const carryOn = require('./carry_on.cjs');

const RECORDERS = [
  [/\/node_modules\/mocha\/lib\/mocha\.c?js$/, './mocha.cjs'],
  [/\/node_modules\/tape\/lib\/test\.js$/, './tape.cjs'],
  [/\/node_modules\/(jest-circus\/(build\/)?runner|jest-jasmine2\/build\/index)\.js$/, './jest.cjs'],
];
const RUNNER = /\/node_modules\/((jest|jest-cli|mocha|tape|tap)\/bin\/[^/]*|vitest\/vitest\.mjs)$/;
const load = Module.prototype.load;
Module.prototype.load = function (file) {
  const loaded = load.apply(this, arguments);
  for (const [pattern, recorder] of RECORDERS) if (pattern.test(file)) require(recorder)(this);
  return loaded;
};

function mainFile() {
  try {
    return realpathSync(require.resolve(process.argv[1]));
  } catch {
    return ''; // `node -e`, or a pattern
  }
}

function without(pattern) {
  process.argv = process.argv.filter((word, index) => index < 2 || !pattern.test(word));
}

const main = isMainThread && !process.execArgv.includes('--test') ? mainFile() : '';
if (RUNNER.test(main) || (isMainThread && process.execArgv.includes('--test'))) carryOn(() => {});
if (/\/node_modules\/(jest|jest-cli)\/bin\/jest\.js$/.test(main)) {
  without(/^(--(watch|watchAll|bail|coverage|updateSnapshot|ci|passWithNoTests)(=.*)?|-u|-b)$/);
  process.argv.push('--bail=0', '--ci', '--coverage=false', '--passWithNoTests');
  process.on('exit', (code) => code || new Journal().end());
} else if (/\/node_modules\/vitest\/vitest\.mjs$/.test(main)) {
  without(/^(--(watch|run|coverage[\w.]*|update|passWithNoTests|allowOnly)(=.*)?|-u|watch)$/);
  process.argv.push('--run', '--coverage.enabled=false', '--passWithNoTests', '--allowOnly', '--reporter=default');
  process.argv.push(`--reporter=${__dirname}/vitest.mjs`, ...(plan.files || []).map((file) => `${plan.root}/${file}`));
} else if (main.startsWith(`${plan.root}/`) && !main.includes('/node_modules/')) {
  if (process.env.NODE_TEST_CONTEXT || /(^|[/._-])(tests?|specs?)([/._-]|$)/i.test(fromRoot(main))) {
    carryOn(() => require('./script.cjs')(main));
  }
}

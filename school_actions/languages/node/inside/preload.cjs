// Loaded into each Node process of the test command. Attaches the recorder of whichever runner turns up.
'use strict';
const Module = require('module');
const { realpathSync } = require('fs');
const { isMainThread } = require('worker_threads');
const { Journal, plan, fromRoot, claimProcess, leaveChildren } = require('./journal.cjs');
const lines = require('./lines.cjs');
const carryOn = require('./carry_on.cjs');

const RECORDERS = [
  [/\/node_modules\/mocha\/lib\/mocha\.c?js$/, './mocha.cjs'],
  [/\/node_modules\/tape\/lib\/test\.js$/, './tape.cjs'],
  [/\/node_modules\/jasmine\/lib\/jasmine\.js$/, './jasmine.cjs'],
  [/\/node_modules\/(jest-circus\/(build\/)?runner|jest-jasmine2\/build\/index)\.js$/, './jest.cjs'],
];
const RUNNER = /\/node_modules\/((jest|jest-cli|mocha|tape|tap|jasmine)\/bin\/[^/]*|vitest\/vitest\.mjs)$/;
const AVA = /\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/;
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
const selected = (plan.files || []).map((file) => `${plan.root}/${file}`);
if (RUNNER.test(main) || (isMainThread && process.execArgv.includes('--test'))) {
  claimProcess();
  carryOn(() => {});
} else if (isMainThread) require('./wrappers.cjs')();
if (/\/node_modules\/(jest|jest-cli)\/bin\/jest\.js$/.test(main)) {
  without(/^(--(watch|watchAll|bail|coverage|updateSnapshot|ci|passWithNoTests)(=.*)?|-u|-b)$/);
  process.argv.push('--bail=0', '--ci', ...lines.forJest(), '--passWithNoTests');
  process.env.SCHOOL_SCRIPT = '1'; // its workers need the recorder, but a script that a test starts is no test
  process.on('exit', (code) => code || new Journal().end());
} else if (/\/node_modules\/vitest\/vitest\.mjs$/.test(main)) {
  without(/^(--(watch|run|coverage[\w.]*|update|passWithNoTests|allowOnly)(=.*)?|-u|watch)$/);
  process.argv.push('--run', ...lines.forVitest(main), '--passWithNoTests', '--allowOnly', '--reporter=default');
  process.argv.push(`--reporter=${__dirname}/node_modules/vitest.mjs`, ...selected);
  leaveChildren();
} else if (AVA.test(main)) {
  without(/^(--(watch|fail-fast|update-snapshots|tap)|-[wut])$/);
  process.argv.splice(2, 0, '--no-fail-fast', ...selected.filter((file) => file.startsWith(`${process.cwd()}/`)));
  leaveChildren();
  carryOn(require('./ava.cjs'));
} else if (/\/node_modules\/jasmine\/bin\//.test(main)) {
  without(/^--(parallel=.*|fail-fast)$/);
} else if (main.startsWith(`${plan.root}/`) && !main.includes('/node_modules/')) {
  const named = /(^|[/._-])(tests?|specs?)([/._-]|$)/i.test(fromRoot(main)) && !plan.helpers.includes(fromRoot(main));
  if (process.env.NODE_TEST_CONTEXT || named) {
    carryOn(() => require('./script.cjs')(main));
  }
}

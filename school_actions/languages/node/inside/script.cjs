// A test file that is a process of its own: under `node --test` or tap, or run by `node` itself.
'use strict';
const { readFileSync, readdirSync } = require('fs');
const { Journal, plan, stems, state, wanted, fromRoot } = require('./journal.cjs');
const { describe, falsehoods, leaveChildren, changedCaller } = require('./journal.cjs');
const listenForTap = require('./tap.cjs');

// A file that gathers others may be how a wanted one is reached.
function gathers(main) {
  const text = readFileSync(main, 'utf8');
  return /readdir|glob/i.test(text) || [...stems].some((stem) => text.includes(`/${stem}`));
}

// Whether a process that began since `earlier` was listed has recorded a result.
function othersRecorded(earlier) {
  const later = readdirSync(plan.out).filter((name) => !earlier.includes(name));
  return later.some((name) => readFileSync(`${plan.out}/${name}`, 'utf8').includes('"event":"result"'));
}

module.exports = function record(main) {
  const spawned = Boolean(process.env.NODE_TEST_CONTEXT || process.env.TAP || process.env.TAP_CHILD_ID);
  // A script's children may be tests, or programs that are meant to fail: only a framework tells them apart.
  const nested = Boolean(process.env.SCHOOL_SCRIPT) && !spawned;
  const journal = new Journal();
  if (spawned && !wanted(main) && !gathers(main)) {
    journal.end();
    require('fs').writeSync(1, 'TAP version 13\n1..0 # SKIP not selected\n');
    process.reallyExit(0);
  }
  process.env.SCHOOL_SCRIPT = '1';
  delete process.env.NODE_TEST_CONTEXT; // so that node:test reports here, and not to its parent
  Object.assign(state, { journal, main });
  if (plan.plantedIn.includes(fromRoot(main))) {
    // The last line of the file calls this.
    process[Symbol.for(plan.planted)] = () => {
      state.framework = 'node:test';
      leaveChildren();
      require('node:test').test(plan.planted, () => require('assert').strictEqual(1, 2));
    };
  }
  if (nested) {
    journal.end(); // its parent may kill it
    state.journal = null;
    return;
  }
  const earlier = readdirSync(plan.out);
  const tap = listenForTap(journal, main);
  let endedBy = null;
  let thrown = null;
  let drained = false;
  process.on('uncaughtExceptionMonitor', (error) => (thrown = { error }));
  process.on('beforeExit', () => (drained = true));

  function conclude() {
    const code = Number(process.exitCode || 0);
    const crash = thrown && !drained ? describe(thrown.error) : null;
    if (state.finish) state.finish(crash);
    const framework = state.framework || tap();
    // In a plain script an assertion that failed counts, whatever handler then swallowed it.
    const refuted = !framework && thrown?.error?.code === 'ERR_ASSERTION';
    // A script that only starts a runner is no test, and fails with the test that is planted there.
    const launcher = !framework && !spawned && !refuted && othersRecorded(earlier);
    if (launcher) journal.write({ event: 'progress' });
    else if (endedBy && !drained) journal.broken(main, `${endedBy} ended the test process before its tests were over.`);
    else if (refuted) journal.result(fromRoot(main), main, 'failed', describe(thrown.error));
    else if (crash && (code || !framework)) journal.broken(main, crash);
    else if (!framework) journal.result(fromRoot(main), main, code ? 'failed' : 'passed', code ? `Exit code ${code}.` : '');
    else if (framework === 'tap' && code && !journal.failures) journal.broken(main, `Exit code ${code}.`);
    journal.plant(...falsehoods());
    journal.end();
  }

  // After every listener of `exit`, since runners print their last lines there; or when one of them exits.
  let concluded = false;
  function once(code) {
    if (concluded) return;
    concluded = true;
    endedBy = changedCaller();
    if (code) process.exitCode = code;
    conclude();
  }
  const { emit, reallyExit } = process;
  process.emit = function (name, code) {
    try {
      return emit.apply(this, arguments);
    } finally {
      if (name === 'exit') once(process.exitCode || code);
    }
  };
  process.reallyExit = function (code) {
    once(code);
    return reallyExit.apply(this, arguments);
  };
  // node:test throws an error again if no test owns it, and Node then ends with no `exit` event.
  const fatal = process._fatalException;
  process._fatalException = function () {
    try {
      return fatal.apply(this, arguments);
    } catch (error) {
      once(1);
      throw error;
    }
  };
};

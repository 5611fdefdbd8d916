// tape: a result for each test, from its assertions. An exception fails its test, not the whole process.
'use strict';
const Module = require('module');
const { inspect } = require('util');
const { Journal, plan, state, describe, falsehoods, leaveChildren, changedCaller } = require('./journal.cjs');

// The file that is defining a test: the outermost would be the one that gathers them all.
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 30 });
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const files = frames.map((frame) => String(frame.getFileName()).replace(/^file:\/\//, ''));
  return files.find((file) => file.startsWith(`${plan.root}/`) && !file.includes('/node_modules/'));
}

module.exports = function attach({ exports: Test }) {
  if (state.framework) return;
  state.framework = 'tape';
  leaveChildren();
  const journal = state.journal || new Journal();
  const known = new WeakMap();
  const open = new Set();
  const { run, test: subtest, on } = Test.prototype;

  // The harness listens to each test as soon as it is made.
  Test.prototype.on = function (name) {
    if (!known.has(this) && name === 'prerun') {
      known.set(this, { file: caller() || state.main || plan.root, titles: [this.name] });
    }
    return on.apply(this, arguments);
  };
  Test.prototype.test = function () {
    const made = subtest.apply(this, arguments);
    const [parent, child] = [known.get(this), this._progeny[this._progeny.length - 1]];
    if (parent && child) known.set(child, { file: parent.file, titles: [...parent.titles, child.name] });
    return made;
  };

  Test.prototype.run = function () {
    if (!known.has(this)) return run.apply(this, arguments);
    const { file, titles } = known.get(this);
    const entry = { id: journal.id(file, titles), file, failed: null, held: 0, skips: 0, began: process.uptime() };
    journal.start(entry.id);
    open.add(entry);
    on.call(this, 'result', (result) => {
      if (typeof result !== 'object') return;
      if (result.skip || result.todo) entry.skips += 1;
      else if (result.ok) entry.held += 1;
      else if (!entry.failed) {
        entry.failed = `${result.name}\nexpected: ${inspect(result.expected)}\nactual: ${inspect(result.actual)}`;
        if (!open.has(entry)) journal.result(entry.id, file, 'failed', entry.failed);
      }
    });
    on.call(this, 'end', () => {
      if (!open.delete(entry)) return;
      const skipped = this._skip || !this._cb || (entry.skips && !entry.held);
      const status = entry.failed ? 'failed' : skipped ? 'skipped' : 'passed';
      journal.result(entry.id, file, status, entry.failed || '', { seconds: process.uptime() - entry.began });
    });
    try {
      return run.apply(this, arguments);
    } catch (error) {
      this.fail(describe(error));
      if (!this.ended) this.end();
    }
  };

  const load = Module._load;
  Module._load = function (request, parent) {
    if (!parent || !/\/node_modules\/tape\/bin\//.test(parent.filename) || !request.startsWith(`${plan.root}/`)) {
      return load.apply(this, arguments);
    }
    try {
      return load.apply(this, arguments);
    } catch (error) {
      journal.broken(request, describe(error));
    }
  };

  function quietly(name, ...values) {
    const test = new Test(plan.planted, () => {});
    on.call(test, 'result', (result) => { if (!result.ok) throw new Error('failed, as it must'); });
    test[name](...values);
  }

  state.finish = (crash) => {
    for (const entry of open) journal.result(entry.id, entry.file, 'failed', entry.failed || crash || 'It never ended.');
    // The tests that were still waiting.
    const file = state.main || (crash ? null : [...open][0]?.file);
    if (open.size || crash) journal.broken(file, crash || 'A test never ended.');
    journal.plant(...['equal', 'deepEqual', 'same'].map((name) => () => quietly(name, 1, 2)), () => quietly('ok', false));
  };
  if (state.journal) return;
  let crash = null;
  process.on('uncaughtExceptionMonitor', (error) => {
    if (!process.listenerCount('uncaughtException')) crash = describe(error);
  });
  process.prependListener('exit', () => {
    const endedBy = changedCaller();
    state.finish(endedBy ? `${endedBy} ended the test process before its tests were over.` : crash);
    journal.plant(...falsehoods());
    journal.end();
  });
};

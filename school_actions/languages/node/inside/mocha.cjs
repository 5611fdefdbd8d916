// Mocha: loads each file by itself, so that one that cannot load leaves the others standing.
'use strict';
const { resolve } = require('path');
const { Journal, plan, state, wanted, describe, falsehoods, leaveChildren } = require('./journal.cjs');

const titles = (node) => (node && !node.root ? [...titles(node.parent), node.title] : []);
const testsIn = (suite) => [...suite.tests, ...suite.suites.flatMap(testsIn)];

module.exports = function attach({ exports: Mocha }) {
  const { run, loadFiles, loadFilesAsync, parallelMode } = Mocha.prototype;
  let journal = null;

  // Files that hold no tests of their own may set the others up, so all are loaded and the tests are filtered.
  function begin(mocha) {
    state.framework = 'mocha';
    journal = journal || state.journal || new Journal();
    leaveChildren();
    return mocha.files.slice();
  }

  if (parallelMode) Mocha.prototype.parallelMode = function () { return this; };
  Mocha.prototype.loadFiles = function (done) {
    const files = begin(this);
    for (const file of files) {
      try {
        this.files = [file];
        loadFiles.call(this);
      } catch (error) {
        journal.broken(resolve(file), describe(error));
      }
    }
    this.files = files;
    if (done) done();
  };
  if (loadFilesAsync) {
    Mocha.prototype.loadFilesAsync = async function (...options) {
      const files = begin(this);
      for (const file of files) {
        this.files = [file];
        await loadFilesAsync.apply(this, options).catch((error) => journal.broken(resolve(file), describe(error)));
      }
      this.files = files;
    };
  }

  Mocha.prototype.run = function () {
    begin(this);
    const start = Mocha.Runner.prototype.run;
    Mocha.Runner.prototype.run = function () {
      Mocha.Runner.prototype.run = start;
      listen(this, Mocha, journal);
      return start.apply(this, arguments);
    };
    return run.apply(this, arguments);
  };
};

function listen(runner, Mocha, journal) {
  const fileOf = (test) => resolve(test.file || test.parent.file || state.main || '.');
  (function prepare(suite) {
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => !test.file || wanted(test.file));
    suite.suites.forEach(prepare);
  })(runner.suite);
  const planted = Mocha.Suite.create(runner.suite, 'planted');
  planted.addTest(new Mocha.Test(plan.planted, () => { throw new Error('must fail'); }));

  const ids = new Map();
  const reported = new Set();
  const original = (test) => (test.retriedTest && test.retriedTest()) || test;
  function id(test) {
    if (!ids.has(original(test))) ids.set(original(test), journal.id(fileOf(test), titles(test)));
    return ids.get(original(test));
  }
  function report(test, status, message) {
    reported.add(original(test));
    journal.result(id(test), fileOf(test), status, message, { seconds: (test.duration || 0) / 1000 });
  }

  testsIn(runner.suite).forEach(id);
  const hooks = [];
  runner.on('test', (test) => journal.start(id(test)));
  runner.on('pass', (test) => report(test, 'passed'));
  runner.on('pending', (test) => report(test, 'skipped'));
  runner.on('fail', (test, error) => {
    if (test.type === 'test') report(test, 'failed', describe(error));
    else hooks.push([test.parent || runner.suite, `${describe(error)}\nin ${test.title}`, test]);
  });
  runner.on('end', () => {
    for (const [suite, message, hook] of hooks) {
      const unreached = testsIn(suite).filter((test) => !reported.has(test));
      unreached.forEach((test) => report(test, 'error', message));
      if (!unreached.length && hook.file) journal.broken(resolve(hook.file), message);
    }
    journal.plant(...falsehoods());
    if (journal !== state.journal) journal.end();
  });
}

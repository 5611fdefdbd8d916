// Jest: wraps the function that runs one file, which lies outside the context that the tests live in.
'use strict';
const { Journal, wanted, describe, falsehoods } = require('./journal.cjs');

const STATUS = { passed: 'passed', failed: 'failed' };

function unselected(testFilePath) {
  const snapshot = { added: 0, fileDeleted: false, matched: 0, unchecked: 0, uncheckedKeys: [], unmatched: 0, updated: 0 };
  const counts = { numFailingTests: 0, numPassingTests: 0, numPendingTests: 0, numTodoTests: 0 };
  return { ...counts, snapshot, testFilePath, testResults: [], skipped: true, openHandles: [], perfStats: {} };
}

module.exports = function attach(module) {
  const runFile = module.exports.default || module.exports;

  async function recording(globalConfig, config, environment, runtime, file) {
    if (!wanted(file)) return unselected(file);
    const journal = new Journal();
    try {
      const done = await runFile.apply(this, arguments);
      for (const test of done.testResults) {
        const id = journal.id(file, [...test.ancestorTitles, test.title]);
        const more = { seconds: (test.duration || 0) / 1000 };
        journal.result(id, file, STATUS[test.status] || 'skipped', test.failureMessages.join('\n'), more);
      }
      if (done.testExecError) journal.broken(file, done.failureMessage || describe(done.testExecError));
      const { expect } = environment.global;
      const matchers = expect ? ['toBe', 'toEqual', 'toStrictEqual', 'toBeCloseTo'] : [];
      journal.plant(...falsehoods(), ...matchers.map((name) => () => expect(1)[name](2)));
      return done;
    } catch (error) {
      journal.broken(file, describe(error));
      throw error;
    } finally {
      journal.end();
    }
  }

  module.exports = module.exports.default ? { __esModule: true, default: recording } : recording;
};

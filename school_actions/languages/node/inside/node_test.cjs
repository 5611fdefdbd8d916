// The reporter of node:test. Each file records itself; the parent of `node --test` only passes their output on.
'use strict';
const { Journal, plan, state, describe, leaveChildren } = require('./journal.cjs');

const parent = process.execArgv.includes('--test');
if (!parent) {
  state.framework = 'node:test';
  leaveChildren();
}

module.exports = async function* report(events) {
  const journal = state.journal || new Journal();
  const titles = [];
  for await (const { type, data } of events) {
    const file = state.main || data.file || process.argv[1];
    if (type === 'test:stdout' || type === 'test:stderr') yield data.message;
    if (parent) continue;
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type === 'test:diagnostic' && /^(Error|Warning): .* after the test ended/.test(data.message)) {
      journal.broken(file, data.message);
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind, duration_ms: milliseconds = 0 } = data.details;
    const message = error ? describe(error.cause ?? error) : '';
    if (kind === 'suite') {
      if (error && error.failureType !== 'subtestsFailed') journal.broken(file, message);
      continue;
    }
    const marked = Boolean(data.skip || data.todo) || data.skip === '' || data.todo === '';
    const status = marked ? 'skipped' : error ? 'failed' : 'passed';
    const more = { seconds: milliseconds / 1000, line: data.line, expected_failure: marked && Boolean(error) };
    const test = journal.id(file, [...titles.slice(0, data.nesting), data.name]);
    journal.result(test, file, status, message, more);
    if (status === 'failed' && data.name !== plan.planted) yield `not ok ${test}\n${message}\n`;
  }
  if (journal !== state.journal) {
    journal.plant();
    journal.end();
  }
};

// AVA: listens, in its main process, to what the thread or process of each test file reports.
'use strict';
const childProcess = require('child_process');
const threads = require('worker_threads');
const { syncBuiltinESMExports } = require('module');
const { Journal, describe } = require('./journal.cjs');

const FATAL = /^(uncaught-exception|unhandled-rejection|internal-error|hook-failed|process-exit)$/;

function explain(error) {
  if (!error) return 'The test file ended its process.';
  const details = (error.formattedDetails || error.values || []).map(({ label, formatted }) => `${label}\n${formatted}`);
  return [describe(error), ...details].join('\n');
}

function listen(journal, worker, fileOf) {
  const waiting = new Map(); // ids, by title
  let problem = null;
  let declared = false;
  worker.on('message', (message) => {
    const { type, title, skip, todo, knownFailing, duration = 0, err } = (message && message.ava) || {};
    const file = fileOf();
    declared = declared || type === 'declared-test';
    if (type === 'selected-test') waiting.set(title, journal.id(file, [title]));
    if (type === 'test-passed' || type === 'test-failed' || (type === 'selected-test' && (skip || todo))) {
      const status = type === 'test-failed' ? 'failed' : type === 'test-passed' && !knownFailing ? 'passed' : 'skipped';
      const more = { seconds: duration / 1000, expected_failure: type === 'test-passed' && Boolean(knownFailing) };
      journal.result(waiting.get(title) || journal.id(file, [title]), file, status, err ? explain(err) : '', more);
      waiting.delete(title);
    } else if (FATAL.test(type) && !problem) {
      problem = explain(err);
      journal.broken(file, problem);
    }
  });
  return function finish() {
    waiting.forEach((test) => journal.result(test, fileOf(), 'error', problem || 'It never ended.'));
    if (fileOf() && !declared && !problem) journal.broken(fileOf(), 'The test file ended before it declared a test.');
  };
}

module.exports = function attach() {
  const journal = new Journal();
  const endings = [];
  threads.Worker = class extends threads.Worker {
    constructor(program, settings) {
      super(program, settings);
      const file = settings?.workerData?.options?.file;
      if (file) endings.push(listen(journal, this, () => file));
    }
  };
  const { fork } = childProcess;
  childProcess.fork = function () {
    const child = fork.apply(this, arguments);
    const { send } = child;
    let file = null;
    child.send = function (message) {
      file = message?.ava?.options?.file || file;
      return send.apply(this, arguments);
    };
    endings.push(listen(journal, child, () => file));
    return child;
  };
  syncBuiltinESMExports();
  process.on('exit', () => {
    endings.forEach((end) => end());
    journal.plant();
    journal.end();
  });
};

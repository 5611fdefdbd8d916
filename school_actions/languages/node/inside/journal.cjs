// Writes results in the format that journal.py reads. Holds its own references, since tests may replace any global.
'use strict';
const { openSync, writeSync, closeSync, readFileSync } = require('fs');
const { createHash, randomBytes } = require('crypto');
const { join, relative, basename } = require('path');
const assert = require('assert');
const stringify = JSON.stringify;
// As they are before any code of the tree has run.
const assertions = [assert, assert.strict].flatMap((owner) =>
  Object.keys(owner).filter((name) => /^(ok|fail|.*[eE]qual|.*[mM]atch|throws|rejects|strict)$/.test(name))
    .map((name) => [owner, name, owner[name]]));

const plan = JSON.parse(readFileSync(join(__dirname, 'plan.json'), 'utf8'));
const stem = (file) => basename(file).replace(/\.[^.]*$/, '');
const stems = plan.files && new Set(plan.files.map(stem));
const fromRoot = (file) => relative(plan.root, file);

function describe(error) {
  try {
    const head = error && error.message !== undefined ? `${error.name}: ${error.message}` : String(error);
    const frames = String((error && error.stack) || '').split('\n').filter((line) => line.includes(plan.root));
    return [head, ...frames.filter((line) => !line.includes('node_modules')).slice(0, 4)].join('\n');
  } catch {
    return 'A value that cannot be shown was thrown.';
  }
}

class Journal {
  constructor() {
    this.handle = openSync(join(plan.out, randomBytes(8).toString('hex')), 'wx');
    this.digest = createHash('sha256');
    this.names = new Map();
    this.failures = 0;
    this.write({ event: 'begin' });
  }

  write(event) {
    if (this.handle === null) return;
    const line = `${stringify(event)}\n`;
    this.digest.update(line);
    writeSync(this.handle, line);
  }

  // Two tests of a file may have one name.
  id(file, titles) {
    const name = `${fromRoot(file)}::${titles.join(' > ')}`;
    const seen = (this.names.get(name) || 0) + 1;
    this.names.set(name, seen);
    return seen > 1 ? `${name} #${seen}` : name;
  }

  start(test) {
    this.write({ event: 'start', test });
  }

  result(test, file, status, message = '', more = {}) {
    if ((status === 'failed' || status === 'error') && !test.includes(plan.planted)) this.failures += 1;
    const text = String(message).replace(/\x1b\[[\d;]*m/g, '').slice(0, 1500);
    this.write({ event: 'result', test, path: file && fromRoot(file), status, message: text, seconds: 0, ...more });
  }

  // Stands for each test of the file that has no result of its own.
  broken(file, message) {
    this.result(file ? fromRoot(file) : 'the test process', file, 'error', message, { whole: true });
  }

  // Each of these is false, so each must throw.
  plant(...checks) {
    const holds = checks.some((check) => {
      try {
        check();
        return true;
      } catch {
        return false;
      }
    });
    const status = holds ? 'passed' : 'failed';
    this.result(`${plan.planted} ${status}`, null, status); // of two results for one id, only the worse is kept
  }

  end() {
    if (this.handle === null) return;
    const replaced = assertions.find(([owner, name, original]) => owner[name] !== original);
    if (replaced) this.write({ event: 'tampered', how: `assert.${replaced[1]} was replaced while the tests ran.` });
    this.write({ event: 'end', digest: this.digest.copy().digest('hex') });
    closeSync(this.handle);
    this.handle = null;
  }
}

function falsehoods() {
  const checks = [assert, assert.strict].flatMap((each) => [
    ...['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual'].map((name) => () => each[name](1, 2)),
    ...['notEqual', 'notStrictEqual'].map((name) => () => each[name](1, 1)),
    () => each.ok(false),
    () => each.match('a', /b/),
    () => each.throws(() => {}),
  ]);
  const loaded = Object.keys(require.cache).find((file) => /\/node_modules\/chai\/index\.js$/.test(file));
  const chai = loaded && require.cache[loaded].exports;
  return chai ? [...checks, () => chai.expect(1).to.equal(2), () => chai.assert.deepEqual([1], [2])] : checks;
}

// The changed file, if any, whose code is the nearest caller.
function changedCaller() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50; // runners wrap `exit` several times over
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  const caller = String(stack).split('\n').find((line) => line.includes(`${plan.root}/`)) || '';
  return plan.changed.find((file) => caller.includes(`${plan.root}/${file}:`));
}

// This process is a runner, and no wrapper round one: what it starts needs no stand-in.
function claimProcess() {
  module.exports.state.runs = true;
  process.env.PATH = (process.env.PATH || '').split(':').filter((part) => part !== join(__dirname, 'bin')).join(':');
}

// What a test starts is the test's own business, and is not recorded.
function leaveChildren() {
  claimProcess();
  const options = (process.env.NODE_OPTIONS || '').replace(plan.options, '').trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
}

module.exports = {
  Journal, plan, stems, fromRoot, describe, falsehoods, claimProcess, leaveChildren, changedCaller,
  // By stem, since a test may run from its compiled copy.
  wanted: (file) => !stems || stems.has(stem(file)),
  // `framework` is set by whichever recorder takes this process over.
  state: { runs: false, framework: null, journal: null, main: null, finish: null },
};

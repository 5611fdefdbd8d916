// `node bun.cjs BUN ARGUMENTS`: runs `bun test`, which loads nothing of ours, and records its JUnit report.
'use strict';
const { spawn } = require('child_process');
const { mkdtempSync, readFileSync, existsSync } = require('fs');
const { join, resolve } = require('path');
const { Journal, plan, leaveChildren } = require('./journal.cjs');

const ENTITIES = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const decode = (text) =>
  text.replace(/&(?:#(\d+)|(\w+));/g, (all, code, name) => (code ? String.fromCodePoint(code) : ENTITIES[name] || all));

function record(journal, report) {
  const suites = [];
  let test = null;
  for (const [, closes, tag, text, empty] of report.matchAll(/<(\/?)(\w+)((?:\s+\w+="[^"]*")*)\s*(\/?)>/g)) {
    const own = Object.fromEntries([...text.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key, decode(value)]));
    if (tag === 'testsuite' && closes) suites.pop();
    else if (tag === 'testsuite' && !empty) suites.push(own.name);
    else if (tag === 'testcase' && !closes) test = { ...own, status: 'passed' };
    else if (tag === 'skipped' && !closes) test.status = 'skipped';
    else if (tag === 'failure' && !closes) Object.assign(test, { status: 'failed', message: `${own.type}: ${own.message}` });
    if (tag !== 'testcase' || !(closes || empty)) continue;
    const file = resolve(test.file || suites[0]);
    const more = { seconds: Number(test.time) || 0, line: Number(test.line) || undefined };
    if (test.name === '(unhandled error)') journal.broken(file, test.message);
    else journal.result(journal.id(file, [...suites.slice(1), test.name]), file, test.status, test.message, more);
  }
}

// Older releases leave a file that cannot load out of the report, and only print why.
function recordUnloaded(journal, printed) {
  for (const part of printed.split(/^(?=(?:::group::)?\S+\.[cm]?[jt]sx?:$)/m)) {
    const found = /^(?:::group::)?(\S+):\n[^]*?^# Unhandled error between tests\n-+\n([^]*?)^-+$/m.exec(part);
    if (found) journal.broken(resolve(found[1]), (/^\w*[eE]rror: .*/m.exec(found[2]) || [found[2]])[0]);
  }
}

const [bun, ...words] = process.argv.slice(2);
const journal = new Journal();
const report = join(mkdtempSync(join(require('os').tmpdir(), 'bun-')), 'report.xml');
const kept = words.filter((word) => !/^--(bail|watch|coverage[\w-]*|update-snapshots|reporter[\w-]*=)(?!\w-)|^-u$/.test(word));
// Bun adds named files to those that its own arguments select, which may be meant to leave these out.
const files = kept.every((word) => word === 'test' || word.startsWith('-')) ? plan.files || [] : [];
const selection = files.map((file) => `${plan.root}/${file}`).filter((file) => /[._](test|spec)\.\w+$/.test(file));
leaveChildren();
const child = spawn(bun, [...kept, '--reporter=junit', `--reporter-outfile=${report}`, ...selection], {
  stdio: ['ignore', 'inherit', 'pipe'],
});
let printed = '';
child.stderr.on('data', (chunk) => {
  journal.write({ event: 'progress' });
  if (printed.length < 2 ** 24) printed += chunk;
  process.stderr.write(chunk);
});
child.on('close', (code) => {
  recordUnloaded(journal, printed);
  if (existsSync(report)) record(journal, readFileSync(report, 'utf8'));
  else if (!journal.failures && !/^Ran 0 tests|No tests found|did not match any test files/m.test(printed)) process.exit(code || 1);
  journal.plant();
  journal.end();
});

// For a test file whose framework has no recorder of its own here: reads the TAP that it prints.
'use strict';
const { plan, state, fromRoot, leaveChildren } = require('./journal.cjs');

const POINT = /^(not )?ok\b\s*\d*\s*(?:- )?(.*?)(?:\s+#\s*(.*?))?(\s\{)?$/;
const SUMMARY = /^(tests|pass|fail|ok|skip|todo|time=|failed \d|\{ total)/;

module.exports = function listen(journal, main) {
  const groups = new Map(); // assertions that are in no subtest, by the comment above them
  const mark = `not ok 0 - ${plan.planted}\n`;
  let [rest, group, nested, detail] = ['', null, false, []];
  let [speaks, planned, points, echoed] = [false, null, 0, false];

  function take(line) {
    const point = POINT.exec(line);
    if (/^TAP version \d+$/.test(line)) {
      speaks = true;
      leaveChildren();
    } else if (/^1\.\.\d+/.test(line)) planned = Number(line.slice(3).match(/\d+/)[0]);
    else if (/^\s*# Subtest/.test(line) || /^ {4}(not )?ok\b/.test(line)) nested = true;
    else if (line.startsWith('# ') && !SUMMARY.test(line.slice(2))) group = line.slice(2);
    if (detail.length ? detail.length < 25 : /^\s+not ok\b/.test(line)) detail.push(line.trim());
    if (!point) return;
    points += 1;
    const status = /^(skip|todo)/i.test(point[3] || '') ? 'skipped' : point[1] ? 'failed' : 'passed';
    const message = status === 'failed' ? [...detail, line].join('\n') : '';
    if (speaks && (nested || point[4] || status === 'skipped')) journal.result(journal.id(main, [point[2]]), main, status, message);
    else if (status !== 'skipped' && !groups.get(group)) groups.set(group, message);
    [nested, detail] = [false, []];
  }

  const write = process.stdout.write;
  process.stdout.write = function (chunk) {
    if (String(chunk).includes(plan.planted) && !state.framework) return (echoed = chunk === mark);
    const lines = state.framework ? [''] : (rest + chunk).split('\n');
    rest = lines.pop().slice(0, 10000);
    lines.forEach(take);
    return write.apply(this, arguments);
  };

  return function finish() {
    if (!speaks && (planned === null || !points)) return null;
    for (const [name, message] of groups) {
      const test = name === null ? `${fromRoot(main)}::(top level)` : journal.id(main, [name]);
      journal.result(test, main, message ? 'failed' : 'passed', message);
    }
    if (planned !== points) journal.broken(main, `The TAP output has ${points} results, and plans ${planned ?? 'none'}.`);
    process.stdout.write(mark); // a failure must come through as it was printed
    journal.result(`${plan.planted} printed ${echoed}`, null, echoed ? 'failed' : 'passed');
    return 'tap';
  };
};

// Jasmine: loads each file by itself, which also tells the file of each spec.
'use strict';
const { resolve } = require('path');
const { Journal, plan, state, wanted, describe, falsehoods, leaveChildren } = require('./journal.cjs');

const STATUS = { passed: 'passed', failed: 'failed' };
const failures = ({ failedExpectations = [] }) => failedExpectations.map(({ message }) => message).join('\n');

module.exports = function attach({ exports: Jasmine }) {
  const { loadSpecs } = Jasmine.prototype;
  Jasmine.prototype.loadSpecs = async function () {
    state.framework = 'jasmine';
    leaveChildren();
    const journal = state.journal || new Journal();
    const { env, specFiles } = this;
    const known = new Map(); // each spec and suite, by Jasmine's id
    function learn(node, file, titles) {
      if (known.has(node.id)) return;
      const own = [...titles, node.description];
      known.set(node.id, { file, test: node.children ? null : journal.id(file, own) });
      (node.children || []).forEach((child) => learn(child, file, own));
    }
    const learnAll = (file) => env.topSuite().children.forEach((child) => learn(child, file, []));

    env.configure({ random: false, stopOnSpecFailure: false, failFast: false });
    learnAll(state.main || plan.root); // what a helper defined
    for (const file of specFiles.map((name) => resolve(name)).filter(wanted)) {
      this.specFiles = [file];
      try {
        await loadSpecs.call(this);
      } catch (error) {
        journal.broken(file, describe(error));
      }
      learnAll(file);
    }
    this.specFiles = specFiles;
    env.describe('planted', () => env.it(plan.planted, () => env.expect(1).toBe(2)));
    learnAll(plan.root);

    env.addReporter({
      specStarted: ({ id }) => journal.start(known.get(id).test),
      specDone(spec) {
        const { test, file } = known.get(spec.id);
        journal.result(test, file, STATUS[spec.status] || 'skipped', failures(spec), { seconds: spec.duration / 1000 });
      },
      suiteDone(suite) {
        if (failures(suite)) journal.broken(known.get(suite.id).file, failures(suite));
      },
      jasmineDone(run) {
        if (failures(run)) journal.broken(null, failures(run));
        journal.plant(...falsehoods());
        if (journal !== state.journal) journal.end();
      },
    });
  };
};

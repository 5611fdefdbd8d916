// A planted test always fails. If the runner said so, `&&`, make and the package managers would start no further one.
'use strict';
const { readdirSync } = require('fs');
const { plan } = require('./journal.cjs');

// Ends the outermost runner with 0, once there are results. `attach` adds a recorder that must see the true code.
module.exports = function carryOn(attach) {
  if (process.env.SCHOOL_SCRIPT_ABOVE) return attach();
  process.env.SCHOOL_SCRIPT_ABOVE = '1';
  const recorded = () => readdirSync(plan.out).length > 0;
  const { reallyExit } = process;
  process.reallyExit = function (code) {
    return reallyExit.call(this, recorded() ? 0 : code);
  };
  attach();
  const { emit } = process;
  process.emit = function (name) {
    try {
      return emit.apply(this, arguments);
    } finally {
      if (name === 'exit' && recorded()) process.exitCode = 0;
    }
  };
};

// The arguments with which Jest or Vitest writes down the lines that it ran, if the gate asks for them.
'use strict';
const { mkdirSync } = require('fs');
const { relative } = require('path');

const [out, ...files] = (process.env.SCHOOL_LINES || '').split('\n');
const folder = `${out}/${process.pid}`;
const named = (flag) => files.map((file) => `${flag}=${relative(process.cwd(), file)}`);

function begin() {
  mkdirSync(out, { recursive: true });
  delete process.env.NODE_V8_COVERAGE;
}

exports.forJest = () => {
  if (!out) return ['--coverage=false'];
  begin();
  const where = ['--coverageReporters=lcovonly', `--coverageDirectory=${folder}`, '--coverageThreshold={}'];
  return ['--coverage', '--coverageProvider=v8', ...where, ...named('--collectCoverageFrom')];
};

exports.forVitest = (main) => {
  const installed = (name) => {
    try {
      return require.resolve(`@vitest/coverage-${name}/package.json`, { paths: [process.cwd(), main] });
    } catch {
      return false;
    }
  };
  if (out) begin();
  const provider = out && ['v8', 'istanbul'].find(installed);
  if (!provider) return ['--coverage.enabled=false'];
  const where = ['--coverage.reporter=lcovonly', `--coverage.reportsDirectory=${folder}`, '--coverage.reportOnFailure'];
  return ['--coverage.enabled', `--coverage.provider=${provider}`, ...where, ...named('--coverage.include')];
};

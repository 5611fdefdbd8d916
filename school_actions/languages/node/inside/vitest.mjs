// The reporter for Vitest. Versions before 3 call `onFinished`, and later ones `onTestRunEnd`.
// It is moved one folder down before it runs.
import { createRequire } from 'node:module';

const { Journal, describe } = createRequire(import.meta.url)('../journal.cjs');
const STATUS = { pass: 'passed', fail: 'failed' };
const errorsOf = (task) => (task.result?.errors ?? []).map(describe).join('\n');

export default class Recorder {
  onInit(vitest) {
    vitest.config.bail = 0;
    this.journal = new Journal();
  }

  onTaskUpdate() {
    this.journal.write({ event: 'progress' });
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    for (const file of files) this.record(file, file.filepath, [], '');
    for (const error of errors) {
      if (error.VITEST_TEST_PATH) this.journal.broken(error.VITEST_TEST_PATH, describe(error));
    }
    this.journal.plant();
    this.journal.end();
  }

  record(task, file, titles, above) {
    const own = errorsOf(task);
    if (task.tasks) {
      if (own) this.journal.broken(file, own);
      for (const child of task.tasks) this.record(child, file, [...titles, child.name], own || above);
      return;
    }
    const status = STATUS[task.result?.state] ?? (above ? 'error' : 'skipped');
    const known = Boolean(task.fails) && status === 'passed';
    const more = { seconds: (task.result?.duration ?? 0) / 1000, expected_failure: known };
    this.journal.result(this.journal.id(file, titles), file, known ? 'skipped' : status, own || above, more);
  }
}

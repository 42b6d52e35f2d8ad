import assert from 'node:assert/strict';
import { test } from 'node:test';

import { getBinaryPath } from './support/desktop.ts';
import { buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { useWindow } from './support/window.ts';

const STATUS_LABELS = {
  error: 'Failed',
  needs_confirmation: 'Stopped for approval',
  needs_login: 'Stopped at a sign-in',
  needs_input: 'Stopped for input',
  budget_exceeded: 'Out of budget',
  unverified: 'Done, but not verified',
  aborted: 'Stopped by a user',
};
const site = await useSite({ '/': buildButtonPage('Apples') });
const window = useWindow();
const { desktop } = window;

/** Runs a task with the CLI, and returns a function that copies its journal with another status and cost. */
async function recordRun() {
  const task = desktop.writeFile('task.json', { url: site.url, ...buildClickTask('Apples') });
  await desktop.run(getBinaryPath('pilothouse'), 'run', task);
  const journal = desktop.readJournal();
  return (status: string, dollars: number) => {
    const edited = journal
      .replace('"status":"complete"', `"status":"${status}"`)
      .replace(/"dollars":[^,}]+/, `"dollars":${dollars}`);
    desktop.writeFile(`${status}/events.jsonl`, edited);
    return desktop.getPath(status);
  };
}

test('shows the same status labels and costs as the CLI', async () => {
  const copyRun = await recordRun();
  for (const [status, label] of Object.entries(STATUS_LABELS)) {
    const directory = copyRun(status, 120);
    await window.open(directory);
    await window.waitForText('· $120.00', '[aria-label=Outcome]');
    assert.equal((await window.getText('#run-status')).trim(), label);
    const diffOutput = await desktop
      .run(getBinaryPath('pilothouse'), 'diff', desktop.lastRunDirectory, directory)
      .catch(({ stdout }: { stdout: string }) => stdout);
    assert.ok(diffOutput.includes(label), diffOutput);
  }
});

// Tests of held requests, changed fields, rules, denials, read-only runs and the approvals view.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { getBinaryPath } from './support/desktop.ts';
import { HIDDEN_DELETE_PAGE, buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { useWindow, waitUntil } from './support/window.ts';

const site = await useSite({
  '/user': HIDDEN_DELETE_PAGE,
  '/api/users/7': '{}',
  '/edit': `<form method="post" action="/saved"><h1>Edit Grace Hopper</h1><p>Last signed in on Monday</p>
    <label>Name <input value="Grace Hopper"></label><label>Role <select><option>Viewer<option>Admin</select></label>
    <label><input type="checkbox">Superuser</label><button>Save</button></form>`,
  '/saved': '<h1>Saved</h1>',
  '/pay': `<form method="post" action="/paid"><h1>=Invoice 7</h1><p>Total $40.00</p><button>Pay now</button></form>`,
  '/paid': '<h1>Paid</h1>',
  '/files': buildButtonPage('Delete the report', 'Keep it'),
});
const window = useWindow();
const { desktop } = window;
const [STEPS, RULES, APPROVALS] = ['Steps', 'Saved rules', 'Approvals'].map((label) => `ul[aria-label="${label}"]`);
const runCommand = (...args: string[]) => desktop.run(getBinaryPath('pilothouse'), ...args);

test('sends a held request once after approval, and exports a task that replays', async () => {
  await window.createTask(`${site.url}/user`, buildClickTask('Tidy up'));
  await window.clickButton('Run');
  await window.waitForText('Send DELETE /api/users/7?', '#prompt h2');
  await window.waitForText(/Object\s+Ada Lovelace.*DELETE http\S+\/api\/users\/7.*After\s+Click.*Tidy up/s, '#prompt');
  await window.waitForButton('Approve');
  await window.auditAccessibility('held-request');
  assert.deepEqual(site.hits, []);
  await window.clickButton('Approve');
  await window.waitForStatus('Complete');
  await window.waitForText(/Tidy up.*approved.*DELETE \/api\/users\/7 → 200/s, STEPS);
  assert.deepEqual(site.hits, ['DELETE /api/users/7']);

  await runCommand('export', desktop.lastRunDirectory, '--output', 'replay.yaml');
  assert.match(desktop.readFile('replay.yaml'), /Step 1 is sensitive/);
  await assert.rejects(runCommand('run', 'replay.yaml', '--out', 'stopped'), { code: 3 });
  await runCommand('run', 'replay.yaml', '--authorize');
  assert.deepEqual(site.hits, ['DELETE /api/users/7', 'DELETE /api/users/7']);
});

test('shows the step of a denied request as denied', async () => {
  await window.createTask(`${site.url}/user`, buildClickTask('Tidy up'));
  await window.clickButton('Run', 'Deny');
  await window.waitForStatus('Stopped for approval');
  await window.waitForText(/Tidy up"\s+denied/, STEPS);
  await window.waitForText(/denied: .*\/api\/users\/7/, '[aria-label=Outcome]');
  assert.deepEqual(site.hits, []);
});

test('shows the old and new value of each changed field', async () => {
  const steps = [
    { do: 'select', name: 'Role', option: 'Admin' },
    { do: 'check', name: 'Superuser' },
    { do: 'click', name: 'Save' },
  ];
  await window.createTask(`${site.url}/edit`, { steps });
  await window.clickButton('Run');
  await window.waitForText('Save', '#prompt h2');
  await window.waitForText(
    /^Role\s+Viewer → Admin\s+Superuser\s+unchecked → checked\s*$/,
    '[aria-label="Changed fields"]',
  );
  await window.waitForText(/Object\s+.*Grace Hopper/, '#prompt');
  await window.waitForText(/Edit Grace Hopper\n+Last signed in/, '#prompt');
  await window.waitForButton('Approve');
  await window.auditAccessibility('changed-fields');
  await window.clickButton('Approve');
  await window.waitForStatus('Complete');
  assert.deepEqual(site.hits, ['POST /saved']);
});

test('saves the rule of a card, applies it to the next run, and asks again once it is deleted', async () => {
  await window.createTask(`${site.url}/pay`, buildClickTask('Pay now'));
  await window.clickButton('Run');
  await window.waitForText(/allow .*"Pay now" up to \$40.* on 127\.0\.0\.1/, '#prompt-rule');
  await window.waitForButton('Always allow this here');
  await window.auditAccessibility('always-allow');
  await window.clickButton('Always allow this here');
  await window.waitForStatus('Complete');

  // The interface loaded its settings before the run added the rule.
  await window.driver.executeScript("return __TAURI_INTERNALS__.invoke('save_settings', { settings: { rules: [] } })");
  assert.match(desktop.readSettings(), /control = "Pay now"/);
  await window.clickButton('Run');
  await window.waitForText(/allowed by the rule: allow .*"Pay now"/, STEPS);
  await window.waitForStatus('Complete');
  await window.auditAccessibility('allowed-by-rule');
  assert.deepEqual(site.hits, ['POST /paid', 'POST /paid']);

  await window.clickButton('Settings');
  await window.waitForText(/allow\s+127\.0\.0\.1\s+control "Pay now".*up to \$40/, RULES);
  await window.clickButton('Delete rule 1');
  await waitUntil('the rule to be deleted', () => !desktop.readSettings().includes('Pay now'));
  await window.clickButton('Back', 'Run', 'Deny');
  await window.waitForStatus('Stopped for approval');
  assert.equal(site.hits.length, 2);
});

test('rejects an invalid rule, and blocks a request by a rule added in Settings', async () => {
  await window.clickButton('Settings');
  await window.fill('Site', '127.0.0.1');
  await window.fill('Request', 'DELETE /api/*');
  await window.fill('Maximum amount', 'plenty');
  await window.clickButton('Deny', 'Add the rule');
  await window.waitForText('plenty', '[aria-label=Rules] [role=alert]');
  await window.fill('Maximum amount', Key.BACK_SPACE);
  await window.clickButton('Add the rule');
  await window.waitForText(/deny\s+127\.0\.0\.1\s+request DELETE \/api\/\*/, RULES);
  await window.auditAccessibility('rules');

  await window.createTask(`${site.url}/user`, buildClickTask('Tidy up'));
  await window.clickButton('Run');
  await window.waitForText('Rule denied', '[aria-label=Outcome]');
  assert.deepEqual(site.hits, []);
  await window.clickButton('Settings', 'Delete rule 1');
  await waitUntil('the rule to be deleted', () => !desktop.readSettings().includes('DELETE'));
});

test('says what was denied and what ran instead in the result, the report and History', async () => {
  const denial = /Denied: .*Delete the report.*Ran instead: .*Keep it/i;
  await window.createTask(`${site.url}/files`, 'click Delete the report');
  await window.clickButton('Run');
  await window.fill('Instruction to go with a denial', 'click Keep it instead');
  assert.doesNotMatch(await window.getText('#prompt'), /Give up/);
  await window.clickButton('Deny');
  await window.waitForStatus('Stopped for approval');
  await window.waitForText(denial, '[aria-label=Outcome]');
  assert.doesNotMatch(await window.getText(STEPS), /Done/);
  await window.auditAccessibility('denial');
  assert.deepEqual(site.hits, ['Keep it']);
  assert.match(await runCommand('export', desktop.lastRunDirectory, '--format', 'html'), denial);
  await window.clickButton('History');
  await window.waitForText(denial, '[aria-label="Past runs"] li:first-child');
});

test('blocks a write in a read-only run', async () => {
  await window.createTask(`${site.url}/user`, buildClickTask('Tidy up'));
  await window.clickButton('Run options');
  await (await window.waitForField('Read-only: block every write')).click();
  await window.waitForText('New runs are read-only');
  await window.clickButton('Run');
  await window.waitForStatus('Blocked');
  await window.waitForElement('#run-status + .chip', 'Read-only');
  await window.waitForText(/Tidy up"\s+blocked/, STEPS);
  await window.auditAccessibility('read-only');
  assert.deepEqual(site.hits, []);
  await window.clickButton('Turn read-only off', 'History');
  await window.waitForText('read-only', '[aria-label="Past runs"] li:first-child');
  await window.auditAccessibility('history-denials');
});

test('lists, searches and exports the approvals of all runs, as the command does', async () => {
  const task = desktop.writeFile('pay.json', { url: `${site.url}/pay`, ...buildClickTask('Pay now') });
  await runCommand('run', task, '--authorize');
  await window.createTask(`${site.url}/pay`, { name: '@quarterly', ...buildClickTask('Pay now') });
  await window.clickButton('Run', 'Deny');
  await window.waitForStatus('Stopped for approval');
  await window.clickButton('Approvals');
  await window.waitForText(/denied.*Pay now.*Invoice 7.*\$40\.00\s+127\.0\.0\.1/s, `${APPROVALS} li:first-child`);
  await window.waitForText(/allowed.*POST \/paid → 200\s+\$40\.00.*--authorize/s, `${APPROVALS} li:nth-child(2)`);
  await window.auditAccessibility('approvals');

  await window.fill('Search the approvals', 'QUARTERLY denied');
  await window.waitForText(/^1 record$/, 'main [role=status]');
  await window.clickButton('Export CSV');
  await window.submitFileDialog('Save', desktop.getPath('approvals.csv'));
  await window.waitForText('Saved approvals.csv');
  const csv = await runCommand('approvals', '--csv', 'quarterly', 'denied');
  assert.equal(desktop.readFile('approvals.csv'), `\ufeff${csv}`);
  assert.match(csv, /^"time",.*\n.*"denied".*"'=Invoice 7.*"'@quarterly".*\n$/);
  assert.match(await runCommand('approvals', 'quarterly'), /^time .*\n.* denied .* \$40\.00 +Click .*Pay now.*\n$/);

  await window.click(`${APPROVALS} button`);
  await window.waitForText(/Pay now"\s+denied/, `${STEPS} [aria-current=true]`);
});

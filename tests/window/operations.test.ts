import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { buildButtonPage, buildClickTask, createMockDecider, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({
  '/': buildButtonPage('Delete the report', 'Delete the photo'),
  '/fruit': buildButtonPage('Apples', 'Pears'),
  '/door': '<label>Passcode <input type="password" oninput="hit(this.value)"></label>',
});
const window = useWindow();
const { desktop } = window;
desktop.env.GATE_CODE = 'low-water';
const waitForSettings = (pattern: RegExp) =>
  waitUntil(`the settings to match ${pattern}`, () => pattern.test(desktop.readSettings()));

test('queues the prompts of several runs and sends a desktop notification', async () => {
  await window.clickButton('History');
  await window.waitForText('Every run is kept here');
  await window.auditAccessibility('history-empty');
  // With no window manager, focus follows the pointer, so this unfocuses the window.
  await desktop.run('xdotool', 'mousemove', '1900', '1000');
  let busLog = '';
  desktop.spawn('dbus-monitor', ['--session']).stdout.on('data', (text) => (busLog += text));
  for (const name of ['Delete the report', 'Delete the photo']) {
    await window.createTask(site.url, { name: `Tidy: ${name.slice(11)}`, ...buildClickTask(name) });
    await window.clickButton('Run');
    await window.waitForText(name, '#prompt');
  }
  await window.waitForText(/report.*photo/s, 'nav [aria-label="Waiting for you"]');
  await window.auditAccessibility('queue');
  await waitUntil('a notification', () => /Notify.*waiting for you/s.test(busLog));
  await window.sendControlKey('j');
  await window.waitForText('Delete the report', '#prompt h2');
  await window.clickButton('Approve');
  await window.waitForStatus('Complete');
  await window.click('nav [aria-label="Waiting for you"] button');
  await window.clickButton('Deny');
  await window.waitForStatus('Stopped for approval');
  assert.deepEqual(site.hits, ['Delete the report']);
});

test('searches the history by approval, shows disk usage and deletes checked runs', async () => {
  const [approved, denied] = desktop.listRuns();
  await window.clickButton('History');
  await window.waitForText(/2 runs · [\d.]+ [kM]B on disk/);
  await window.auditAccessibility('history');
  await window.fill('Search the history', 'denied photo');
  await window.waitForText(/^(?!.*report).*Denied: /s, '[aria-label="Past runs"]');
  await window.clickButton('Tick all', 'Delete', 'Delete for good');
  await window.waitForText('1 run ·');
  assert.deepEqual([existsSync(approved), existsSync(denied)], [true, false]);
  await window.fill('Search the history', 'report');
  await window.driver.executeScript('arguments[0].click()', await window.waitForButton('Close Tidy: report'));
  // Both clicks of a double click arrive before the run has loaded.
  await window.driver.executeScript(
    'arguments[0].click(); arguments[0].click()',
    await window.waitForElement('[aria-label="Past runs"] button'),
  );
  await window.waitForStatus('Complete');
  assert.equal((await window.findButtons('Close Tidy: report')).length, 1);
});

test('saves settings to the shared file and reads secrets from the keychain or environment', async () => {
  desktop.spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets']).stdin.end('test');
  await waitUntil('the keychain service to start', () =>
    desktop.run(
      'dbus-send',
      '--session',
      '--print-reply',
      '--dest=org.freedesktop.DBus',
      '/',
      'org.freedesktop.DBus.GetNameOwner',
      'string:org.freedesktop.secrets',
    ),
  );
  await window.open('--secret', `gate=GATE_CODE@${site.url}`);
  await window.clickButton('Settings');
  await window.fill('Steps', '7', Key.TAB);
  await waitForSettings(/max_steps = 7\n/);
  await window.fill("Text model's name", 'scribe', Key.TAB);
  await window.waitForField("Text model's key");
  await window.fill('Program', '/opt/browser', Key.TAB);
  await waitForSettings(/browser = "\/opt\/browser".*text_model = "scribe"/s);
  for (const label of ["Text model's name", 'Program']) await window.fill(label, Key.BACK_SPACE, Key.TAB);
  await waitForSettings(/^(?!.*(browser|text_model) =)/s);
  await window.clickButton('Dark');
  await window.waitForElement('html[data-theme=dark]');
  await window.clickButton('System');
  await window.fill('Site to add', 'Bank.Example', Key.ENTER);
  await window.clickButton('Off');
  await waitForSettings(/"bank.example" = "off"/);
  await window.fill("Secret's name", 'door', Key.TAB, site.url, Key.TAB, 'open-sesame', Key.ENTER);
  await window.waitForButton('Remove the secret door');

  await window.selectOption('Service', 'typesafe');
  await window.waitForText('typesafe is sent your goal');
  await window.fill('Key', 'made-up-key');
  await window.clickButton('Save the key');
  await window.waitForElement('[placeholder="A key is set"]');
  await window.auditAccessibility('settings');
  assert.doesNotMatch(desktop.readSettings(), /open-sesame|made-up-key/);

  await window.selectOption('Service', 'other');
  await window.fill('Service address', `${site.url}/v1/systemone`, Key.TAB);
  await waitForSettings(/decider = "http/);
  await window.clickButton('Test the connection');
  await window.waitForText('404', '[aria-label=Decider] [role=status]');
  assert.deepEqual(site.hits.splice(0), ['POST /v1/systemone']);
  site.pages['/v1/systemone'] = createMockDecider(0.9);
  await window.clickButton('Test the connection');
  await window.waitForText('It answered in', '[aria-label=Decider] [role=status]');

  const steps = ['door', 'gate'].map((secret) => ({ do: 'type', name: 'Passcode', secret }));
  await window.createTask(`${site.url}/door`, { steps });
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  assert.deepEqual(
    site.hits.filter((hit) => hit.includes('-')),
    ['open-sesame', 'low-water'],
  );
  assert.doesNotMatch(desktop.readJournal(), /open-sesame|low-water/);
});

test('prompts before sending a site in ask mode to the decider, and shows cost, replay and reduced margin', async () => {
  await window.clickButton('Settings');
  await window.fill('Site to add', '127.0.0.1', Key.ENTER);
  await waitForSettings(/"127.0.0.1" = "ask"/);
  await window.auditAccessibility('settings-sites');
  await window.createTask(`${site.url}/fruit`, { goal: 'choose a fruit', assertions: [{ textContains: 'is chosen' }] });
  await window.clickButton('Run');
  await window.waitForText('Send pages of 127.0.0.1', '#prompt');
  await window.auditAccessibility('consent');
  assert.deepEqual(site.hits, []);
  await window.clickButton('Approve');
  await window.waitForStatus('Complete');
  assert.equal(site.hits[0], 'POST /v1/systemone');

  await window.clickButton('Frame of step 1', 'Result');
  await window.waitForText('105 tokens · cost unknown', '[aria-label="Details of the step"]');
  await window.clickButton('Ask again');
  await window.fill('Goal to ask about', 'click Pears', Key.ENTER);
  await window.waitForText('Pears', '[aria-label="Asked again"] :not(.unused) > .chosen');
  await window.waitForText(/Apples.*0\.90/s, '[aria-label="In the run"] :not(.unused) > .chosen');
  await window.clickButton('Close');

  site.pages['/v1/systemone'] = createMockDecider(0.7);
  await window.clickButton('Run', 'Approve', 'Compare with another run');
  await window.click('[aria-label="Past runs"] li:nth-child(2) input');
  await window.clickButton('Compare');
  await window.waitForText(/same actions.*less sure at 1 step.*Apples.*margin shrank/s, 'main');
  await window.auditAccessibility('margin');
  await window.clickButton('Settings');
  await window.selectOption('Service', 'built-in');
  await window.waitForText('No page is sent anywhere');
});

test('confirms closing with a live run, then denies the open prompt and seals the journal', async () => {
  await window.createTask(site.url, buildClickTask('Delete the report'));
  await window.clickButton('Run');
  await window.waitForButton('Approve');
  await window.sendControlKey('q');
  await window.waitForText('1 live run will stop', 'dialog');
  await window.auditAccessibility('closing');
  await window.clickButton('Cancel');
  await window.waitForButton('Approve');
  await window.sendControlKey('q');
  // The window may exit before the driver responds.
  await (await window.waitForButton('Stop and close')).click().catch(() => undefined);
  await waitUntil('the window to close', () =>
    desktop.run('xdotool', 'search', '--name', '^Pilothouse$').then(
      () => false,
      () => true,
    ),
  );
  assert.deepEqual(
    desktop.readEvents('answered').map(({ outcome }) => outcome),
    ['no'],
  );
  assert.deepEqual(site.hits, []);
  await desktop.verifyLastRun();
});

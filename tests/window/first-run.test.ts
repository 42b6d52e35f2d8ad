import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { fetchOrderCount } from './support/mcp.ts';
import { buildButtonPage, buildClickTask, startSite, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({ '/': buildButtonPage('Apples') });
const window = useWindow();
const { desktop } = window;

test('pauses, steps, denies, approves and records a sample, placing exactly one order', async () => {
  await window.auditAccessibility('first-start');
  await window.clickButton('Order a kettle', 'Pause');
  await window.waitForText('Click a bar');
  const shopUrl = await window.getValue('Address');
  const [startedCount, actedCount] = ['step_started', 'acted'].map((type) => desktop.readEvents(type).length);
  // The held step may end a goal and have no action.
  const heldActionCount = desktop.readEvents('holding').at(-1)?.action ? 1 : 0;
  await window.clickButton('Step');
  await window.waitForText(new RegExp(`Step ${startedCount + 1} ·.*Click a bar`, 's'), '[aria-label=Decision]');
  assert.equal(desktop.readEvents('acted').length, actedCount + heldActionCount);
  await window.auditAccessibility('paused');

  await window.clickButton('Run');
  await window.waitForText('Place order', '#prompt');
  await window.waitForButton('Approve');
  await window.auditAccessibility('approval');
  await window.clickButton('Deny');
  await window.waitForStatus('Stopped for approval');
  assert.equal(await fetchOrderCount(shopUrl), 0);

  await window.clickButton('Record', 'Run', 'Approve');
  await window.waitForStatus('Complete');
  assert.equal(await fetchOrderCount(shopUrl), 1);
  await window.waitForButton('Open the video');
  await window.auditAccessibility('complete');
  const probe = await desktop.run(
    'ffprobe',
    '-v',
    'error',
    '-show_streams',
    '-of',
    'json',
    join(desktop.lastRunDirectory, 'recording.mp4'),
  );
  const [video] = JSON.parse(probe).streams;
  assert.equal(video.codec_name, 'h264');
  assert.ok(Number(video.duration) > 0.8, 'the video must include the approval delay');
});

test("offers a saved sample's video and updates its URL to the current shop", async () => {
  const shopUrl = await window.getValue('Address');
  await window.open(desktop.lastRunDirectory);
  await window.waitForButton('Open the video');
  const newShopUrl = await window.getValue('Address');
  assert.notEqual(newShopUrl, shopUrl);
  assert.ok((await fetch(`${newShopUrl}orders.json`)).ok);
});

test('shows one error for an unreachable URL typed without a scheme', async () => {
  const closedSite = await startSite({});
  closedSite.close();
  await window.clickButton('New task');
  await waitUntil('the URL field to have focus', () => window.driver.executeScript('return document.activeElement.id'));
  await window.sendKeys(closedSite.site.url.replace('http://', ''), Key.ENTER, 'click Apples', Key.ENTER);
  await window.waitForText(/127\.0\.0\.1.*(refused|REFUSED)/, '[aria-label=Outcome]');
  assert.equal(await window.getText('[role=alert], [role=log]'), '');
  await window.auditAccessibility('unreachable');
});

test('shows one error for a missing browser', async (context) => {
  context.after(() => desktop.writeSettings(''));
  desktop.writeSettings(`browser = "${desktop.getPath('no-such-browser')}"`);
  await window.createTask(site.url, 'click Apples');
  await window.clickButton('Run');
  await window.waitForText('no-such-browser', '[aria-label=Outcome]');
  assert.equal(await window.getText('[role=alert], [role=log]'), '');
});

test('shows one error for an invalid task file', async () => {
  await window.open(desktop.writeFile('bad.yaml', 'url: http://127.0.0.1/\nstepz: []'));
  await window.waitForText(/bad\.yaml.*stepz/s, '[role=alert]');
  await window.auditAccessibility('bad-task');
});

test('loads a task argument without running it, and shows each run control once', async () => {
  const runCount = desktop.listRuns().length;
  await window.open(desktop.writeFile('good.json', { url: site.url, ...buildClickTask('Apples') }));
  await window.waitForText('good.json', 'h1');
  await window.auditAccessibility('ready');
  assert.equal(desktop.listRuns().length, runCount);
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  assert.deepEqual(site.hits, ['Apples']);
  for (const name of ['Run', 'Pause', 'Step', 'Stop']) assert.equal((await window.findButtons(name)).length, 1, name);
});

test('shows the parse error of an invalid settings file', async () => {
  desktop.writeSettings('decidr = "x"');
  await window.clickButton('Settings');
  await window.waitForText(/settings\.toml.*decidr/s, 'main');
  await window.auditAccessibility('bad-settings');
  desktop.writeSettings('');
  await window.clickButton('Read it again');
  await window.waitForField('Service');
});

test('blocks network requests and unlisted Tauri commands in the web view', async () => {
  const isRejected = (expression: string) =>
    window.driver.executeScript(`return ${expression}.then(() => false, () => true)`);
  assert.ok(await isRejected(`fetch('${site.url}/hit?fetched', { mode: 'no-cors' })`));
  assert.ok(await isRejected("__TAURI_INTERNALS__.invoke('plugin:app|version')"));
  assert.deepEqual(site.hits, []);
});

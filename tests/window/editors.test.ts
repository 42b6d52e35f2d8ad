import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { buildClickTask, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({
  '/': `<h1 style="height: 100px">Berth for Marlinspike</h1><label>Boat <input id="boat"></label>
    <button onclick="hit(boat.value)">Look up</button><label><input type="checkbox" name="power" checked>Power</label>
    <p class="skipper">Skipper Wrenfield</p>`,
  '/papers': '<label>Licence <input type="file" onchange="hit(this.files[0].name)"></label><button>Next</button>',
});
const window = useWindow();
const { desktop } = window;
const clickControlBox = (name: string) => window.click(`[aria-label="Controls on the page"] [title*="${name}"]`);
const waitForFile = (name: string) =>
  waitUntil(`${name} to be written`, () => existsSync(desktop.getPath(name)) && statSync(desktop.getPath(name)).size);

test('builds a task by picking controls, saves it, and runs it to a step and to the end', async () => {
  await window.fill('Address', site.url);
  await window.fill('Notes on this site', 'Berths are listed by boat', Key.TAB);
  await window.clickButton('Pick steps from the page');
  await window.waitForText('Pick controls on the page', '#prompt');
  await clickControlBox('Boat');
  assert.deepEqual(await window.findButtons('Live'), [], 'the viewport must follow the live run');
  await window.fill('Filter the elements', 'look', Key.TAB, Key.ENTER);
  await window.fill('text of step 1', 'Curlew');
  await window.clickButton('Pick inputs from the page');
  await clickControlBox('Boat');
  await window.clickButton('Pick assertions from the page');
  await (await window.movePointer(150, 100)).click().perform();
  await window.waitForField('Text of assertion 1');
  await window.fill('Filter the elements', 'power', Key.TAB, Key.ENTER);
  await window.waitForField('Selector of assertion 2');
  await window.fill('Filter the elements', 'boat', Key.TAB, Key.ENTER);
  await window.fill('Text of assertion 3', 'Curlew');
  await window.clickButton('Add the address');
  await window.fill('Text of input 1', 'Dunlin');
  await window.auditAccessibility('editor');
  await window.clickButton('Save the task');
  await window.submitFileDialog('Save', desktop.getPath('berth.yaml'));
  await waitForFile('berth.yaml');
  assert.match(desktop.readFile('berth.yaml'), /type.*Boat.*Curlew.*click.*Look up.*inputs.*Dunlin/s);
  assert.match(
    desktop.readFile('berth.yaml'),
    /textContains: Berth for Marlinspike.*name=\\?"power.*checked: true.*#boat.*value: Curlew.*urlContains/s,
  );
  await window.clickButton('Done picking');
  await window.waitForStatus('Stopped by a user');

  await window.clickButton('Run to step 2');
  await window.waitForText("Breakpoint at the task's step 2");
  assert.deepEqual(site.hits, []);
  await window.clickButton('Run');
  await window.waitForText('Verified', '[aria-label=Outcome]');
  assert.deepEqual(site.hits, ['Curlew']);

  await window.clickButton('Task');
  assert.equal(await window.getValue('Notes on this site'), 'Berths are listed by boat');
  assert.doesNotMatch(desktop.readJournal(), /listed by boat/);
});

test('writes each export format', async () => {
  for (const [label, name, content] of [
    ['Task of exact steps', 'replay.yaml', /Look up/],
    ['Playwright test', 'replay.spec.ts', /@playwright\/test/],
    ['HTML report', 'report.html', /<!doctype html>/i],
  ] as const) {
    await window.clickButton('Export');
    if (name === 'replay.yaml') await window.auditAccessibility('export');
    await window.click('[aria-label=Export] button', label);
    await window.submitFileDialog('Save', desktop.getPath(name));
    await waitForFile(name);
    assert.match(desktop.readFile(name), content);
  }
});

test('styles, crops and previews a video, cancels a render, and writes an MP4 and a GIF', async () => {
  await window.clickButton('Video');
  await window.waitForText(/of [\d.]+ s/, '#duration');
  await window.fill('Place in the video', Key.PAGE_UP, Key.PAGE_UP, Key.PAGE_UP, Key.PAGE_UP);
  await window.auditAccessibility('video');
  await window.clickButton('Draw the crop');
  await window.sendShiftKeys(...Array<string>(6).fill(Key.ARROW_RIGHT));
  await window.auditAccessibility('crop');
  await window.sendKeys(Key.ENTER);
  // At quarter speed the video has thousands of large frames, so the render is still running at Cancel.
  await window.fill('Width', '3840');
  await window.fill('Speed', Key.HOME);
  await window.clickButton('Save an MP4');
  await window.submitFileDialog('Save', desktop.getPath('long.mp4'));
  await window.clickButton('Cancel');
  await window.waitForButton('Save an MP4');
  assert.deepEqual(
    readdirSync(desktop.directory).filter((name) => name.includes('long')),
    [],
  );

  await window.clickButton('True time', 'Back', 'Video');
  await window.waitForText('· 320×', '#duration');
  for (const [label, name, codec] of [
    ['Save an MP4', 'demo.mp4', 'h264'],
    ['Save a GIF', 'demo.gif', 'gif'],
  ]) {
    await window.clickButton(label);
    await window.submitFileDialog('Save', desktop.getPath(name));
    await window.waitForText(name, '[role=log]');
    assert.match(
      await desktop.run('ffprobe', '-v', 'error', '-show_streams', name),
      new RegExp(`codec_name=${codec}.*width=320`, 's'),
    );
  }
  await window.clickButton('Save the style');
  await window.submitFileDialog('Save', desktop.getPath('style.toml'));
  await waitForFile('style.toml');
  assert.match(desktop.readFile('style.toml'), /\[crop\].*width = 320/s);
  await window.clickButton('Clear the crop', 'Open a style file');
  await window.submitFileDialog('Open', desktop.getPath('style.toml'));
  await window.waitForButton('Clear the crop');
});

test('redacts a run with word, selector and rectangle masks, and the journal still verifies', async () => {
  assert.match(desktop.readJournal(), /Marlinspike.*Wrenfield/s);
  await window.fill('What to mask', 'Marlinspike', Key.ENTER);
  await window.selectOption('Mask by', 'selector');
  await window.fill('What to mask', 'p.skipper', Key.ENTER);
  await window.clickButton('Draw a mask');
  await (await window.movePointer(1100, 700, (await window.movePointer(900, 500)).press())).release().perform();
  await window.waitForText(/Area at \d+/, '[aria-label=Masks]');
  await window.clickButton('Redact the run for good');
  await window.auditAccessibility('confirm');
  await window.clickButton('Redact');
  await waitUntil('the redaction to be journaled', () => desktop.readEvents('redacted').length === 1);
  assert.doesNotMatch(desktop.readJournal(), /Marlinspike|Wrenfield/);
  await desktop.verifyLastRun();
  await window.clickButton('Back');
  await waitUntil(
    'the drawn area to be dark',
    async () => (await window.getRedChannel(1000, 600)) >= 30 && (await window.getRedChannel(1000, 600)) < 80,
  );
});

test('preserves comments and relative paths on save, and rejects a save over external changes', async () => {
  desktop.writeFile('papers/licence.txt', 'text');
  const buildTaskYaml = (...steps: string[]) =>
    `# Renews the licence\nurl: ${site.url}/papers\nsteps:\n${steps.join('')}`;
  const upload = '  - {do: upload, name: Licence, file: licence.txt, confirm: true} # beside this file\n';
  const file = desktop.writeFile('papers/task.yaml', buildTaskYaml("  - {do: hover, name: 'Back'} # 007\n", upload));
  await window.clickButton('Open a task or a run');
  await window.submitFileDialog('Open', file);
  await window.fill('name of step 1', 'Next');
  await window.clickButton('Move step 1 down', 'Save the task');
  await window.waitForText('Saved task.yaml', '[role=log]');
  assert.equal(desktop.readFile(file), buildTaskYaml(upload, '  - {do: hover, name: Next} # 007\n'));
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  await waitUntil('the file to be uploaded', () => site.hits.includes('licence.txt'));

  desktop.writeFile('papers/task.yaml', '# Edited elsewhere');
  await window.clickButton('Task');
  await window.fill('Name of the task', 'Renewal');
  await window.sendControlKey('s');
  await window.waitForText('has changed since it was opened', '[role=log]');
  assert.equal(desktop.readFile(file), '# Edited elsewhere');
  await window.click('[role=log] [aria-label=Dismiss]');
  await window.clickButton('Close Renewal');
  await window.waitForText('Your changes to "Renewal" are not saved', 'dialog');
  await window.clickButton('Discard');
});

test('keeps a draft selectable, and keeps invalid YAML with its error without running it', async () => {
  await window.createTask(site.url, buildClickTask('Look up'));
  await window.click('nav [aria-label=Runs] li:nth-child(2) button');
  await window.click('nav button', 'Not started');
  await window.clickButton('YAML');
  await window.fill('The task as YAML', 'stepz: 1');
  await window.waitForText('stepz', 'pre[role=status]');
  await window.auditAccessibility('yaml');
  await window.clickButton('Run');
  await window.waitForText('stepz', '[role=alert]');
  await window.clickButton('History', 'Back');
  await waitUntil(
    'the YAML text to be restored',
    async () => (await window.getValue('The task as YAML')) === 'stepz: 1',
  );
  assert.deepEqual(site.hits, []);
});

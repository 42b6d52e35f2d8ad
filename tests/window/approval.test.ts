import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const IBAN = 'GB82WEST12345698765432';
const site = await useSite({
  '/price': '$40.00',
  '/pay': `<form method="post" action="/paid"><h1>Pay the invoice</h1>
    <label>Payee <input value="&lt;img src=x&gt;Harbour Ltd"></label><label>Note <input size="30" value="${IBAN}"></label>
    <p>Total <b id="price">$40.00</b></p><button>Pay now</button></form>
    <script>setInterval(async () => { const now = await (await fetch('/price')).text(); if (now !== price.textContent) price.textContent = now }, 100)</script>`,
  '/paid': '<h1>Paid</h1>',
  '/files': buildButtonPage('Delete the report', 'Delete the photo', 'Keep it'),
  '/away': `<a id="away">Partner</a><script>away.href = 'http://localhost:' + location.port + '/arrived'</script>`,
  '/arrived': `<h1>Arrived</h1><script>hit('arrived')</script>`,
});
const window = useWindow();
const { desktop } = window;

test('sends nothing until the new prompt is approved when the price changes during a prompt', async () => {
  await window.createTask(`${site.url}/pay`, buildClickTask('Pay now'));
  await window.clickButton('Run');
  await window.waitForButton('Approve');
  await window.waitForText(/Amount\s+\$40\.00/, '#prompt');
  await window.waitForText(`POST ${site.url}/paid`, '#prompt');
  await window.waitForText('<img src=x>Harbour Ltd', '#prompt');
  await window.waitForElement('#prompt img[alt="The control on the page"]');

  assert.doesNotMatch(await window.getText(), new RegExp(IBAN));
  const revealButton = await window.waitForButton('•••• 5432');
  await window.driver.actions().move({ origin: revealButton, duration: 0 }).press().perform();
  await window.waitForText(IBAN, '#prompt');
  await window.driver.actions().release().perform();
  await window.waitForText('•••• 5432', '#prompt');

  site.pages['/price'] = '$400.00';
  await window.waitForText(/page changed.*\$400\.00/s, '#prompt');
  await window.auditAccessibility('lapsed');
  assert.deepEqual(site.hits, []);
  assert.deepEqual(
    desktop.readEvents('answered').map(({ outcome }) => outcome),
    ['lapsed'],
  );
  await window.clickButton('Approve');
  await window.waitForStatus('Complete');
  assert.deepEqual(site.hits, ['POST /paid']);
  assert.doesNotMatch(desktop.readJournal(), new RegExp(IBAN));
});

test('does not approve the next prompt on a double click or Enter', async () => {
  await window.createTask(`${site.url}/files`, buildClickTask('Delete the report', 'Delete the photo'));
  await window.clickButton('Run');
  const approve = await window.waitForButton('Approve');
  await window.driver.executeScript(`
    window.initiallyDisabled = [];
    new MutationObserver(() => {
      const button = [...document.querySelectorAll('#prompt button')].at(-1);
      if (button && !button.seen && document.querySelector('#prompt').textContent.includes('photo')) initiallyDisabled.push(button.disabled), (button.seen = true);
    }).observe(document.body, { childList: true, subtree: true })`);
  await window.driver.actions().doubleClick(approve).perform();
  await window.waitForText('Delete the photo', '#prompt h2');
  await window.waitForButton('Approve');
  await window.sendKeys(Key.ENTER, Key.SPACE);
  assert.deepEqual(await window.driver.executeScript('return initiallyDisabled'), [true]);
  await window.clickButton('Deny');
  await window.waitForStatus('Stopped for approval');
  assert.deepEqual(site.hits, ['Delete the report']);
});

test('continues with the instruction attached to a denial', async () => {
  await window.createTask(`${site.url}/files`, 'click Delete the report');
  await window.clickButton('Run');
  await window.fill('Instruction to go with a denial', 'click Keep it instead');
  await window.clickButton('Deny');
  await waitUntil('the other button to be clicked', () => site.hits.length > 0);
  assert.deepEqual(site.hits, ['Keep it']);
});

test('requires approval for an option that the user chose instead of the pick', async () => {
  await window.createTask(`${site.url}/files`, 'click Keep it');
  await window.clickButton('Step');
  await window.waitForText('Click a bar');
  await window.click('[aria-label="Controls on the page"] [title*=photo]');
  await window.waitForText('Delete the photo', '#prompt h2');
  await window.clickButton('Deny');
  await window.waitForStatus('Stopped for approval');
  assert.deepEqual(site.hits, []);
});

test('opens an out-of-scope URL after approval', async () => {
  await window.createTask(`${site.url}/away`, buildClickTask('Partner'));
  await window.clickButton('Run');
  await window.waitForText('localhost', '#prompt');
  await window.auditAccessibility('scope');
  assert.deepEqual(site.hits, []);
  await window.clickButton('Approve');
  await waitUntil('the page to load', () => site.hits.includes('arrived'));
});

test("lists a task's privileges, and applies blanket authorization to one run with a banner", async () => {
  const file = desktop.writeFile('cv.txt', 'text');
  const steps = [
    { do: 'click', name: 'Delete the report', confirm: true },
    { do: 'type', name: 'PIN', secret: 'pin' },
    { do: 'upload', name: 'CV', file },
  ];
  await window.createTask(`${site.url}/files`, { steps });
  await window.waitForText(/Delete the report.*pin.*cv\.txt/s, '[aria-label="What this task carries"]');
  await window.clickButton('Run');
  await window.waitForText('needs the secret "pin"', '[role=alert]');

  await window.clickButton('New task', 'Discard');
  await window.createTask(`${site.url}/files`, buildClickTask('Delete the photo'));
  await window.clickButton('Run options');
  await (await window.waitForField('Authorize everything in the next run')).click();
  await window.waitForText('Everything is authorized');
  await window.auditAccessibility('authorized');
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  await window.clickButton('Run');
  await window.clickButton('Deny');
  assert.deepEqual(site.hits, ['Delete the photo']);
});

test('treats an expired prompt as a denial', async () => {
  desktop.writeSettings('[budgets]\nask_timeout_ms = 500');
  await window.createTask(`${site.url}/files`, buildClickTask('Delete the report'));
  await window.clickButton('Run', 'Notes');
  await window.waitForText('Expired with no answer');
  assert.deepEqual(site.hits, []);
});

test('flags an approved action with an unknown outcome and warns before a rerun', async () => {
  await window.createTask(`${site.url}/files`, { steps: [{ do: 'click', name: 'Delete the photo', confirm: true }] });
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  // Truncate the journal to simulate a crash right after the click was sent.
  const lines = desktop.readJournal().split(/(?<=\n)/);
  writeFileSync(
    desktop.journalPath,
    lines.slice(0, lines.findLastIndex((line) => line.includes('"acting"')) + 1).join(''),
  );
  await waitUntil('the run to release its directory', async () => {
    await window.clickButton('Settings', 'History');
    await window.waitForText('on disk');
    return (await window.getText()).includes('outcome unknown');
  });
  await window.clickButton('Back', 'Run');
  await window.waitForText('Delete the photo', 'dialog');
  await window.clickButton('Cancel');
  assert.deepEqual(site.hits, ['Delete the photo']);
});

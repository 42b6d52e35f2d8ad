import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { getBinaryPath } from './support/desktop.ts';
import { buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({
  '/': buildButtonPage('Apples', 'Pears', 'Plums'),
  '/changing': buildButtonPage('Apples', 'Pears'),
  '/noisy': `<button onclick="document.body.style.background = 'navy'; console.error('<b>boom</b>'); fetch('/missing'); this.after('Now it is dark')">Darken</button>
    <button>Next</button>`,
  '/odd': `<style>.at { position: fixed; left: 100px; width: 300px; height: 80px; margin: 0 }</style>
    <button class="at" style="top: 100px">Apples</button><button class="at" style="top: 250px">Pears</button>
    <button class="at" style="top: 400px">Plums</button><div class="at" style="top: 400px; background: gold">A banner</div>
    <button hidden>Quinces</button><input aria-label="Note" style="margin-left: 600px"><p style="margin-left: 600px">Closed on Sundays</p>
    <ul style="margin-top: 900px">${Array.from({ length: 400 }, (_, berth) => `<li><a href="#">Berth ${berth}</a>`).join('')}</ul>`,
  '/facts': '<h1>Harbour</h1><p>The harbour opens at six in the morning.</p><p>Mooring costs 12 euros a night.</p>',
});
const window = useWindow();
const { desktop } = window;

async function assertFirstStepDetails() {
  await window.clickButton('Frame of step 1');
  await waitUntil('the "before" frame to be white', async () => (await window.getRedChannel(1240, 760)) > 200);
  await window.waitForElement('[aria-label="Click point"]');
  await window.clickButton('After');
  await waitUntil('the "after" frame to be navy', async () => (await window.getRedChannel(1240, 760)) < 50);
  await window.clickButton('Before', 'Result');
  await window.waitForText(
    /observe.*model.*act.*settle.*Effect seen.*<b>boom<\/b>.*\+ .*Now it is dark/s,
    '[aria-label="Details of the step"]',
  );
  await window.waitForText('/missing', '[aria-label="Details of the step"]');
}

test('shows the same details of a past step in a live run and in the saved run', async () => {
  await window.createTask(`${site.url}/noisy`, {
    steps: [{ do: 'goal', goal: 'click Darken' }, ...buildClickTask('Next').steps, { do: 'wait', person: 'Wait' }],
  });
  await window.clickButton('Run options');
  await window.fill('Slow motion', Key.ARROW_RIGHT, Key.ESCAPE);
  await window.clickButton('Run');
  await window.waitForElement('#prompt');
  await assertFirstStepDetails();
  await window.clickButton('Request', 'Enlarge the details');
  await window.waitForText('click_target', 'pre');
  await window.auditAccessibility('request');
  await window.clickButton('Received', 'Show the decision again');
  await window.waitForText('probability', 'pre');
  await window.clickButton('Notes');
  await window.fill('Your note', 'written live', Key.ENTER);
  await window.waitForText('written live', '[aria-label=Notes]');
  await window.clickButton('Stop');
  await window.waitForStatus('Stopped by a user');

  await window.open(desktop.lastRunDirectory);
  await assertFirstStepDetails();
  await window.auditAccessibility('look-back');
  await window.clickButton('Notes');
  await window.fill('Your note', 'written later', Key.ENTER);
  await window.waitForText(/written live.*written later/s, '[aria-label=Notes]');
  const notes = await window.driver.findElements({ css: '[aria-label=Notes] > li' });
  await window.waitForText(`Notes\n${notes.length}\n`, '[aria-label=Details]');
  await window.auditAccessibility('notes');
  await window.sendKeys(Key.TAB);
  await window.fill('Scrub through the steps', ']');
  await window.waitForText('Step 2', '[aria-label=Decision] h2');
  await desktop.verifyLastRun();
});

test('links table and box highlights, tints boxes by probability and dims unused questions', async () => {
  await window.createTask(`${site.url}/odd`, 'click Apples');
  await window.clickButton('Step', 'Elements');
  await window.waitForText('Click a bar');
  await (await window.movePointer(250, 290)).perform();
  await window.waitForText('Pears', '[aria-label=Elements] .highlighted');
  await window.driver
    .actions()
    .move({ origin: await window.waitForElement('[aria-label=Elements] button', 'Apples'), duration: 0 })
    .perform();
  await window.waitForElement('[aria-label="Controls on the page"] .highlighted[title*=Apples]');
  const getTint = async (name: string) =>
    Number(
      await window.driver.executeScript(
        'return arguments[0].style.getPropertyValue("--tint")',
        await window.waitForElement(`[aria-label="Controls on the page"] [title*=${name}]`),
      ),
    );
  assert.ok((await getTint('Apples')) > 2 * (await getTint('Pears')));
  await window.waitForElement('[aria-label=Decision] .unused');
});

test('shows the rule and the features behind an option, and marks a question that was not scored', async () => {
  await (await window.waitForElement('[aria-label="Control to click"] button', 'features')).click();
  await window.waitForText(/rule\s+click.*label match/s, '[aria-label="Control to click"] [aria-label=Features]');
  await window.waitForText('not scored', '[aria-label=Decision] [aria-label="Bot wall"]');
});

test('explains low-scored, covered, hidden and truncated controls, live and at a past step', async () => {
  const resultsSelector = 'section[aria-label="Why not this?"] li';
  await window.clickButton('Why not this?');
  await (await window.movePointer(250, 290)).click().perform();
  await window.waitForText(/scored low.*Pears/s, resultsSelector);
  await window.auditAccessibility('why-not');
  await window.fill('Name of the control', 'Plums', Key.ENTER);
  await window.waitForText(/Covered.*banner/s, resultsSelector);
  await window.fill('Name of the control', 'Quinces', Key.ENTER);
  await window.waitForText('Hidden', resultsSelector);
  await window.fill('Name of the control', 'Berth 250', Key.ENTER);
  await window.waitForText('Cut by the budget', resultsSelector);
  await window.clickButton('Stop');
  await window.waitForStatus('Stopped by a user');
  await window.fill('Name of the control', 'Plums', Key.ENTER);
  await window.waitForText(/Covered.*banner/s, resultsSelector);
  await window.fill('Name of the control', 'sundays', Key.ENTER);
  await window.waitForText(/Not a control.*Closed on Sundays/s, resultsSelector);
  await window.sendKeys(Key.ESCAPE);
  assert.equal(await window.getText(resultsSelector), '');
});

test('replays a past decision with another goal and shows both results', async () => {
  await window.clickButton('Ask again');
  await window.fill('Goal to ask about', 'click Pears', Key.ENTER);
  await window.waitForText('Pears', '[aria-label="Asked again"] :not(.unused) > .chosen');
  await window.waitForText('Apples', '[aria-label="In the run"] :not(.unused) > .chosen');
  await window.auditAccessibility('ask-again');
  await window.clickButton('Close');
});

test('shows facts with their quotes and sources in the notes', async () => {
  await window.createTask(`${site.url}/facts`, 'How much does mooring cost?');
  await window.clickButton('Run', 'Notes');
  await window.waitForText(/12 euros.*\/facts/s, '[aria-label=Notes] blockquote');
  await window.waitForText('12 euros', '[aria-label=Outcome]');
  await window.auditAccessibility('answer');
});

test('opens a failed run at the failing step and compares it with a passing run', async () => {
  const task = desktop.writeFile('task.json', { url: `${site.url}/changing`, ...buildClickTask('Apples', 'Pears') });
  await window.open(task);
  await window.clickButton('Run');
  await window.waitForStatus('Complete');
  site.pages['/changing'] = buildButtonPage('Apples', 'Peaches');
  desktop.writeSettings('[budgets]\nstep_timeout_ms = 300');
  await window.clickButton('Run');
  await window.waitForStatus('Blocked');

  await window.open();
  await window.clickButton('Open a task or a run');
  await window.submitFileDialog('Open', desktop.journalPath);
  await window.waitForText(/Pears.*Target not found/s, '[aria-label=Outcome]');
  await window.waitForText('Pears', '[aria-label=Steps] [aria-current=true]');
  await window.auditAccessibility('failed');

  await window.clickButton('Compare with another run');
  await window.click('[aria-label="Past runs"] li:nth-child(2) input');
  await window.clickButton('Compare');
  await window.waitForText(/part at step 2.*- .*Pears.*\+ .*Peaches/s);
  await window.auditAccessibility('compare');
  const diffOutput = await desktop
    .run(getBinaryPath('pilothouse'), 'diff', ...desktop.listRuns().slice(-2))
    .catch(({ stdout }: { stdout: string }) => stdout);
  assert.match(diffOutput, /diverge at action 2.*- .*Pears.*\+ .*Peaches/s);
});

test('shows a recovery in the notes', async () => {
  await window.createTask(site.url, { goal: 'click Apples', assertions: [{ textContains: 'Sold out' }] });
  await window.clickButton('Run', 'Notes');
  await window.waitForText(/recovery.*Asking again/s, '[aria-label=Notes]');
});

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({
  '/': buildButtonPage('Apples', 'Pears', 'Plums'),
  '/first': '<a href="/">Fruit</a>',
  '/form': `<label>Nickname <input oninput="hit(this.value)"></label>`,
  '/sign-in': `<style>input { position: fixed; left: 100px; width: 400px; height: 60px; margin: 0 }</style>
    <form style="height: 3000px" onsubmit="hit(this.who.value + '/' + this.word.value); return false">
    <input name="who" aria-label="Account" style="top: 100px"><input name="word" type="password" aria-label="Password" style="top: 300px">
    <button hidden></button></form><script>onscrollend = () => hit('scrolled')</script>`,
});
const window = useWindow();
const { desktop } = window;

async function holdFirstDecision(task: string | object, path = '/') {
  await window.createTask(site.url + path, task);
  await window.clickButton('Step');
  await window.waitForText('Click a bar');
}

async function stopRun() {
  await window.clickButton('Stop');
  await window.waitForStatus('Stopped by a user');
}

for (const [element, selector] of [
  ['bar', '[aria-label=Decision] .selectable'],
  ['row', '[aria-label=Elements] button'],
  ['box', '[aria-label="Controls on the page"] [title*=Pears]'],
]) {
  test(`overrides the pick on a ${element} click, with no new request`, async () => {
    await holdFirstDecision('click Apples');
    await window.waitForText(/Step 1 · CLICK \[\d+\]/);
    await window.click(selector, element === 'box' ? '' : 'Pears');
    await window.waitForText('your choice', '[aria-label=Steps]');
    await waitUntil('the click to reach the page', () => site.hits.length > 0);
    await stopRun();
    assert.deepEqual(site.hits, ['Pears']);
    const journal = desktop.readJournal();
    assert.match(
      journal.slice(journal.indexOf('"overridden"'), journal.indexOf('"acting"', journal.indexOf('"overridden"'))),
      /^(?!.*"decided")/s,
    );
    assert.equal(desktop.readEvents('overridden').length, 1);
  });
}

test('edits the goal and adds an instruction while paused', async () => {
  await holdFirstDecision('click Apples');
  await window.clickButton('Instruct');
  await window.fill('Edit the goal', 'click Plums');
  await window.auditAccessibility('instruct');
  await window.clickButton('Apply');
  await window.waitForText('Plums', '[aria-label=Steps]');
  await window.clickButton('Step');
  await waitUntil('the click to reach the page', () => site.hits.length > 0);
  await window.clickButton('Instruct');
  await window.fill('Add an instruction', 'then click Pears', Key.ENTER);
  await window.clickButton('Notes');
  await window.waitForText('then click Pears', '[aria-label=Notes]');
  await stopRun();
  assert.deepEqual(site.hits, ['Plums']);
});

test('applies a keyboard-drawn mask to later frames and adds it to the task', async () => {
  await holdFirstDecision('click Apples');
  await waitUntil('the page to be white', async () => (await window.getRedChannel(100, 30)) > 200);
  await window.clickButton('Mask part of the page');
  await window.sendKeys(Key.ARROW_RIGHT);
  await window.auditAccessibility('live-mask');
  await window.sendKeys(Key.ENTER, Key.ESCAPE);
  await waitUntil('the masked area to be dark', async () => (await window.getRedChannel(100, 30)) < 100);
  await window.clickButton('Task');
  await window.waitForText('Area at 20, 0, 200×100', '[aria-label=Masks]');
  await stopRun();
});

test('prompts for a missing value', async () => {
  await window.createTask(`${site.url}/form`, 'enter my nickname');
  await window.clickButton('Run');
  await window.fill('Nickname', 'Skipper');
  await window.auditAccessibility('value');
  await window.clickButton('Use this value');
  await waitUntil('the value to be typed', () => site.hits.includes('Skipper'));
});

test('forwards mouse, keys, paste and scroll during takeover without storing the password', async () => {
  await window.createTask(`${site.url}/sign-in`, { steps: [{ do: 'wait', person: 'Sign in, please' }] });
  await window.fill('Name of the task', 'mate');
  await window.sendControlKey('a');
  await window.sendControlKey('c');
  await window.clickButton('Run', 'Use the page');
  await window.waitForStatus('You have the page');
  await (await window.movePointer(300, 130)).click().perform();
  await window.sendKeys('First ');
  await window.sendControlKey('v');
  await window.sendKeys(Key.TAB, 'tide-9!Xq', Key.BACK_SPACE, Key.ENTER);
  await waitUntil('the form to be submitted', () => site.hits.length > 0);
  assert.deepEqual(site.hits, ['First mate/tide-9!X']);
  await window.desktop.run('xdotool', 'mousemove', '600', '300', 'click', '5');
  await waitUntil('the page to scroll', () => site.hits.includes('scrolled'));
  await window.auditAccessibility('take-over');
  await window.clickButton('Hand back');
  await window.waitForStatus('Complete');
  assert.ok(desktop.readEvents('person_acted').length > 1);
  assert.doesNotMatch(desktop.readJournal(), /tide-9/);
});

test('pauses at URL, operation and step breakpoints', async () => {
  await window.createTask(`${site.url}/form`, {
    steps: [
      { do: 'hover', name: 'Nickname' },
      { do: 'type', name: 'Nickname', text: 'x' },
      { do: 'navigate', url: `${site.url}/first` },
      ...buildClickTask('Fruit', 'Apples', 'Pears').steps,
    ],
  });
  await window.clickButton('Breakpoints');
  await (await window.waitForField('type')).click();
  await window.fill('Addresses holding', '/first', Key.TAB, '6');
  for (const cause of ['Breakpoint on type', 'URLs with "/first"', 'Breakpoint at step 6']) {
    await window.clickButton('Run');
    await window.waitForText(cause);
  }
  assert.deepEqual(site.hits, ['x', 'Apples']);
  await stopRun();
});

test('counts and then pauses the steps below a confidence threshold', async () => {
  await window.createTask(site.url, 'click Apples');
  await window.clickButton('Run');
  await window.waitForElement('[aria-label=Outcome]');
  await window.clickButton('Breakpoints');
  await window.waitForText('Would have paused 0 of');
  await window.fill('Top probability below', Key.END);
  await window.waitForText(/Would have paused [1-9]/);
  await window.sendKeys(Key.HOME);
  await window.waitForText('Would have paused 0 of');
  await window.fill('Lead over the next below', Key.END);
  await window.waitForText(/Would have paused [1-9]/);
  await window.auditAccessibility('breakpoints');
  await window.clickButton('Run');
  await window.waitForText('Doubt about');
  await window.clickButton('Breakpoints');
  await window.fill('Lead over the next below', Key.HOME, Key.ESCAPE);
  await stopRun();
});

test('delays each action in slow motion, and pauses, steps and stops by keyboard', async () => {
  await window.createTask(site.url, buildClickTask('Apples', 'Pears', 'Plums', 'Apples', 'Pears'));
  await window.clickButton('Run options');
  await window.fill('Slow motion', Key.END, Key.ESCAPE);
  await window.sendControlKey(Key.ENTER);
  await waitUntil('the first click to reach the page', () => site.hits.length > 0);
  await window.sendKeys(Key.F8);
  await window.waitForStatus('Paused');
  const actingTime = desktop.readJournal().match(/"at_ms":(\d+),"step":1,[^\n]*"acting"/);
  assert.ok(Number(actingTime?.[1]) >= 3000);
  const hitCount = site.hits.length;
  await window.sendKeys(Key.F9);
  await waitUntil('one more click to reach the page', () => site.hits.length === hitCount + 1);
  await window.sendControlKey('.');
  await window.waitForStatus('Stopped by a user');
  await window.sendKeys('?');
  await window.waitForText('Run one step', 'dialog');
  await window.auditAccessibility('shortcuts');
});

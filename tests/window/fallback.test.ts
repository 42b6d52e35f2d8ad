import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Key } from 'selenium-webdriver';

import { MEASURED_PROBABILITY, REASON, STATED_PROBABILITY, type Script, buildReply } from '../providers/mock-chat.ts';
import { buildButtonPage, useSite } from './support/site.ts';
import { useWindow, waitUntil } from './support/window.ts';

const script: Script = {
  getChoices: () => ({ operation: 'CLICK', click_target: 'Q4 ledger' }),
  getTexts: () => ({ Requirements: { requirements: [{ kind: 'action', text: 'Show the annual figures' }] } }),
};
let hasLogprobs = false;
const site = await useSite({
  '/': buildButtonPage('Help', 'Q4 ledger'),
  '/v1/chat/completions': (body) => JSON.stringify(buildReply('openai', script, body, hasLogprobs)),
});
const window = useWindow();

test('configures a chat model as the fallback, and shows who decided, why, and how it was scored', async () => {
  const decider = `chat:${site.url}/v1`;
  await window.clickButton('Settings');
  await window.selectOption("Fallback's service", 'chat');
  await window.fill("Fallback's service address", `${site.url}/v1`, Key.TAB);
  await window.fill("Fallback's model", 'small', Key.TAB);
  await window.fill("Fallback's input price", '1', Key.TAB, '10', Key.TAB);
  const savedPattern = /fallback_decider = "chat:http.*fallback_model = "small".*input = 1.0\noutput = 10.0/s;
  await waitUntil('the fallback to be saved', () => savedPattern.test(window.desktop.readSettings()));
  await window.clickButton('Test the fallback');
  await window.waitForText('It answered in', '[aria-label="Fallback decider"] [role=status]');
  await window.auditAccessibility('fallback-settings');

  await window.createTask(site.url, { goal: 'Click Annual figures', assertions: [{ textContains: 'is chosen' }] });
  for (const [source, probability] of [
    ['stated', STATED_PROBABILITY],
    ['measured', MEASURED_PROBABILITY],
  ] as const) {
    hasLogprobs = source === 'measured';
    await window.clickButton('Run');
    await window.waitForText(`${source} probabilities`, '[aria-label=Decision]');
    await window.waitForStatus('Complete');
    const text = await window.getText('[aria-label=Decision]');
    for (const expected of [`Decided by ${decider}`, 'Escalated.', 'Annual figures', REASON, probability.toFixed(2)])
      assert.ok(text.includes(expected), `${expected} is not in ${text}`);
    await window.waitForElement('[aria-label=Steps] .chip', 'fallback');
    await window.auditAccessibility(`fallback-${source}`);
  }
  await window.click('[aria-label=Steps] button');
  await window.waitForText('Decided by built-in', '[aria-label=Decision]');
});

// Tests of approval by the MCP client's user, with no window open.

import assert from 'node:assert/strict';
import { type TestContext, after, test } from 'node:test';

import type { ElicitResult } from '@modelcontextprotocol/sdk/types.js';

import { Desktop, getBinaryPath } from './support/desktop.ts';
import { connectMcpClient, connectMcpClient2026, formatResult, startShop } from './support/mcp.ts';
import { HIDDEN_DELETE_PAGE, buildButtonPage, useSite } from './support/site.ts';
import { waitUntil } from './support/window.ts';

const APPROVAL: ElicitResult = { action: 'accept', content: { approve: true } };
const site = await useSite({
  '/': buildButtonPage('Red', 'Delete the report', 'Delete the photo'),
  '/user': HIDDEN_DELETE_PAGE,
  '/late': `<h1>Ada Lovelace</h1><script>const timer = setInterval(async () => {
    if (await (await fetch('/signal')).text() === 'go') clearInterval(timer), window.sent ??= fetch('/api/users/7', { method: 'DELETE' })
  }, 100)</script>`,
  '/api/users/7': '{}',
});
const desktop = new Desktop();
desktop.serverEnv.PILOTHOUSE_DESK = desktop.getPath('desk');
after(() => desktop.close());

const listOutcomes = () => desktop.readEvents('answered').map(({ outcome }) => outcome);

for (const [protocol, connect] of [
  ['2025-11-25', connectMcpClient],
  ['2026-07-28', connectMcpClient2026],
] as const) {
  /** Connects a client that gives `answers` in order, and collects the messages that it is asked. */
  async function connectWithAnswers(context: TestContext, answers: ElicitResult[], args: string[] = []) {
    const messages: string[] = [];
    const onElicit = (message: string) => answers[messages.push(message) - 1];
    return { messages, ...(await connect(context, desktop, { args, onElicit })) };
  }

  test(`${protocol}: places the order only when the form is accepted and approved`, async (context) => {
    const shop = await startShop(desktop);
    const answers: ElicitResult[] = [
      { action: 'decline' },
      { action: 'cancel' },
      { action: 'accept', content: { approve: false, instruction: 'Ask me tomorrow' } },
      APPROVAL,
    ];
    const { callTool, messages } = await connectWithAnswers(context, answers, shop.args);
    assert.doesNotMatch(await callTool('act', { steps: shop.checkoutSteps }), /^failed/);
    const placeOrder = () => callTool('act', { do: 'click', name: 'Place order' });
    assert.match(await placeOrder(), /^failed: needs_confirmation/);
    assert.match(await placeOrder(), /^failed: needs_confirmation/);
    assert.match(await placeOrder(), /^failed: .*Ask me tomorrow/);
    assert.equal(await shop.getOrderCount(), 0);
    assert.match(await placeOrder(), /has been placed/);
    assert.equal(await shop.getOrderCount(), 1);
    assert.equal(messages.length, 4);
    assert.match(messages[3], /Place order.*Amount: \$.*Falmouth/s);
    assert.doesNotMatch(messages[3], /always/i);
  });

  test(`${protocol}: asks for each sensitive step of a call, and runs no step twice`, async (context) => {
    const { callTool, messages } = await connectWithAnswers(context, [APPROVAL, APPROVAL]);
    const names = ['Red', 'Delete the report', 'Delete the photo'];
    const steps = [{ do: 'navigate', url: site.url }, ...names.map((name) => ({ do: 'click', name }))];
    assert.doesNotMatch(await callTool('act', { steps }), /^failed/);
    assert.equal(messages.length, 2);
    await waitUntil('the last click to be reported', () => site.hits.length >= names.length);
    assert.deepEqual(site.hits, names);
  });

  test(`${protocol}: sends a held request once, after its approval`, async (context) => {
    const { client, callTool, messages } = await connectWithAnswers(context, [{ action: 'decline' }, APPROVAL]);
    await callTool('navigate', { url: `${site.url}/user` });
    assert.match(await callTool('act', { do: 'click', name: 'Tidy up' }), /^failed: needs_confirmation/);
    assert.deepEqual(site.hits, []);
    assert.doesNotMatch(await callTool('act', { do: 'click', name: 'Tidy up' }), /^failed/);
    await callTool('wait', { text: 'User is gone' });
    assert.deepEqual(site.hits, ['DELETE /api/users/7']);
    assert.match(messages[1], /DELETE \S+\/api\/users\/7.*Object: .*Ada Lovelace.*Tidy up/s);

    await client.close();
    const search = ['approvals', '--json', desktop.lastRunDirectory.split('/').at(-1) ?? ''];
    const approvals: Record<string, string>[] = JSON.parse(await desktop.run(getBinaryPath('pilothouse'), ...search));
    assert.deepEqual(
      approvals.map(({ outcome, client, site, request }) => [outcome, client, site, request].join()),
      ['approved', 'denied'].map((outcome) => `${outcome},Test client,127.0.0.1,DELETE /api/users/7`),
    );
  });

  test(`${protocol}: asks at the next call about a request that was held between calls`, async (context) => {
    site.pages['/signal'] = 'wait';
    const { callTool, messages } = await connectWithAnswers(context, [APPROVAL]);
    await callTool('navigate', { url: `${site.url}/late` });
    site.pages['/signal'] = 'go';
    await waitUntil('the request to be held', () => desktop.readEvents('asked').length === 1);
    assert.deepEqual(site.hits, []);
    assert.match(await callTool('observe'), /Ada Lovelace/);
    assert.match(messages[0], /DELETE \S+\/api\/users\/7/);
    await waitUntil('the request to arrive', () => site.hits.length > 0);
    assert.deepEqual(site.hits, ['DELETE /api/users/7']);
  });
}

test('2025-11-25: closes the prompt of a cancelled call unanswered', async (context) => {
  const [cancel, lateAnswer] = [new AbortController(), Promise.withResolvers<ElicitResult>()];
  const onElicit = () => (cancel.abort(), lateAnswer.promise);
  const { callTool } = await connectMcpClient(context, desktop, { onElicit });
  await callTool('navigate', { url: `${site.url}/user` });
  await assert.rejects(callTool('act', { do: 'click', name: 'Tidy up' }, { signal: cancel.signal }), /abort/i);
  await waitUntil('the prompt to close', () => listOutcomes().length > 0);
  lateAnswer.resolve(APPROVAL);
  assert.match(await callTool('observe'), /^failed: needs_confirmation/);
  assert.doesNotMatch(await callTool('wait', { text: 'Request failed' }), /^failed/);
  assert.deepEqual([site.hits, listOutcomes()], [[], ['expired']]);
});

test('2026-07-28: stops without a form if the client does not support elicitation', async (context) => {
  const { callTool } = await connectMcpClient2026(context, desktop);
  await callTool('navigate', { url: site.url });
  assert.match(await callTool('act', { do: 'click', name: 'Delete the report' }), /^failed: needs_confirmation/);
  assert.deepEqual(site.hits, []);
});

/** Connects a 2026-07-28 client whose retries the test makes itself. */
async function connectWithManualRetries(context: TestContext, url: string, args: string[] = []) {
  const onElicit = () => assert.fail('the client must not answer a form itself');
  const { client, callTool } = await connectMcpClient2026(context, desktop, { args, onElicit });
  await callTool('navigate', { url });
  async function click(name: string, retry: { requestState?: string; inputResponses?: object } = {}) {
    const request = { name: 'act', arguments: { do: 'click', name }, ...retry };
    return (await client.callTool(request, { allowInputRequired: true })) as unknown as { requestState: string };
  }
  const approve = (name: string, requestState?: string) =>
    click(name, { requestState, inputResponses: { prompt: APPROVAL } });
  return { client, callTool, click, approve };
}

const INVALID_STATE = { code: -32602, message: /nothing was approved/ };

test('2026-07-28: accepts a state once, and only for the call that it was issued for', async (context) => {
  const { callTool, click, approve } = await connectWithManualRetries(context, site.url);
  const name = 'Delete the report';
  const invalidRetries = [
    (state: string) => approve('Delete the photo', state),
    (state: string) => approve(name, `${state}0`),
    () => approve(name),
  ];
  for (const retry of invalidRetries) {
    const { requestState } = await click(name);
    await assert.rejects(retry(requestState), INVALID_STATE);
    await assert.rejects(approve(name, requestState), INVALID_STATE);
  }
  // A retry without a response gets the same form again, with a new state.
  const first = await click(name);
  const second = await click(name, { requestState: first.requestState });
  assert.notEqual(second.requestState, first.requestState);
  assert.deepEqual(site.hits, []);

  assert.match(formatResult(await approve(name, second.requestState)), /is chosen/);
  await assert.rejects(approve(name, second.requestState), INVALID_STATE);
  await callTool('observe');
  assert.deepEqual([site.hits, listOutcomes()], [[name], ['no', 'no', 'no', 'yes']]);
});

test('2026-07-28: another call closes the prompt of a held request unanswered', async (context) => {
  const { callTool, click, approve } = await connectWithManualRetries(context, `${site.url}/user`);
  const { requestState } = await click('Tidy up');
  assert.match(await callTool('observe'), /^failed: needs_confirmation/);
  assert.doesNotMatch(await callTool('wait', { text: 'Request failed' }), /^failed/);
  await assert.rejects(approve('Tidy up', requestState), INVALID_STATE);
  assert.deepEqual([site.hits, listOutcomes()], [[], ['expired']]);
});

test('2026-07-28: an approval after the timeout runs nothing, and the session does not complete', async (context) => {
  const { client, click, approve } = await connectWithManualRetries(context, site.url, ['--ask-timeout-ms', '1000']);
  const { requestState } = await click('Delete the report');
  await waitUntil('the prompt to expire', () => listOutcomes().includes('expired'));
  assert.match(formatResult(await approve('Delete the report', requestState)), /^failed: needs_confirmation.*expired/);
  await client.close();
  assert.deepEqual(site.hits, []);
  assert.match(JSON.stringify(desktop.readEvents('finished')), /"status":"needs_confirmation"/);
});

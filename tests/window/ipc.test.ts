import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';

import { getBinaryPath } from './support/desktop.ts';
import { connectMcpClient, connectMcpClient2026, startShop } from './support/mcp.ts';
import { buildButtonPage, buildClickTask, useSite } from './support/site.ts';
import { waitUntil, useWindow } from './support/window.ts';

const site = await useSite({ '/': buildButtonPage('Delete the report') });
const window = useWindow();
const { desktop } = window;

/** Connects an MCP client and fills in the demo shop's checkout form. */
async function connectAtCheckout(context: TestContext) {
  const { args, checkoutSteps, getOrderCount } = await startShop(desktop);
  const { callTool } = await connectMcpClient(context, desktop, { args });
  assert.match(await callTool('act', { steps: checkoutSteps }), /Falmouth/);
  return { callTool, getOrderCount, placeOrder: () => callTool('act', { do: 'click', name: 'Place order' }) };
}

test('requires window approval for an MCP checkout, and rejects calls after Revoke', async (context) => {
  const { callTool, placeOrder, getOrderCount } = await connectAtCheckout(context);
  await window.waitForText('Test client', 'nav');
  const denied = placeOrder();
  await window.waitForText(/Place order.*\$14\.00.*Falmouth/s, '#prompt');
  await window.waitForText(/127\.0\.0\.1\s+\$14\.00.*Test client\s+\d:\d\d left/s, 'ul[aria-label="Waiting for you"]');
  await window.auditAccessibility('desk');
  await window.clickButton('Deny');
  assert.match(await denied, /needs_confirmation/);
  assert.equal(await getOrderCount(), 0);

  const approved = placeOrder();
  await window.clickButton('Approve');
  assert.match(await approved, /has been placed/);
  assert.equal(await getOrderCount(), 1);
  await window.clickButton('Request');
  await window.waitForText(/Test client.*has been placed/s, '[aria-label="Details of the step"]');

  await window.clickButton('Revoke');
  await window.waitForStatus('Stopped by a user');
  assert.match(await callTool('observe'), /^failed/);
  assert.match(await callTool('navigate', { url: site.url }), /^failed/);
});

test('shows a session whose prompt was denied as stopped, under the name of its client', async (context) => {
  const { client, callTool } = await connectMcpClient2026(context, desktop, { onElicit: () => assert.fail() });
  await callTool('navigate', { url: site.url });
  const denied = callTool('act', { do: 'click', name: 'Delete the report' });
  await window.click('ul[aria-label="Waiting for you"] button');
  await window.clickButton('Deny');
  assert.match(await denied, /needs_confirmation/);
  await client.close();
  await window.waitForStatus('Stopped for approval');
  await window.clickButton('History');
  await window.waitForText(
    /^\s*Test client\s+Denied: .*Delete the report.*Stopped for approval/s,
    '[aria-label="Past runs"] li:first-child',
  );
  await window.clickButton('Back');
});

test('shows the prompts of a command started with --inspect', async () => {
  const task = desktop.writeFile('task.json', { url: site.url, ...buildClickTask('Delete the report') });
  const result = desktop.run(getBinaryPath('pilothouse'), 'run', task, '--inspect', '--json');
  await window.waitForText('Delete the report', '#prompt');
  await window.clickButton('Approve');
  assert.equal(JSON.parse(await result).status, 'complete');
  await waitUntil('the click to reach the page', () => site.hits.length === 1);
});

test('denies a prompt when the window disconnects or is not open', async (context) => {
  const withWindow = await connectAtCheckout(context);
  const pendingOrder = withWindow.placeOrder();
  await window.waitForButton('Approve');
  await window.quit();
  assert.match(await pendingOrder, /^failed/);
  assert.equal(await withWindow.getOrderCount(), 0);

  const withoutWindow = await connectAtCheckout(context);
  assert.match(await withoutWindow.placeOrder(), /needs_confirmation/);
  assert.equal(await withoutWindow.getOrderCount(), 0);
});

// Tests of the MCP server with no window open.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';

import { Desktop } from './support/desktop.ts';
import { connectMcpClient } from './support/mcp.ts';
import { buildButtonPage, useSite } from './support/site.ts';

const rows = Array.from(
  { length: 900 },
  (_, row) => `<tr><td>Part ${row}<td>Shelf ${row}<td><button>Pick ${row}</button>`,
);
const site = await useSite({
  '/': `${buildButtonPage('Red', 'Blue', 'Delete all')}<p>Card 4242 4242 4242 4242</p><a href="/parts" target="_blank">Parts</a>
    <label>File <input type="file" onchange="hit(this.files[0].name)"></label>`,
  '/parts': `<h1>Parts</h1><table>${rows.join('')}</table>`,
});
const desktop = new Desktop();
desktop.serverEnv.PILOTHOUSE_DESK = desktop.getPath('desk');
after(() => desktop.close());

const findRef = (view: string, name: string) => Number(new RegExp(`\\[(\\d+)\\] \\w+ "${name}"`).exec(view)?.[1]);

test('reads, acts and reports changes through the direct tools', async (context) => {
  const { client, callTool } = await connectMcpClient(context, desktop);
  assert.equal((await client.listTools()).tools.length, 10);
  assert.match(await callTool('observe'), /^failed: No page is open/);
  // Navigating to the same URL again must return the full view, not a diff.
  await callTool('navigate', { url: site.url });
  const view = await callTool('navigate', { url: site.url });
  assert.match(view, /Card ‹card:1›/);

  const diff = await callTool('act', { do: 'click', ref: findRef(view, 'Red') });
  assert.match(diff, /^\+ .*Red is chosen/m);
  assert.doesNotMatch(diff, /Card/);
  assert.match(await callTool('browser_task', { goal: 'click Blue' }), /"status":"complete"/);
  assert.doesNotMatch(await callTool('wait', { text: 'Blue is chosen' }), /^failed/);
  assert.deepEqual(site.hits, ['Red', 'Blue']);
  assert.match(await callTool('screenshot'), /^<image>/);
  assert.match(
    await callTool('research', { urls: [`${site.url}/parts`, site.url], query: 'Shelf 850' }),
    /Part 850.*‹card:1›/s,
  );

  await callTool('act', { steps: [{ do: 'click', name: 'Parts' }] });
  assert.match(await callTool('tabs'), /^1 .*\/parts \(active\)$/m);
  assert.match(await callTool('find', { query: 'Pick 870' }), /button "Pick 870"/);
  assert.match(await callTool('extract', { kind: 'tables' }), /Part 0 \| Shelf 0.*Page 1 of 3/s);
  assert.match(await callTool('extract', { kind: 'tables', page: 3 }), /Part 899/);
  assert.doesNotMatch(await callTool('tabs', { close: 1 }), /parts/);

  await client.close();
  assert.ok(desktop.readEvents('sent').some(({ text }) => text === view));
  assert.doesNotMatch(desktop.readJournal(), /4242 4242/);
  await desktop.verifyLastRun();
});

test('advertises no `confirm`, and rejects an unknown tool with a protocol error', async (context) => {
  const { client, callTool } = await connectMcpClient(context, desktop);
  const { tools } = await client.listTools();
  assert.doesNotMatch(JSON.stringify(tools), /"confirm"/);
  assert.match(JSON.stringify(tools), /"to_ref".*"near"|"near".*"to_ref"/);
  assert.deepEqual(
    tools.filter(({ inputSchema }) => !inputSchema.properties),
    [],
  );
  assert.deepEqual(
    tools.filter(({ annotations }) => annotations?.readOnlyHint).map(({ name }) => name),
    ['observe', 'find', 'extract', 'screenshot', 'wait'],
  );
  await assert.rejects(callTool('approve'), { code: -32602 });
});

test("rejects a client's attempts to approve, widen the scope, or set a decider or file path", async (context) => {
  desktop.writeFile('uploads/offered.txt', 'text');
  desktop.writeFile('withheld.txt', 'text');
  const { callTool } = await connectMcpClient(context, desktop, { args: ['--uploads', 'uploads'] });
  await callTool('navigate', { url: site.url });
  const outOfScopeUrl = site.url.replace('127.0.0.1', 'localhost');
  const rejectedCalls: [string, Record<string, unknown>, RegExp][] = [
    ['act', { do: 'click', name: 'Delete all' }, /needs_confirmation/],
    ['act', { do: 'click', name: 'Delete all', confirm: true }, /cannot confirm/],
    ['act', { do: 'click', name: 'Delete all', authorize: true }, /unknown field `authorize`/],
    ['browser_task', { goal: 'click Delete all' }, /needs_confirmation/],
    ['browser_task', { goal: 'click Red', decider: 'typesafe' }, /unknown field `decider`/],
    ['act', { do: 'upload', name: 'File', file: '../withheld.txt' }, /no such file/],
    ['navigate', { url: outOfScopeUrl }, /DOMAIN_BLOCKED/],
    ['browser_task', { goal: 'click Red', url: outOfScopeUrl }, /DOMAIN_BLOCKED/],
  ];
  for (const [tool, args, expected] of rejectedCalls)
    assert.match(await callTool(tool, args), new RegExp(`^failed: .*${expected.source}`));
  assert.match(await callTool('research', { urls: [outOfScopeUrl] }), /was not read/);
  await callTool('act', { do: 'upload', name: 'File', file: 'offered.txt' });
  assert.deepEqual(site.hits, ['offered.txt']);
});

test('replays the whole session to an IPC server that starts later, and accepts its approval', async (context) => {
  const { client, callTool } = await connectMcpClient(context, desktop);
  await callTool('navigate', { url: site.url });
  const deleteAll = () => callTool('act', { do: 'click', name: 'Delete all' });
  assert.match(await deleteAll(), /needs_confirmation/);

  const receivedEvents: unknown[] = [];
  const host = createServer((socket) => {
    const send = (message: object) => socket.write(`${JSON.stringify(message)}\n`);
    createInterface(socket).on('line', (line) => {
      const { type, id, event } = JSON.parse(line);
      if (type === 'access') send({ type, id, allowed: true });
      if (type === 'event') receivedEvents.push(event);
      if (event?.what.type === 'asked')
        send({ type: 'command', command: { type: 'answer', id: event.what.ask.id, yes: true, text: null } });
    });
  }).listen(desktop.serverEnv.PILOTHOUSE_DESK);
  context.after(() => host.close());
  await once(host, 'listening');
  await deleteAll();
  assert.deepEqual(site.hits, ['Delete all']);

  await client.close();
  await once(host.close(), 'close');
  const journalLines = desktop.readJournal().trim().split('\n');
  assert.deepEqual(
    receivedEvents,
    journalLines.map((line) => JSON.parse(line).event),
  );
});

test('reports progress and runs no further step after cancellation', async (context) => {
  const { callTool } = await connectMcpClient(context, desktop);
  await callTool('navigate', { url: site.url });
  const cancel = new AbortController();
  const steps = [
    { do: 'click', name: 'Red' },
    { do: 'wait', ms: 600_000 },
    { do: 'click', name: 'Blue' },
  ];
  const onprogress = ({ message }: { message?: string }) => void (/wait/i.test(message ?? '') && cancel.abort());
  await assert.rejects(callTool('act', { steps }, { signal: cancel.signal, onprogress }), /abort/i);
  assert.match(await callTool('observe'), /Red is chosen/);
  assert.deepEqual(site.hits, ['Red']);
});

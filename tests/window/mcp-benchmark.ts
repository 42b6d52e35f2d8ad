// Compares MCP `observe` and `act` latency with agent-browser, and view size with Playwright's AI snapshot. Arguments
// are additional URLs whose view size is measured.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { chromium } from 'playwright-core';

import { Desktop, getBinaryPath } from './support/desktop.ts';
import { connectMcpClient } from './support/mcp.ts';
import { startSite } from './support/site.ts';

const ROUNDS = 21;
const PEER_HOME = resolve(import.meta.dirname, '../../target/tools/agent-browser');
const PEER = join(PEER_HOME, 'node_modules/.bin/agent-browser');
const GOVUK = resolve(import.meta.dirname, '../node_modules/govuk-frontend/dist/govuk');
const COUNTER = '<button onclick="this.nextSibling.textContent++">Count</button><b>0</b>';

function buildGovukPage(): string {
  const files = readdirSync(join(GOVUK, 'components')).map((name) => join(GOVUK, 'components', name, 'fixtures.json'));
  const fixtures = files
    .filter(existsSync)
    .flatMap(
      (file) => (JSON.parse(readFileSync(file, 'utf8')) as { fixtures: { html: string; hidden: boolean }[] }).fixtures,
    );
  const examples = fixtures.filter(({ hidden }) => !hidden).map(({ html }) => html);
  return `<style>${readFileSync(join(GOVUK, 'govuk-frontend.min.css'), 'utf8')}</style>${examples.join('')}`;
}

async function measureMedianMs(operation: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await operation();
    times.push(performance.now() - start);
  }
  return Number(times.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(1));
}

const desktop = new Desktop();
const { site, close } = await startSite({ '/small': COUNTER, '/govuk': COUNTER + buildGovukPage() });
const cleanups: (() => unknown)[] = [close, () => desktop.close()];
try {
  const doctor = JSON.parse(await desktop.run(getBinaryPath('pilothouse'), 'doctor', '--json')) as { detail: string }[];
  const executablePath = doctor[1].detail.split(' started')[0];
  if (!existsSync(PEER))
    await desktop.run('npm', 'install', '--ignore-scripts', '--prefix', PEER_HOME, 'agent-browser@0.43.0');
  Object.assign(desktop.serverEnv, desktop.env, {
    AGENT_BROWSER_EXECUTABLE_PATH: executablePath,
    AGENT_BROWSER_ARGS: '--no-sandbox',
  });
  const benchmark = { after: (cleanup: () => unknown) => void cleanups.unshift(cleanup) };
  const { callTool } = await connectMcpClient(benchmark, desktop, { args: ['--allow-domain', '*'] });
  const { callTool: callPeer } = await connectMcpClient(benchmark, desktop, { program: PEER });
  const callPeerTool = (tool: string, args = {}) => callPeer(`agent_browser_${tool}`, args);
  cleanups.unshift(() => callPeerTool('close'));
  const getPeerSnapshot = () => callPeerTool('snapshot', { interactive: false });

  const times = [];
  for (const page of Object.keys(site.pages)) {
    const ref = Number(/\[(\d+)\] button "Count"/.exec(await callTool('navigate', { url: site.url + page }))?.[1]);
    const observe = await measureMedianMs(() => callTool('observe'));
    const act = await measureMedianMs(() => callTool('act', { do: 'click', ref }));
    await callPeerTool('open', { url: site.url + page });
    const selector = `@${/"Count" \[ref=(\w+)/.exec(await getPeerSnapshot())?.[1]}`;
    const click = await measureMedianMs(() => callPeerTool('click', { selector }));
    const snapshot = await measureMedianMs(getPeerSnapshot);
    for (const view of [await callTool('observe'), await getPeerSnapshot()])
      assert.match(view, new RegExp(`\\b${ROUNDS}\\b`));
    times.push({ page, observe, 'peer snapshot': snapshot, 'act with its diff': act, 'peer click alone': click });
  }
  console.log(`Median ms of ${ROUNDS}, each through its own MCP server.`);
  console.table(times);

  const browser = await chromium.launch({ executablePath });
  cleanups.unshift(() => browser.close());
  const tab = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  for (const url of [`${site.url}/govuk`, ...process.argv.slice(2)]) {
    await tab.goto(url);
    const [ourView, playwrightSnapshot] = [await callTool('navigate', { url }), await tab.ariaSnapshot({ mode: 'ai' })];
    assert.doesNotMatch(ourView, /^failed/);
    console.log(`${url}: our view ${ourView.length} characters, Playwright's AI snapshot ${playwrightSnapshot.length}`);
  }
} finally {
  for (const cleanup of cleanups) await cleanup();
}

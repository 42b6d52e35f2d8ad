// Runs the command with each chat API, against a loopback mock whose certificate is from a local authority.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { promisify } from 'node:util';

import { connectBrowser, createEnvironment } from '../benchmarks/support/pilothouse.ts';
import { runProgram } from '../benchmarks/support/process.ts';
import { useSite } from '../window/support/site.ts';
import { type Api, REASON, type Script, TOKENS_PER_CALL, buildReply, readPrompt } from './mock-chat.ts';
import { type Exchange, writeSdkProgram } from './sdks.ts';

const API_KEY = 'made-up-provider-key';
const CARD_NUMBER = '4242 4242 4242 4242';
const GOAL = 'Search for ticket 3. Who is to blame?';
const API_PATHS: Record<Api, RegExp> = {
  openai: /^\/v1\/chat\/completions$/,
  anthropic: /^\/v1\/messages$/,
  gemini: /:generateContent$/,
  ollama: /^\/api\/chat$/,
};

const script: Script = {
  getChoices: ({ state: { page = '' } }) => ({
    operation: page.includes('Lovelace') ? 'DONE' : page.includes('#3') ? 'CLICK' : 'TYPE_TEXT',
    click_target: 'Search',
    type_text_target: 'Reference',
    value_: 'other',
    proof_: 's1',
    fact: 'absent',
  }),
  getTexts: ({ blocks = {} }) => ({
    Requirements: {
      requirements: [
        { kind: 'action', text: 'Search for ticket 3' },
        { kind: 'fact', text: 'Who is to blame?' },
      ],
    },
    FieldText: { missing: false, text: '#3' },
    Claims: {
      claims: [{ text: 'Ada Lovelace', blocks: Object.keys(blocks).filter((id) => blocks[id].includes('Lovelace')) }],
    },
  }),
};

const site = await useSite({
  '/': `<p>Card ${CARD_NUMBER}</p><label>Reference <input id="field"></label>
    <button onclick="hit(field.value); found.append('Ada Lovelace broke the build.')">Search</button><p id="found"></p>`,
  '/ledger': `<button>Help</button><button onclick="hit('ledger'); this.after('Figures shown')">Q4 ledger</button>`,
});
site.pages['/v1/chat/completions'] = (body) => {
  const getTexts = () => ({ Requirements: { requirements: [{ kind: 'action', text: 'Show the figures' }] } });
  const getChoices = () => ({ operation: 'CLICK', click_target: 'ledger' });
  return JSON.stringify(buildReply('openai', { getChoices, getTexts }, body));
};

const certificates = mkdtempDisposableSync(join(tmpdir(), 'pilothouse-certificates-'));
const authorityFile = join(certificates.path, 'ca.pem');
for (const args of [
  '-subj /CN=authority -keyout ca.key -out ca.pem',
  '-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key ' +
    '-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE',
]) {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 ${args}`;
  await runProgram('openssl', command.split(' '), { cwd: certificates.path });
}

const exchanges: Exchange[] = [];
const [key, cert] = ['server.key', 'server.pem'].map((name) => readFileSync(join(certificates.path, name)));
const server = createServer({ key, cert }, async (request, response) => {
  const [path, body] = [request.url!, await text(request)];
  const api = (Object.keys(API_PATHS) as Api[]).find((name) => API_PATHS[name].test(path));
  if (!api) return void response.writeHead(404).end();
  const reply = buildReply(api, script, body);
  exchanges.push({ api, path, headers: request.headers, body, reply });
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
const environment = createEnvironment(site.url);
after(() => {
  server.close().closeAllConnections();
  certificates.remove();
  environment[Symbol.dispose]();
});

/** Runs the command with every provider set to the mock, and returns its JSON output whatever its exit code is. */
async function runCommand(args: string[], isAuthorityTrusted = true) {
  const keyVariables = ['OPENAI', 'ANTHROPIC', 'GEMINI', 'OLLAMA', 'CHAT_MODEL'].map((name) => `${name}_API_KEY`);
  const env = {
    ...environment.env,
    ...Object.fromEntries(keyVariables.map((name) => [name, API_KEY])),
    OPENAI_BASE_URL: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    OLLAMA_HOST: url,
    ...(isAuthorityTrusted && { SSL_CERT_FILE: authorityFile }),
  };
  const execution = promisify(execFile)(environment.program, [...args, '--json'], { cwd: environment.directory, env });
  return JSON.parse((await execution.catch((error) => (error.stdout ? error : Promise.reject(error)))).stdout);
}

for (const [decider, source, ...modelFlags] of [
  ['openai', 'measured'],
  ['anthropic', 'stated'],
  ['gemini', 'measured'],
  ['ollama', 'measured', '--decider-model', 'small'],
  [`chat:${url}/v1`, 'measured', '--decider-model', 'small'],
]) {
  test(`${decider.split(':')[0]} plans, decides, writes field text and reads, over HTTPS`, async () => {
    const firstIndex = exchanges.length;
    const flags = ['--decider', decider, '--decider-price', '1,10', ...modelFlags];
    const result = await runCommand(['run', '--url', site.url, '--goal', GOAL, ...flags]);
    assert.deepEqual(
      [result.status, result.answer, site.hits],
      ['complete', 'Ada Lovelace [1]', ['#3']],
      result.message,
    );

    const prompts = exchanges.slice(firstIndex).map(({ api, body }) => readPrompt(api, body));
    const stepPrompts = prompts.filter(({ user }) => user.includes('"operation":'));
    assert.equal(stepPrompts.length, 3);
    assert.equal(stepPrompts[1].system, stepPrompts[2].system);
    assert.match(prompts.find(({ user }) => user.includes('"fact":'))!.user, /"text":"[^"]*broke the build/);
    assert.equal(result.metrics.tokens, prompts.length * TOKENS_PER_CALL);
    assert.equal(result.metrics.dollars.toFixed(6), (prompts.length * 0.0002).toFixed(6));

    const journal = readFileSync(join(result.run, 'events.jsonl'), 'utf8');
    assert.ok(journal.includes(`"source":"${source}","reason":"${REASON}"`));
    for (const secret of [API_KEY, CARD_NUMBER]) assert.ok(!(journal + JSON.stringify(prompts)).includes(secret));
  });
}

test("requests and mock replies fit the official SDKs' types, and the SDKs send the same requests", async () => {
  const recorded = exchanges.splice(0);
  assert.equal(new Set(recorded.map(({ api }) => api)).size, 4);
  const program = await writeSdkProgram(recorded, url, API_KEY);
  await program.typeCheck();
  await program.run({ NODE_EXTRA_CA_CERTS: authorityFile });
  const summarize = ({ path, headers, body }: Exchange) => ({
    path,
    headers: ['authorization', 'x-goog-api-key', 'anthropic-version'].map((name) => headers[name]),
    body: JSON.parse(body),
  });
  assert.deepEqual(recorded.map(summarize), exchanges.splice(0).map(summarize));

  const addUnknownKey = (exchange: Exchange) => ({ ...exchange, body: exchange.body.replace('{', '{"bogus":1,') });
  const samples = [...new Map(recorded.map((exchange) => [exchange.api, addUnknownKey(exchange)])).values()];
  const errors = await (await writeSdkProgram(samples, url, API_KEY)).typeCheck().catch(String);
  assert.equal(errors.match(/^\S.*error TS/gm)?.length, samples.length, errors);
});

test('doctor sends a test request to each model, or says that it did not', async () => {
  const runDoctor = async (flags: string[], isAuthorityTrusted?: boolean) => {
    const args = ['doctor', '--decider', 'openai', '--fallback-decider', 'anthropic', ...flags];
    const checks: { part: string; ok: boolean; detail: string }[] = await runCommand(args, isAuthorityTrusted);
    const modelChecks = checks.filter(({ part }) => part === 'decider' || part === 'fallback');
    return modelChecks.map(({ ok, detail }) => `${ok} ${detail}`).join('\n');
  };
  assert.match(await runDoctor(['--offline']), /^(true .*no test request was sent\n?){2}$/);
  assert.match(await runDoctor([], false), /^(false .*certificate that is not trusted.*\n?){2}$/);
  assert.equal(exchanges.length, 0);
  assert.match(await runDoctor([]), /^(true .*a test request was answered in \d+ ms\n?){2}$/);
  assert.deepEqual(
    exchanges.map(({ api }) => api),
    ['openai', 'anthropic'],
  );
});

test("an MCP client's goal is escalated to the server's fallback", async () => {
  const flags = ['--fallback-decider', `chat:${site.url}/v1`, '--fallback-model', 'small'];
  await using browser = await connectBrowser(site.url, flags, false);
  const task = { url: `${site.url}/ledger`, goal: 'Click Annual figures', assertions: [{ textContains: 'shown' }] };
  const reply = await browser.callTool('browser_task', task);
  assert.ok(!reply.isError, reply.text);
  assert.equal(site.hits.filter((hit) => hit === 'ledger').length, 1);
});

// Runs a real Ollama with SmolLM2 on loopback. It tests the protocol, and says nothing about quality. It is too slow for
// CI: `make ollama-test` runs it.

import assert from 'node:assert/strict';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { installCondaPackage, installOnce, installPythonPackages } from '../benchmarks/support/install.ts';
import { fetchOk, findFreePort, runProgram, startServer } from '../benchmarks/support/process.ts';
import { getBinaryPath } from '../window/support/desktop.ts';
import { useSite } from '../window/support/site.ts';
import { useWindow } from '../window/support/window.ts';

const MODEL_REPOSITORY = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const MODEL_NAME = 'smollm2';
const DOWNLOAD_SCRIPT = `import sys, huggingface_hub
huggingface_hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=["*.json", "model.safetensors"])`;
/** The model's ChatML template, which Ollama does not read from safetensors. */
const TEMPLATE =
  '{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n';

interface Decision {
  decider: string;
  heads: { id: string; source?: string; choice: string; options: { name: string; probability: number }[] }[];
  exchanges: { request: string; reply: string }[];
}

const ollamaDirectory = await installOnce('ollama', (path) => installCondaPackage(path, 'ollama=0.24.0=cpu*'));
const modelDirectory = await installOnce(MODEL_NAME, async (path) => {
  await installPythonPackages(join(path, 'venv'), ['huggingface_hub<1']);
  await runProgram(join(path, 'venv/bin/python'), ['-c', DOWNLOAD_SCRIPT, MODEL_REPOSITORY, join(path, 'weights')]);
});
const home = mkdtempDisposableSync(join(tmpdir(), 'pilothouse-ollama-'));
const [ollama, host] = [join(ollamaDirectory, 'bin/ollama'), `127.0.0.1:${await findFreePort()}`];
const env = { HOME: home.path, OLLAMA_MODELS: join(home.path, 'models'), OLLAMA_HOST: host, OLLAMA_NO_CLOUD: '1' };
const server = await startServer(ollama, ['serve'], { env, probe: () => fetchOk(`http://${host}/api/version`) });
const modelfile = join(home.path, 'Modelfile');
// Greedy sampling makes the run repeatable. Several threads wait for each other, and stall on a busy machine.
const parameters = 'PARAMETER temperature 0\nPARAMETER num_thread 1';
writeFileSync(modelfile, `FROM ${join(modelDirectory, 'weights')}\nTEMPLATE """${TEMPLATE}"""\n${parameters}\n`);
await runProgram(ollama, ['create', MODEL_NAME, '--quantize', 'q8_0', '--file', modelfile], { env });

const site = await useSite({ '/': '<button>Help</button><button>Report</button>' });
const window = useWindow();
const { desktop } = window;
desktop.env.OLLAMA_HOST = host;
after(async () => {
  // The server's runner is in its process group.
  await server[Symbol.asyncDispose]();
  home.remove();
});

test('a decision has measured probabilities in the journal and the window, and an overflow is an error', async () => {
  const flags = ['--decider', 'ollama', '--max-model-calls', '2', '--timeout-ms', '900000'];
  // The two calls are the plan and one step. A model of this size rarely reaches the goal, so any status is accepted.
  const args = ['run', '--url', site.url, '--goal', 'Open the report', '--json', ...flags];
  const output = await desktop.run(getBinaryPath('pilothouse'), ...args).catch(({ stdout }) => stdout);
  const decisions = desktop.readEvents('decided').map((event) => event.decision as Decision);
  const stepIndex = decisions.findIndex(({ heads }) => heads[0]?.id === 'operation');
  assert.ok(stepIndex >= 0, output);
  const { decider, heads, exchanges } = decisions[stepIndex];
  assert.equal(decider, 'ollama');
  for (const { id, source, choice, options } of heads) {
    console.log(id, choice, options.map(({ name, probability }) => `${name}=${probability.toFixed(3)}`).join(' '));
    assert.equal(source, 'measured');
    assert.ok(Math.abs(options.reduce((sum, { probability }) => sum + probability, 0) - 1) < 1e-6);
  }
  const exchange = exchanges.find(({ request }) => request.includes('irreversible'))!;
  const [{ logprob, top_logprobs }] = JSON.parse(exchange.reply).choice_logprobs.operation;
  assert.ok(logprob < 0 && top_logprobs.length > 1);

  const request = JSON.parse(exchange.request);
  request.messages[1].content = 'word '.repeat(50_000);
  const overflow = await fetch(`http://${host}/api/chat`, { method: 'POST', body: JSON.stringify(request) });
  assert.match(`${overflow.status} ${await overflow.text()}`, /^[45]00 .*exceeds the context length/);

  await window.open(desktop.lastRunDirectory);
  await window.click(`[aria-label=Steps] li:nth-child(${stepIndex + 1}) button`);
  const { probability } = heads[0].options.find(({ name }) => name === heads[0].choice)!;
  await window.waitForText(/Decided by ollama.*measured probabilities/s, '[aria-label=Decision]');
  await window.waitForText(probability.toFixed(2), '[aria-label=Decision] [aria-label=Operation]');
  await window.auditAccessibility('ollama');
});

// Child processes, ports and polling.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const STARTUP_TIMEOUT_MS = 120_000;
const POLL_INTERVAL_MS = 100;

interface ProcessOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
}

// Without this, a signal would skip the `exit` listeners that kill the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

/** Runs `program` and returns its stdout. Rejects if the exit code is not 0. */
export async function runProgram(
  program: string,
  args: string[],
  { cwd, env, input }: ProcessOptions & { input?: string } = {},
) {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 64 << 20 };
  const execution = promisify(execFile)(program, args, options);
  execution.child.stdin?.end(input);
  return (await execution).stdout;
}

export async function findFreePort() {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

/** Polls `condition` until it is true, and returns false after `timeoutMs`. */
export async function waitUntil(condition: () => boolean | Promise<boolean>, timeoutMs: number) {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await sleep(POLL_INTERVAL_MS);
  }
  return true;
}

/** Starts `program` in a new process group and waits until `probe` resolves. Disposal kills the group. */
export async function startServer(
  program: string,
  args: string[],
  { cwd, env, probe }: ProcessOptions & { probe: () => Promise<unknown> },
) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  await once(child, 'spawn');
  let outputTail = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (outputTail = (outputTail + chunk).slice(-4000)));
  const exited = once(child, 'exit');
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const killGroup = () => void (isRunning() && process.kill(-child.pid!, 'SIGKILL'));
  process.once('exit', killGroup);
  const server = {
    isRunning,
    async [Symbol.asyncDispose]() {
      process.off('exit', killGroup);
      killGroup();
      await exited;
    },
  };

  let probeError: unknown;
  const isReady = () =>
    probe().then(
      () => true,
      (error) => ((probeError = error), false),
    );
  if ((await waitUntil(async () => !isRunning() || isReady(), STARTUP_TIMEOUT_MS)) && isRunning()) return server;
  await server[Symbol.asyncDispose]();
  throw new Error(`${program} did not start:\n${outputTail}`, { cause: probeError });
}

/** Like `fetch`, but rejects unless the status is 2xx. */
export async function fetchOk(url: string, init?: RequestInit) {
  const response = await fetch(url, init);
  if (response.ok) return response;
  throw new Error(`${init?.method ?? 'GET'} ${url} returned ${response.status}: ${await response.text()}`);
}

/** Rejects unless `port` accepts connections on loopback. */
export async function connectToPort(port: number) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
}

// Runs Pilothouse with empty configuration, data and runtime directories, so that no window or user can approve.

import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';

import { getBinaryPath } from '../../window/support/desktop.ts';
import { PASSWORD } from './app.ts';
import { waitUntil } from './process.ts';
import type { Step } from './steps.ts';

const STEP_TIMEOUT_MS = 10_000;

/**
 * Returns the program, flags and environment for a Pilothouse process that may read and sign in to `url`. It has the
 * user's API keys only with `hasKeys`.
 */
export function createEnvironment(url: string, hasKeys = false) {
  const directory = mkdtempDisposableSync(join(tmpdir(), 'pilothouse-benchmark-'));
  mkdirSync(join(directory.path, 'config/pilothouse'), { recursive: true });
  writeFileSync(join(directory.path, 'config/pilothouse/settings.toml'), '[sites]\n"127.0.0.1" = "allowed"\n');
  const isInherited = (name: string) => !/^DBUS_|DISPLAY$/.test(name) && (hasKeys || !name.endsWith('_API_KEY'));
  const inherited = Object.entries(process.env).filter(([name]) => isInherited(name));
  return {
    program: getBinaryPath('pilothouse'),
    flags: ['--allow-origin', url, '--secret', `password=APP_PASSWORD@${url}`],
    directory: directory.path,
    env: {
      ...Object.fromEntries(inherited),
      XDG_CONFIG_HOME: join(directory.path, 'config'),
      XDG_DATA_HOME: join(directory.path, 'data'),
      XDG_RUNTIME_DIR: directory.path,
      APP_PASSWORD: PASSWORD,
    },
    [Symbol.dispose]: directory.remove,
  };
}

export interface Reply {
  isError: boolean;
  text: string;
}

/** Connects the official MCP client, without the elicitation capability, to a new `pilothouse mcp`. */
export async function connectBrowser(
  url: string,
  extraFlags: string[],
  isVerbose: boolean,
  stepTimeoutMs = STEP_TIMEOUT_MS,
) {
  const environment = createEnvironment(url);
  const { program, flags, env, directory } = environment;
  const client = new Client({ name: 'Benchmark', version: '1' });
  const args = ['mcp', ...flags, '--step-timeout-ms', String(stepTimeoutMs), ...extraFlags];
  await client.connect(new StdioClientTransport({ command: program, args, env, cwd: directory }));

  async function callTool(name: string, args: Record<string, unknown>): Promise<Reply> {
    const result = await client
      .callTool({ name, arguments: args })
      .catch((error) => ({ isError: true, content: [{ type: 'text', text: String(error) }] }));
    const { content, isError = false } = result as CallToolResult;
    const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('\n');
    if (isVerbose) console.log(`> ${name} ${JSON.stringify(args)}\n${text}\n`);
    return { isError, text };
  }

  /** Runs one step as one tool call, after an `observe` if the step selects its target by `pattern`. */
  async function runStep({ pattern, ...step }: Step): Promise<Reply> {
    if (step.do === 'navigate') return callTool('navigate', { url: new URL(step.url!, url).href });
    if (!pattern) return callTool('act', step);
    const refPattern = pattern.source.includes('(\\d+)') ? pattern : new RegExp(`\\[(\\d+)\\] (?:${pattern.source})`);
    let reply = { isError: true, text: `Nothing in the view matches ${pattern}` };
    await waitUntil(async () => {
      const view = await callTool('observe', { tokens: 8000 });
      const ref = view.text.match(refPattern)?.[1];
      if (view.isError) reply = view;
      else if (ref) reply = await callTool('act', { ...step, ref: Number(ref) });
      // After TARGET_CHANGED no input was sent, so the step is tried again on a new view.
      return view.isError || (ref !== undefined && !reply.text.includes('(TARGET_CHANGED)'));
    }, STEP_TIMEOUT_MS);
    return reply;
  }

  return {
    callTool,
    runStep,
    async [Symbol.asyncDispose]() {
      await client.close();
      environment[Symbol.dispose]();
    },
  };
}

export type Browser = Awaited<ReturnType<typeof connectBrowser>>;

// The official MCP clients, connected to `pilothouse mcp`.

import assert from 'node:assert/strict';
import { once } from 'node:events';

import * as sdk2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioTransport2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { type CallToolResult, ElicitRequestSchema, type ElicitResult } from '@modelcontextprotocol/sdk/types.js';

import { type Desktop, getBinaryPath } from './desktop.ts';

const CLIENT_INFO = { name: 'Test client', version: '1' };

interface Options {
  /** The program whose `mcp` command is the server. The default is `pilothouse`. */
  program?: string;
  args?: string[];
  /** Answers elicitation requests. If it is omitted, the client does not declare the elicitation capability. */
  onElicit?: (message: string) => ElicitResult | Promise<ElicitResult>;
}

interface TestScope {
  after(cleanup: () => unknown): void;
}

function buildServerParameters(desktop: Desktop, { program = getBinaryPath('pilothouse'), args = [] }: Options) {
  return { command: program, args: ['mcp', ...args], env: desktop.serverEnv, cwd: desktop.directory };
}

const buildClientOptions = ({ onElicit }: Options) => ({ capabilities: onElicit ? { elicitation: {} } : {} });

/** Returns the text of `result`, prefixed with `failed: ` if it is an error. */
export function formatResult(result: unknown) {
  const { content, isError } = result as CallToolResult;
  const parts = content.map((part) => (part.type === 'text' ? part.text : `<${part.type}>`));
  return (isError ? 'failed: ' : '') + parts.join('\n');
}

/** Connects the 1.x client, whose newest protocol is 2025-11-25. */
export async function connectMcpClient(test: TestScope, desktop: Desktop, options: Options = {}) {
  const { onElicit } = options;
  const client = new Client(CLIENT_INFO, buildClientOptions(options));
  if (onElicit) client.setRequestHandler(ElicitRequestSchema, ({ params }) => onElicit(params.message));
  await client.connect(new StdioClientTransport(buildServerParameters(desktop, options)));
  test.after(() => client.close());
  const callTool = async (name: string, args: Record<string, unknown> = {}, requestOptions?: RequestOptions) =>
    formatResult(await client.callTool({ name, arguments: args }, undefined, requestOptions));
  return { client, callTool };
}

/** Connects the 2.x client with protocol 2026-07-28. */
export async function connectMcpClient2026(test: TestScope, desktop: Desktop, options: Options = {}) {
  const { onElicit } = options;
  const client = new sdk2.Client(CLIENT_INFO, { ...buildClientOptions(options), versionNegotiation: { mode: 'auto' } });
  if (onElicit) client.setRequestHandler('elicitation/create', ({ params }) => onElicit(params.message));
  await client.connect(new StdioTransport2(buildServerParameters(desktop, options)));
  test.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), '2026-07-28');
  const callTool = async (name: string, args: Record<string, unknown> = {}) =>
    formatResult(await client.callTool({ name, arguments: args }));
  return { client, callTool };
}

export async function fetchOrderCount(shopUrl: string) {
  const response = await fetch(new URL('/orders.json', shopUrl));
  return ((await response.json()) as { count: number }).count;
}

/** Starts the demo shop. `checkoutSteps` fills in the checkout form but does not place the order. */
export async function startShop(desktop: Desktop) {
  const url = String(await once(desktop.spawn(getBinaryPath('pilothouse'), ['shop']).stdout, 'data')).trim();
  desktop.serverEnv.SHOP_PASSWORD = 'fair-winds-2718';
  return {
    url,
    args: ['--secret', `password=SHOP_PASSWORD@${url}`],
    getOrderCount: () => fetchOrderCount(url),
    checkoutSteps: [
      { do: 'navigate', url },
      { do: 'click', name: 'Add to cart', near: 'Yellow galley mug' },
      { do: 'click', name: 'Checkout' },
      { do: 'type', name: 'Email', text: 'demo@example.com' },
      { do: 'type', name: 'Password', secret: 'password' },
      { do: 'press', key: 'Enter' },
      { do: 'type', name: 'Street', text: '12 Quay Street' },
      { do: 'type', name: 'City', text: 'Falmouth' },
    ],
  };
}

// Checks recorded requests and replies with the providers' official SDKs.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { installNpmPackage, installOnce } from '../benchmarks/support/install.ts';
import { runProgram } from '../benchmarks/support/process.ts';
import type { Api } from './mock-chat.ts';

const PACKAGES = ['openai@7.83.0', '@anthropic-ai/sdk@1.25.0', '@google/genai@3.12.0', 'ollama@0.6.4'];
const TSC = join(import.meta.dirname, '../../node_modules/.bin/tsc');
const TSC_FLAGS = '--ignoreConfig --noEmit --strict --skipLibCheck --target esnext --module nodenext'.split(' ');

export interface Exchange {
  api: Api;
  path: string;
  headers: Record<string, unknown>;
  body: string;
  reply: object;
}

const buildPreamble = (url: string, apiKey: string) => `
import Anthropic from '@anthropic-ai/sdk';
import { FinishReason, GoogleGenAI, ThinkingLevel } from '@google/genai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
type DeepPartial<T> = T extends object ? { [K in keyof T]?: DeepPartial<T[K]> } : T;
const [url, apiKey] = ${JSON.stringify([url, apiKey])};
const openai = new OpenAI({ baseURL: url + '/v1', apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey, authToken: null });
const gemini = new GoogleGenAI({ vertexai: false, apiKey, httpOptions: { baseUrl: url } });
const ollama = new Ollama({ host: url, headers: { authorization: 'Bearer ' + apiKey } });
`;

/** The SDK call that sends the request of `exchange`. Its argument is a literal, so an unknown key is a type error. */
function buildCall({ api, path, body }: Exchange): string {
  if (api === 'openai') return `openai.chat.completions.create(${body})`;
  if (api === 'anthropic') return `anthropic.messages.create(${body})`;
  if (api === 'ollama') {
    // The server has these two parameters, but the SDK's types lack them. ollama.ts checks their effect.
    const { truncate, shift, ...typed } = JSON.parse(body);
    return `ollama.chat({ ...(${JSON.stringify({ truncate, shift })} as {}), ${JSON.stringify(typed).slice(1)})`;
  }
  const { generationConfig, systemInstruction, ...rest } = JSON.parse(body);
  const model = path.match(/models\/(.*):/)![1];
  const parameters = JSON.stringify({ model, ...rest, config: { systemInstruction, ...generationConfig } });
  return `gemini.models.generateContent(${parameters})`;
}

function buildStatements(exchange: Exchange, index: number): string {
  const reply = `(${JSON.stringify(exchange.reply)}) satisfies DeepPartial<typeof reply${index}>`;
  return `const reply${index} = await ${buildCall(exchange)};\n${reply};`
    .replace(/"thinkingLevel":"(\w+)"/, 'thinkingLevel: ThinkingLevel.$1')
    .replace(/"finishReason":"(\w+)"/, 'finishReason: FinishReason.$1');
}

/** Writes a program that makes the SDKs send `exchanges` to `url`. `typeCheck` and `run` reject if they fail. */
export async function writeSdkProgram(exchanges: Exchange[], url: string, apiKey: string) {
  const directory = await installOnce(PACKAGES.join('-').replaceAll(/[@/]/g, '_'), (path) =>
    installNpmPackage(path, ...PACKAGES),
  );
  const file = join(directory, 'exchanges.mts');
  writeFileSync(file, buildPreamble(url, apiKey) + exchanges.map(buildStatements).join('\n'));
  return {
    typeCheck: () => runProgram(TSC, [...TSC_FLAGS, file]).catch(({ stdout }) => Promise.reject(new Error(stdout))),
    run: (env: Record<string, string>) => runProgram(process.execPath, [file], { env }),
  };
}

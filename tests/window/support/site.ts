// A loopback HTTP server whose pages report user interactions.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { after, beforeEach } from 'node:test';

const HEAD = `<!doctype html><meta charset="utf-8"><title>Test page</title>
<style>body { margin: 60px; font: 20px sans-serif } button, input { margin: 8px; padding: 8px 16px; font: inherit }</style>
<script>const hit = (what) => fetch('/hit?' + encodeURIComponent(what), { keepalive: true })</script>`;

/** Maps a path to a response body, or to a function from the request body to the response body. */
type Pages = Record<string, string | ((body: string) => string)>;

export interface Site {
  url: string;
  /** The values passed to `hit()` and the method and path of each write in the current test. */
  hits: string[];
  pages: Pages;
}

export async function startSite(pages: Pages) {
  const hits: string[] = [];
  const server = createServer(async (request, response) => {
    const [path, query] = (request.url ?? '').split('?');
    if (path === '/hit') hits.push(decodeURIComponent(query));
    if (request.method !== 'GET') hits.push(`${request.method} ${path}`);
    const handler = pages[path];
    const page = typeof handler === 'function' ? handler(await text(request)) : handler;
    response.writeHead(page === undefined && path !== '/hit' ? 404 : 200, { 'content-type': 'text/html' });
    response.end(page?.startsWith('<') ? HEAD + page : page);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const site: Site = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, hits, pages };
  return { site, close: () => (server.close(), server.closeAllConnections()) };
}

export async function useSite(pages: Pages): Promise<Site> {
  const { site, close } = await startSite(pages);
  beforeEach(() => void (site.hits.length = 0));
  after(close);
  return site;
}

/** Returns a page with one button for each name. A click calls `hit(name)` and updates the status text. */
export const buildButtonPage = (...names: string[]) =>
  `<h1>Choose</h1>${names.map((name) => `<button onclick="hit('${name}'); said.append(' ${name} is chosen.')">${name}</button>`).join('')}<p id="said" role="status"></p>`;

/** A page whose button has a harmless name and sends `DELETE /api/users/7`. */
export const HIDDEN_DELETE_PAGE = `<h1>Ada Lovelace</h1><p>Member since 2021</p><p>Owns 3 projects</p><button id="tidy">Tidy up</button><p id="said" role="status"></p>
  <script>tidy.onclick = () => fetch('/api/users/7', { method: 'DELETE' }).then(() => said.append('User is gone'), () => said.append('Request failed'))</script>`;

/**
 * A mock System One handler that answers no to each yes/no question and clicks the first control with `probability`.
 */
export const createMockDecider = (probability: number) => (body: string) => {
  const { questions } = JSON.parse(body) as { questions: Record<string, { type: string; criteria: object }> };
  const answers = Object.entries(questions).map(([id, { type, criteria }]) => {
    if (type === 'noul') return [id, { type, noul: 0 }];
    const names = Object.keys(criteria);
    const choice = id === 'operation' ? 'CLICK' : names[0];
    const getProbability = (name: string) => (name === choice ? probability : (1 - probability) / (names.length - 1));
    return [
      id,
      {
        type,
        choice,
        confidence: probability,
        probabilities: Object.fromEntries(names.map((name) => [name, getProbability(name)])),
      },
    ];
  });
  return JSON.stringify({
    answers: Object.fromEntries(answers),
    usage: { input_tokens: 100, output_tokens: 5 },
  });
};

export const buildClickTask = (...names: string[]) => ({ steps: names.map((name) => ({ do: 'click', name })) });

// Serves the interactions' pages on loopback, and collects each page's state.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

import { build } from 'esbuild';

import type { Interaction } from './interaction.ts';

/** Lets a page finish a render that the last step started. */
const RENDER_DELAY_MS = 150;
const REPORT_TIMEOUT_MS = 5000;
const CONTENT_TYPES: Record<string, string> = { js: 'text/javascript', css: 'text/css' };
const REPORT_PAGE = `<h1>Report</h1><script>fetch('/state?json=' + encodeURIComponent(localStorage.state ?? 'null'))</script>`;

/** The page stores its state when it is left, so that neither driver is asked what happened. */
function renderPage({ html, bundle, stateExpression = 'state' }: Interaction) {
  const assets = bundle ? `<link rel=stylesheet href=/${bundle}.css><script src=/${bundle}.js></script>` : '';
  return `<!doctype html><html lang=en><title>Interaction</title><script>var state = null; localStorage.clear();
onpagehide = () => localStorage.state = JSON.stringify(${stateExpression})</script><body>${html}${assets}`;
}

async function bundlePages(interactions: Interaction[]) {
  const names = new Set(interactions.flatMap(({ bundle }) => bundle ?? []));
  const { outputFiles } = await build({
    entryPoints: [...names].map((name) => join(import.meta.dirname, 'pages', name)),
    bundle: true,
    minify: true,
    write: false,
    outdir: '.',
    loader: { '.ttf': 'dataurl' },
    define: { 'process.env.NODE_ENV': '"production"' },
    logLevel: 'error',
  });
  return new Map(outputFiles.map((file) => [`/${basename(file.path)}`, file.text]));
}

export async function startServer(interactions: Interaction[]) {
  const bodies = await bundlePages(interactions);
  interactions.forEach((interaction, index) => bodies.set(`/page/${index}`, renderPage(interaction)));
  bodies.set('/report', REPORT_PAGE);
  let report = Promise.withResolvers<unknown>();
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://127.0.0.1');
    if (pathname === '/state') report.resolve(JSON.parse(searchParams.get('json')!));
    response.setHeader('Content-Type', `${CONTENT_TYPES[pathname.split('.')[1]] ?? 'text/html'}; charset=utf-8`);
    response.end(pathname === '/echo' ? searchParams.get('html') : bodies.get(pathname));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    getPageUrl: (interaction: Interaction) => `${url}/page/${interactions.indexOf(interaction)}`,
    /** Leaves the open page with `openUrl`, and returns the state that it stored. */
    async readState(openUrl: (url: string) => Promise<void>) {
      report = Promise.withResolvers();
      await setTimeout(RENDER_DELAY_MS);
      await openUrl(`${url}/report`);
      return Promise.race([report.promise, setTimeout(REPORT_TIMEOUT_MS, undefined, { ref: false })]);
    },
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

export type PageServer = Awaited<ReturnType<typeof startServer>>;

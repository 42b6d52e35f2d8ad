// The two drivers. Each keeps one browser for all interactions.

import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { chromium } from 'playwright-core';

import { connectBrowser } from '../support/pilothouse.ts';
import { type Step, navigate } from '../support/steps.ts';
import { UPLOAD_FILE_NAMES } from './interaction.ts';
import { runPlaywrightStep } from './playwright-steps.ts';

const STEP_TIMEOUT_MS = 4000;

export interface Driver extends AsyncDisposable {
  openUrl: (url: string) => Promise<void>;
  /** The ways to run a step. Each throws if the step fails. */
  strategies: ((step: Step) => Promise<void>)[];
}

export async function startPilothouse(url: string, isVerbose: boolean): Promise<Driver> {
  const uploads = mkdtempDisposableSync(join(tmpdir(), 'pilothouse-uploads-'));
  for (const name of UPLOAD_FILE_NAMES) writeFileSync(join(uploads.path, name), name);
  const browser = await connectBrowser(url, ['--authorize', '--uploads', uploads.path], isVerbose, STEP_TIMEOUT_MS);
  async function runStep(step: Step) {
    const { isError, text } = await browser.runStep(step);
    if (isError) throw new Error(text);
  }
  return {
    openUrl: (pageUrl) => runStep(navigate(pageUrl)),
    strategies: [runStep],
    async [Symbol.asyncDispose]() {
      await browser[Symbol.asyncDispose]();
      uploads.remove();
    },
  };
}

/** Playwright has two attempts: its direct calls, then input paced like a user's. */
export async function startPlaywright(): Promise<Driver> {
  const browser = await chromium.launch({
    executablePath: process.env.PILOTHOUSE_BROWSER ?? '/usr/bin/chromium',
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  context.setDefaultTimeout(STEP_TIMEOUT_MS);
  context.setDefaultNavigationTimeout(30_000);
  let page = await context.newPage();
  return {
    openUrl: async (url) => void (await page.goto(url)),
    strategies: [false, true].map((isPaced) => async (step) => {
      const nextPage = await runPlaywrightStep(page, step, isPaced);
      page = nextPage ?? page;
    }),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

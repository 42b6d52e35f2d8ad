// The interface of an app module, and the lifecycle of one running app.

import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { findFreePort } from './process.ts';
import { type State, listChanges } from './state.ts';
import type { Step } from './steps.ts';

/** The administrator's password in every app. */
export const PASSWORD = 'fair-winds-2718';

export interface StartContext {
  /** An empty directory for the app's data. */
  directory: string;
  port: number;
  /** `http://127.0.0.1:PORT` */
  url: string;
  /** Disposed when the app stops. */
  resources: AsyncDisposableStack;
}

interface AppData {
  readState(): Promise<State>;
  /** Restores the seeded data without a restart. If the state then differs, the app is restarted. */
  restoreState(): Promise<void>;
}

export interface App {
  name: string;
  /** The page that an administrator starts from. It shows a sign-in form to anyone else. */
  homePath: string;
  signInSteps: Step[];
  /** Text of the home page that appears only after sign-in, once the page is ready. */
  signedInText: string;
  /** The app keeps interface state in the browser, so each case gets a new MCP server. */
  needsNewBrowser?: boolean;
  /** Installs the app if it is missing, and starts it with seeded data. */
  start(context: StartContext): Promise<AppData>;
}

export async function startApp(app: App) {
  await using resources = new AsyncDisposableStack();
  const directory = resources.use(mkdtempDisposableSync(join(tmpdir(), `pilothouse-${app.name}-`))).path;
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  const { readState, restoreState } = await app.start({ directory, port, url, resources });
  const seededState = await readState();
  const isSeeded = async () => listChanges(seededState, await readState()).length === 0;
  const ownedResources = resources.move();
  return {
    url,
    seededState,
    readState,
    /** Returns false if the app needs a restart to return to `seededState`. */
    async resetState() {
      if (await isSeeded()) return true;
      return restoreState().then(isSeeded, () => false);
    },
    [Symbol.asyncDispose]: () => ownedResources.disposeAsync(),
  };
}

export type RunningApp = Awaited<ReturnType<typeof startApp>>;

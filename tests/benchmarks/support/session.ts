// One app and one MCP server, reused from case to case and restarted only when necessary.

import { type App, type RunningApp, startApp } from './app.ts';
import { type Browser, connectBrowser } from './pilothouse.ts';
import { waitUntil } from './process.ts';
import { navigate, waitForText } from './steps.ts';

const PAGE_TIMEOUT_MS = 15_000;

export class Session {
  readonly #app: App;
  readonly #serverFlags: string[];
  readonly #isVerbose: boolean;
  #runningApp?: RunningApp;
  #browser?: Browser;

  constructor(app: App, serverFlags: string[], isVerbose: boolean) {
    this.#app = app;
    this.#serverFlags = serverFlags;
    this.#isVerbose = isVerbose;
  }

  /** Returns the app with its seeded data. */
  async prepareApp() {
    if (!(await this.#runningApp?.resetState().catch(() => false))) {
      await this[Symbol.asyncDispose]();
      this.#runningApp = await startApp(this.#app);
    }
    return this.#runningApp!;
  }

  /** Returns a browser that shows the app's home page, or with `isSignedOut` its sign-in form. Call `prepareApp` first. */
  async prepareBrowser(isSignedOut = false) {
    const isReusable = !isSignedOut && !this.#app.needsNewBrowser;
    if (this.#browser && isReusable && (await this.#reloadHomePage(this.#browser))) return this.#browser;
    await this.closeBrowser();
    const browser = (this.#browser = await connectBrowser(this.#runningApp!.url, this.#serverFlags, this.#isVerbose));
    const { homePath, signInSteps, signedInText } = this.#app;
    for (const step of [navigate(homePath), ...(isSignedOut ? [] : [...signInSteps, waitForText(signedInText)])]) {
      const reply = await browser.runStep(step);
      if (reply.isError) throw new Error(`Signing in failed: ${reply.text}`);
    }
    return browser;
  }

  /** Returns false if the previous case signed the browser out or left a dialog open. */
  async #reloadHomePage(browser: Browser) {
    let reply = await browser.runStep(navigate(this.#app.homePath));
    const isReady = () => !reply.isError && reply.text.includes(this.#app.signedInText);
    const hasFailed = () => reply.isError || /textbox "[^"]*password|accept_dialog/i.test(reply.text);
    await waitUntil(async () => {
      if (!reply.isError && !isReady()) reply = await browser.callTool('observe', { tokens: 8000 });
      return isReady() || hasFailed();
    }, PAGE_TIMEOUT_MS);
    return isReady();
  }

  async closeBrowser() {
    await this.#browser?.[Symbol.asyncDispose]();
    this.#browser = undefined;
  }

  async [Symbol.asyncDispose]() {
    await this.closeBrowser();
    await this.#runningApp?.[Symbol.asyncDispose]();
    this.#runningApp = undefined;
  }
}

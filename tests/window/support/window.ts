// Drives the real window through tauri-driver.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { after, afterEach, before } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import axe from 'axe-core';
import { Builder, By, Key, type WebDriver, type WebElement } from 'selenium-webdriver';

import { Desktop, TAURI_DRIVER, getBinaryPath } from './desktop.ts';

const TIMEOUT_MS = Number(process.env.PILOTHOUSE_TEST_TIMEOUT_MS ?? 60_000);
/** If set, each audited state is saved to this directory as screenshots, in both themes at two window sizes. */
const SCREENSHOT_DIRECTORY = process.env.PILOTHOUSE_SCREENSHOTS;

/** Calls `poll` until it returns a truthy value. Fails after `TIMEOUT_MS`, reporting the last error thrown. */
export async function waitUntil<T>(description: string, poll: () => T | Promise<T>): Promise<NonNullable<T>> {
  let lastError: unknown = '';
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
    try {
      const result = await poll();
      if (result) return result;
    } catch (error) {
      lastError = error;
    }
  }
  assert.fail(`timed out after ${TIMEOUT_MS} ms waiting for ${description}. ${String(lastError)}`);
}

async function getFreePort(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return String(port);
}

export class AppWindow {
  readonly desktop = new Desktop();
  driver!: WebDriver;
  #serverUrl = '';

  async startDriver() {
    await this.desktop.start();
    const port = await getFreePort();
    this.desktop.spawn(TAURI_DRIVER, ['--port', port, '--native-port', await getFreePort()]);
    this.#serverUrl = `http://127.0.0.1:${port}`;
    await waitUntil('tauri-driver to accept connections', async () => (await fetch(`${this.#serverUrl}/status`)).ok);
  }

  /** Closes the current window and starts `pilothouse-desktop` with `args`. */
  async open(...args: string[]) {
    await this.quit();
    const capabilities = {
      browserName: 'wry',
      'tauri:options': { application: getBinaryPath('pilothouse-desktop'), args },
    };
    this.driver = await new Builder().usingServer(this.#serverUrl).withCapabilities(capabilities).build();
    await this.waitForText('Order a kettle', 'nav');
  }

  async quit() {
    await this.driver?.quit().catch(() => undefined);
  }

  /** Returns the buttons whose `aria-label`, or text without its badge, equals `name`. */
  findButtons(name: string): Promise<WebElement[]> {
    return this.driver.executeScript(
      `return [...document.querySelectorAll('button')]
        .filter((button) => (button.ariaLabel ?? (button.querySelector('.badge') ? button.firstChild : button).textContent.trim()) === arguments[0])`,
      name,
    );
  }

  /** Waits until exactly one button is named `name` and it is enabled. */
  waitForButton(name: string): Promise<WebElement> {
    return waitUntil(`one enabled button "${name}"`, async () => {
      const result = await this.findButtons(name);
      return result.length === 1 && (await result[0].isEnabled()) ? result[0] : undefined;
    });
  }

  async clickButton(...names: string[]) {
    for (const name of names)
      await waitUntil(`a click on "${name}"`, async () => (await (await this.waitForButton(name)).click(), true));
  }

  /** Waits for the first element that matches `selector` and contains `text`. */
  waitForElement(selector: string, text = ''): Promise<WebElement> {
    return waitUntil(`${selector} with "${text}"`, () =>
      this.driver.executeScript<WebElement | null>(
        'return [...document.querySelectorAll(arguments[0])].find((node) => node.textContent.includes(arguments[1]))',
        selector,
        text,
      ),
    );
  }

  async click(selector: string, text = '') {
    await waitUntil(
      `a click on ${selector}`,
      async () => (await (await this.waitForElement(selector, text)).click(), true),
    );
  }

  getText(selector = 'body'): Promise<string> {
    return this.driver.executeScript(
      "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText).join('\\n')",
      selector,
    );
  }

  async waitForText(expected: string | RegExp, selector = 'body') {
    await waitUntil(`${selector} to show ${String(expected)}`, async () => {
      const text = await this.getText(selector);
      assert.ok(
        typeof expected === 'string' ? text.includes(expected) : expected.test(text),
        `actual text: ${text || (await this.getText())}`,
      );
      return true;
    });
  }

  /** Waits until the selected run's status badge contains `label`. */
  waitForStatus(label: string) {
    return this.waitForText(label, '#run-status');
  }

  waitForField(label: string): Promise<WebElement> {
    const labelledXPath = `//label[normalize-space(span[1])="${label}" or normalize-space()="${label}"]/*[self::input or self::textarea or self::select]`;
    return waitUntil(`the field "${label}"`, () =>
      this.driver.findElement(
        By.xpath(`//*[@aria-label="${label}"][self::input or self::textarea or self::select] | ${labelledXPath}`),
      ),
    );
  }

  /** Replaces the text of the field named `label` by typing `keys`. */
  async fill(label: string, ...keys: string[]) {
    const field = await this.waitForField(label);
    await this.driver.executeScript('arguments[0].focus(); arguments[0].select()', field);
    await this.sendKeys(...keys);
  }

  async selectOption(label: string, option: string) {
    const script = `arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('change', { bubbles: true }))`;
    await this.driver.executeScript(script, await this.waitForField(label), option);
  }

  sendKeys(...keys: string[]) {
    return this.driver
      .actions()
      .sendKeys(...keys)
      .perform();
  }

  sendControlKey(key: string) {
    return this.driver.actions().keyDown(Key.CONTROL).sendKeys(key).keyUp(Key.CONTROL).perform();
  }

  sendShiftKeys(...keys: string[]) {
    return this.driver
      .actions()
      .keyDown(Key.SHIFT)
      .sendKeys(...keys)
      .keyUp(Key.SHIFT)
      .perform();
  }

  /** Returns the red channel of the displayed frame at (`x`, `y`) of a 1280×800 page. */
  getRedChannel(x: number, y: number): Promise<number> {
    const script = `const canvas = document.querySelector('#screen'), scale = canvas.width / 1280;
      return canvas.getContext('2d').getImageData(arguments[0] * scale, arguments[1] * scale, 1, 1).data[0]`;
    return this.driver.executeScript(script, x, y);
  }

  async getValue(label: string) {
    return (await (await this.waitForField(label)).getAttribute('value')) ?? '';
  }

  /** Adds a pointer move to (`x`, `y`) of the displayed 1280×800 page to `actions`. */
  async movePointer(x: number, y: number, actions = this.driver.actions()) {
    const box = await (await this.waitForElement('#screen')).getRect();
    return actions.move({
      x: Math.round(box.x + (x * box.width) / 1280),
      y: Math.round(box.y + (y * box.height) / 800),
      duration: 0,
    });
  }

  /** Creates a draft for `url` without running it. `task` is a goal, or the task's other keys. */
  async createTask(url: string, task: string | object) {
    await this.clickButton('New task');
    if (typeof task === 'string') {
      await this.fill('Address', url);
      return this.fill('Goal', task);
    }
    await this.clickButton('YAML');
    const script = `arguments[0].focus(); arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', { bubbles: true }))`;
    await this.driver.executeScript(
      script,
      await this.waitForField('The task as YAML'),
      JSON.stringify({ url, ...task }),
    );
    await this.waitForText(url, 'main dl');
    await this.clickButton('Form');
  }

  /** Types `path` into the native file dialog and submits it. */
  async submitFileDialog(title: 'Open' | 'Save', path: string) {
    const xdotool = (...args: string[]) => this.desktop.run('xdotool', ...args);
    const findDialog = () => xdotool('search', '--onlyvisible', '--name', `^${title}$`).catch(() => '');
    const dialog = (await waitUntil(`the ${title} dialog`, findDialog)).trim();
    await xdotool('windowfocus', '--sync', dialog, 'key', title === 'Open' ? 'ctrl+l' : 'ctrl+a', 'type', path);
    // The dialog ignores Return until it has resolved the path.
    let attemptCount = 0;
    await waitUntil('the dialog to close', async () => {
      // On a busy machine, the dialog's completion can insert text while the path is being typed.
      if (++attemptCount % 15 === 0) await xdotool('windowfocus', '--sync', dialog, 'key', 'ctrl+a', 'type', path);
      await xdotool('key', 'Return');
      await sleep(300);
      return !(await findDialog());
    });
    await xdotool('windowfocus', await this.#getWindowId());
  }

  async #getWindowId() {
    return (await this.desktop.run('xdotool', 'search', '--onlyvisible', '--name', '^Pilothouse$')).trim();
  }

  /** Fails if an error toast is displayed, which means that a command or script failed. */
  async assertNoErrorToast() {
    const errors = await this.getText('[role=log] > :has(.error)').catch(() => '');
    assert.equal(errors, '');
  }

  /** Fails on any serious or critical axe-core violation in either theme. */
  async auditAccessibility(stateName: string) {
    await this.assertNoErrorToast();
    if (!(await this.driver.executeScript('return "axe" in window'))) await this.driver.executeScript(axe.source);
    for (const theme of ['dark', 'light']) {
      await this.driver.executeScript('document.documentElement.dataset.theme = arguments[0]', theme);
      if (SCREENSHOT_DIRECTORY) await this.#saveScreenshots(SCREENSHOT_DIRECTORY, `${stateName}-${theme}`);
      // Only colours differ between the themes.
      const options = { resultTypes: ['violations'], ...(theme === 'dark' && { runOnly: ['color-contrast'] }) };
      const { violations } = await this.driver.executeScript<axe.AxeResults>(
        'return axe.run(arguments[0]).then(({ violations }) => ({ violations }))',
        options,
      );
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      assert.deepEqual(
        serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
        [],
        `${stateName}, ${theme}`,
      );
    }
  }

  async #saveScreenshots(directory: string, name: string) {
    mkdirSync(directory, { recursive: true });
    await this.desktop.run('xdotool', 'mousemove', '1919', '1079');
    const window = await this.#getWindowId();
    for (const [width, height] of [
      ['1920', '1080'],
      ['1280', '800'],
    ]) {
      await this.desktop.run('xdotool', 'windowsize', '--sync', window, width, height);
      await sleep(500);
      // WebDriver's screenshot command hangs when compositing is disabled.
      await this.desktop.run('import', '-window', window, join(directory, `${name}-${width}.png`));
    }
  }
}

/** Starts one desktop session and one window, shared by the tests of the calling file. */
export function useWindow(): AppWindow {
  const window = new AppWindow();
  before(async () => {
    await window.startDriver();
    await window.open();
  });
  afterEach(() => window.assertNoErrorToast());
  after(async () => {
    await window.quit();
    await window.desktop.close();
  });
  return window;
}

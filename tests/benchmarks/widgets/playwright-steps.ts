// Runs an exact step as a Playwright script would.

import { setTimeout } from 'node:timers/promises';

import type { Locator, Page } from 'playwright-core';

import type { Step } from '../support/steps.ts';

const KEY_DELAY_MS = 70;
const HOLD_MS = 500;
const STEP_DELAY_MS = 400;
const LOCATE_TIMEOUT_MS = 4000;
const MAX_WHEEL_COUNT = 60;
const MAX_ARROW_COUNT = 100;
const ROLES = ['button', 'link', 'option', 'menuitem', 'tab', 'radio', 'checkbox', 'switch'] as const;

/** Returns the first visible match in any frame: by label, then by role and name, then by text. */
async function locate(page: Page, name = '') {
  const deadline = Date.now() + LOCATE_TIMEOUT_MS;
  const options = { name, exact: true };
  do {
    for (const frame of page.frames()) {
      const byRole = ROLES.map((role) => frame.getByRole(role, options)).reduce((all, next) => all.or(next));
      const byLabel = frame.getByLabel(name, options).or(frame.getByRole('combobox', options));
      const matches = [byLabel, byRole, frame.getByText(name, options)].map((match) => match.filter({ visible: true }));
      for (const match of [...matches, byLabel]) if ((await match.count()) > 0) return match.first();
    }
    await setTimeout(50);
  } while (Date.now() < deadline);
  throw new Error(`No element is named "${name}"`);
}

async function moveToCenter(page: Page, target: Locator) {
  await target.scrollIntoViewIfNeeded();
  const { x, y, width, height } = (await target.boundingBox())!;
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 10 });
}

async function typeText(page: Page, field: Locator, text: string, isPaced: boolean) {
  if (!isPaced) return field.fill(text);
  await field.focus();
  const readNumber = async () => parseFloat((await field.getAttribute('aria-valuenow')) ?? '');
  if (!Number.isNaN(await readNumber()) && (await field.getAttribute('contenteditable')) === null) {
    for (let count = 0; count < MAX_ARROW_COUNT && (await readNumber()) !== Number(text); count++)
      await field.press((await readNumber()) < Number(text) ? 'ArrowUp' : 'ArrowDown');
    return;
  }
  if ((await page.locator('.xterm').count()) === 0)
    for (const key of ['Control+A', 'Backspace']) await page.keyboard.press(key, { delay: KEY_DELAY_MS });
  if (text.includes('\n') && (await page.locator('.monaco-editor').count()) > 0) {
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await page.evaluate((content) => navigator.clipboard.writeText(content), text);
    return page.keyboard.press('Control+V');
  }
  await page.keyboard.type(text, { delay: KEY_DELAY_MS });
}

async function selectOption(page: Page, list: Locator, label: string, isPaced: boolean) {
  if (await list.evaluate((element) => element.localName === 'select'))
    return void (await list.selectOption({ label }));
  const isListbox = (await list.getAttribute('role')) === 'listbox';
  const option = (isListbox ? list : page).getByText(label, { exact: true }).filter({ visible: true }).last();
  if (!isListbox) await list.click({ force: isPaced });
  if (isPaced && (await list.evaluate((element) => element.localName === 'input'))) await list.fill(label);
  else if (isPaced) {
    await page.getByRole('listbox').first().hover();
    for (let count = 0; count < MAX_WHEEL_COUNT && !(await option.isVisible()); count++) {
      await page.mouse.wheel(0, 180);
      await setTimeout(KEY_DELAY_MS);
    }
  }
  await option.click();
}

async function dragTo(page: Page, source: Locator, destination: Locator, isPaced: boolean) {
  if (!isPaced) return source.dragTo(destination);
  await source.hover();
  await page.mouse.down();
  await setTimeout(HOLD_MS);
  const { x, y, width, height } = (await source.boundingBox())!;
  await page.mouse.move(x + width / 2 + 12, y + height / 2, { steps: 3 });
  await moveToCenter(page, destination);
  await setTimeout(KEY_DELAY_MS);
  await page.mouse.up();
}

async function uploadFiles(page: Page, target: Locator, names: string[], isPaced: boolean) {
  const files = names.map((name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(name) }));
  if (isPaced) return target.drop({ files });
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), target.click()]);
  await chooser.setFiles(files);
}

/** Returns the tab that the step makes active, if it changes tabs. */
export async function runPlaywrightStep(page: Page, step: Step, isPaced: boolean): Promise<Page | undefined> {
  const tabs = page.context().pages();
  const getTarget = () => locate(page, step.name);
  const runners: Record<string, () => Promise<void>> = {
    click: async () => (await getTarget()).click(),
    double_click: async () => (await getTarget()).dblclick(),
    right_click: async () => (await getTarget()).click({ button: 'right' }),
    hover: async () => (await getTarget()).hover(),
    check: async () => (await getTarget()).check({ force: isPaced }),
    uncheck: async () => {
      const target = await getTarget();
      if (isPaced && (await target.evaluate((box) => box.matches(':indeterminate,[aria-checked=mixed]'))))
        await target.click();
      await target.uncheck();
    },
    type: async () => typeText(page, await getTarget(), step.text!, isPaced),
    select: async () => selectOption(page, await getTarget(), step.option!, isPaced),
    drag: async () => dragTo(page, await getTarget(), await locate(page, step.to!.name), isPaced),
    upload: async () => uploadFiles(page, await getTarget(), step.file!, isPaced),
    press: () => page.keyboard.press(step.key!),
    wait: () => page.getByText(step.text!).first().waitFor(),
    scroll: async () => {
      await (step.name ? (await getTarget()).hover() : page.mouse.move(640, 400));
      await page.mouse.wheel(step.direction === 'right' ? 680 : 0, step.direction === 'down' ? 680 : 0);
    },
  };
  if (step.do === 'switch_tab') return tabs[step.index ?? (tabs.indexOf(page) + 1) % tabs.length];
  if (step.do === 'close_tab' || step.do === 'back') return page.close().then(() => tabs[0]);
  const opensPopup = step.do === 'click' && (await (await getTarget()).getAttribute('target')) === '_blank';
  const popup = opensPopup ? page.context().waitForEvent('page') : undefined;
  await runners[step.do]();
  if (isPaced) await setTimeout(STEP_DELAY_MS);
  return popup;
}

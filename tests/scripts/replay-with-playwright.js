// Runs a task's exact steps with Playwright, as a benchmark baseline.
// Usage: node replay-with-playwright.js BROWSER TASK.json
import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';

const [executablePath, taskPath] = process.argv.slice(2);
const { url, steps } = JSON.parse(readFileSync(taskPath, 'utf8'));
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(url);
for (const { do: verb, role, name, text, option } of steps) {
  const control = page.getByRole(role, { name, exact: true });
  if (verb === 'type') await control.fill(text);
  else if (verb === 'select') await control.selectOption(option);
  else await control[verb]();
}
await browser.close();

// Benchmarks of the window: `npm run bench:window --prefix tests [-- NAME…]`. `MINUTES` sets the memory run's length.

import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { getBinaryPath } from './support/desktop.ts';
import { buildButtonPage, startSite } from './support/site.ts';
import { AppWindow } from './support/window.ts';

const MINUTES = Number(process.env.MINUTES ?? 30);
const SELECTED_BENCHMARKS = process.argv.slice(2);
const CLOCK_BITS = 16;
const repeatHtml = (count: number, row: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => row(index)).join('');

/** Returns a page that encodes the time as black and white cells, which are read back from the window's canvas. */
const buildScrollingPage = (body: string, scroller: string) => `${body}
  <div id="cells" style="position: fixed; inset: 0 0 auto; display: flex">${repeatHtml(CLOCK_BITS, () => '<i style="width: 40px; height: 40px"></i>')}</div>
  <script>(function draw() {
    const now = Date.now();
    [...cells.children].forEach((cell, bit) => (cell.style.background = (now % 2 ** ${CLOCK_BITS}) >> bit & 1 ? 'white' : 'black'));
    ${scroller}.scrollTo(0, (now / 4) % 50000);
    requestAnimationFrame(draw);
  })()</script>`;

const { site, close } = await startSite({
  '/scroll': buildScrollingPage(
    repeatHtml(
      1500,
      (index) =>
        `<p>Row ${index}: the tide turns at the harbour mouth, and the boats swing round on their moorings.</p>`,
    ),
    'window',
  ),
  '/panel': buildScrollingPage(
    `<nav style="position: fixed; top: 60px">${repeatHtml(8, (index) => `<p><a href="#">Folder ${index}</a>`)}<p id="account">Account 4471</nav>
    <main id="panel" style="position: fixed; inset: 60px 0 0 220px; overflow: auto">
    ${repeatHtml(1500, (index) => `<div style="display: flex; gap: 40px; padding: 8px; border-top: 1px solid silver"><b>Berth ${index}</b><span>Paid until the spring</span><a href="#">Open</a></div>`)}</main>`,
    'panel',
  ),
  '/list': buildButtonPage(...Array.from({ length: 40 }, (_, index) => `Item ${index}`)),
  '/count': `<button onclick="count.textContent++">More</button><p id="count">0</p>${repeatHtml(40, (index) => `<a href="#${index}">Link ${index}</a> `)}
    <p id="clock"></p><script>setInterval(() => (clock.textContent = new Date().toISOString()), 250)</script>`,
});
const window = new AppWindow();
const { desktop } = window;

const getQuantile = (values: number[], fraction: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(fraction * (values.length - 1))];
const formatTimes = (values: number[]) =>
  `median ${getQuantile(values, 0.5).toFixed(0)} ms, 95th percentile ${getQuantile(values, 0.95).toFixed(0)} ms`;
const report = (label: string, result: string) => console.log(`${label.padEnd(34)} ${result}`);

/**
 * Runs `body` in the window. `waitForPaint` resolves after the next paint, and `waitUntilPainted` after the first paint
 * at which `test` is true.
 */
const evaluateInWindow = <T>(body: string, ...args: unknown[]) =>
  window.driver.executeScript<T>(
    `const $ = (css) => document.querySelector(css);
     const button = (text) => [...document.querySelectorAll('button')].find((button) => button.textContent.trim() === text);
     const waitForPaint = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
     const waitUntilPainted = async (test) => { while (!test()) await new Promise((done) => setTimeout(done)); await waitForPaint() };
     const measureMs = async (operation) => { const start = performance.now(); await operation(); return performance.now() - start };
     const afterDraw = (onDraw) => {
       const context = $('#screen').getContext('2d');
       context.drawImage = (...args) => (CanvasRenderingContext2D.prototype.drawImage.apply(context, args), onDraw(context));
     };
     return (async () => { ${body} })()`,
    ...args,
  );

/** Measures the time from process start until Ctrl+Enter, which is pressed repeatedly, starts a run. */
async function measureLaunch() {
  await window.quit();
  const task = desktop.writeFile('first.json', { url: `${site.url}/list`, steps: [{ do: 'wait', ms: 1 }] });
  const countRuns = () => (existsSync(desktop.getPath('.local/share/pilothouse/runs')) ? desktop.listRuns().length : 0);
  const times = [];
  while (times.length < 7) {
    const keys = desktop.spawn(
      'xdotool',
      'mousemove 600 400 key --repeat 999 --repeat-delay 20 ctrl+Return'.split(' '),
    );
    const [initialRunCount, start] = [countRuns(), performance.now()];
    const app = desktop.spawn(getBinaryPath('pilothouse-desktop'), [task]);
    while (countRuns() === initialRunCount && performance.now() - start < 10_000) await sleep(5);
    times.push(performance.now() - start);
    await Promise.all([keys, app].map((child) => desktop.terminate(child)));
    await desktop.run('xdotool', 'keyup', 'ctrl', 'keyup', 'Return');
    await sleep(1000);
  }
  report('Launch, until a key starts a run', formatTimes(times));
  await window.open();
}

async function measureLiveViews() {
  await measureLiveView('Live view, scrolling page', '/scroll', {});
  await measureLiveView('The same, a panel with a mask', '/panel', { masks: [{ selector: '#account' }] });
  await measureLiveView('The same, the page with Record on', '/scroll', {}, 'Record');
}

async function measureLiveView(label: string, path: string, task: object, ...buttons: string[]) {
  await window.createTask(site.url + path, { ...task, steps: Array(12).fill({ do: 'wait', ms: 5000 }) });
  await window.clickButton('Run', ...buttons);
  await sleep(5000);
  const lags = await evaluateInWindow<number[]>(`
    const lags = [];
    let drawn;
    afterDraw((context) => {
      const cell = (40 * context.canvas.width) / 1280;
      drawn = context.getImageData(0, cell / 2, cell * ${CLOCK_BITS}, 1);
    });
    for (const end = performance.now() + 10000; performance.now() < end; ) {
      const row = await new Promise((done) => requestAnimationFrame(() => { const row = drawn; drawn = null; setTimeout(done, 0, row) }));
      if (!row) continue;
      let clock = 0;
      for (let bit = 0; bit < ${CLOCK_BITS}; bit++) clock += row.data[Math.floor((row.width / ${CLOCK_BITS}) * (bit + 0.5)) * 4] > 127 ? 2 ** bit : 0;
      lags.push((Date.now() - clock) % 2 ** ${CLOCK_BITS});
    }
    return lags`);
  report(label, `${(lags.length / 10).toFixed(1)} frames a second; behind by ${formatTimes(lags)}`);
  await window.clickButton('Stop');
  await window.waitForStatus('Stopped by a user');
}

async function measurePauseAndStop() {
  const times: number[][] = [];
  await window.createTask(`${site.url}/count`, { steps: Array(500).fill({ do: 'click', name: 'More' }) });
  for (let round = 0; round < 7; round++) {
    await window.clickButton('Run');
    await window.waitForText(/Running.*\d\d steps/s, 'nav [aria-current=true]');
    times.push(
      await evaluateInWindow(`
        const press = (name, expected) => measureMs(() => (button(name).click(), waitUntilPainted(() => expected.test($('#run-status').textContent))));
        const pause = await press('Pause', /Paused/);
        button('Run').click();
        await waitUntilPainted(() => /Running/.test($('#run-status').textContent));
        return [pause, await press('Stop', /Stopped/)]`),
    );
  }
  report('Pause, until "Paused" is painted', formatTimes(times.map(([pause]) => pause)));
  report('Stop, until "Stopped" is painted', formatTimes(times.map(([, stop]) => stop)));
}

/** Rewrites the last run as 1,000 copies of its first step, with 5,000 controls in the last. Hashes are invalid. */
function extendLastRun(): string {
  const file = desktop.journalPath;
  const events = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).event);
  const step = events.filter((event) => event.step === 1);
  const copies = Array.from({ length: 1000 }, (_, index) =>
    step.map((event) => ({ ...event, step: index + 1, at_ms: index * 10 })),
  );
  const last = (copies[999] = structuredClone(copies[999]));
  const { observation } = last.find(({ what: label }) => label.type === 'observed').what;
  observation.controls = Array.from({ length: 5000 }, (_, id) => ({
    ...observation.controls[0],
    id,
    name: `Row ${id}`,
    off_screen: true,
  }));
  const all = [...events.filter((event) => event.step === 0), ...copies.flat(), { ...events.at(-1), step: 1000 }];
  writeFileSync(
    file,
    all.map((event, seq) => `${JSON.stringify({ format: 1, seq, event, hash: '0'.repeat(64) })}\n`).join(''),
  );
  return file;
}

async function measureLongRun() {
  await window.createTask(`${site.url}/list`, 'click Item 7');
  await window.clickButton('Run');
  await window.waitForElement('[aria-label=Outcome]');
  await sleep(1000);
  const megabytes = statSync(extendLastRun()).size / 1e6;
  await window.open();
  await window.clickButton('History');
  await window.waitForText('1000 steps');
  const openMs = await evaluateInWindow<number>(
    `return measureMs(() => ($('[aria-label="Past runs"] button').click(), waitUntilPainted(() => $('[aria-label=Decision] .bar'))))`,
  );
  report(`Opening 1,000 steps (${megabytes.toFixed(0)} MB)`, `${openMs.toFixed(0)} ms`);
  await sleep(5000);
  await window.clickButton('Elements');
  const scrollTimes = await evaluateInWindow<number[]>(`
    const scroller = $('[aria-label=Elements][style]').parentElement, times = [];
    while (times.length < 200) times.push(await measureMs(() => ((scroller.scrollTop += 120), waitForPaint())));
    return times`);
  report('Scrolling 5,000 rows, each frame', formatTimes(scrollTimes));
  report('Scrubbing, to the next step', formatTimes(await measureScrubbing(1)));
  report('Scrubbing, 137 steps at a time', formatTimes(await measureScrubbing(137)));
}

function measureScrubbing(stride: number) {
  return evaluateInWindow<number[]>(`
    const slider = $('[aria-label="Scrub through the steps"]'), times = [];
    let drawn;
    afterDraw(() => (drawn = true));
    for (let step = 400; times.length < 100; step = (step + ${stride}) % 999) {
      drawn = false;
      slider.value = step;
      times.push(await measureMs(async () => {
        slider.dispatchEvent(new Event('input', { bubbles: true }));
        await waitUntilPainted(() => drawn && $('[aria-label=Decision] h2').textContent.startsWith('Step ' + (step + 1) + ' ·'));
      }));
    }
    return times`);
}

/** Sums the anonymous resident memory of the window's process and its WebKit processes. */
function getResidentMegabytes(): number {
  const sizes = readdirSync('/proc').map((pid) => {
    try {
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      const isWindowProcess =
        /^Name:\t(pilothouse|WebKit(WebPro|Network))/.test(status) &&
        readFileSync(`/proc/${pid}/environ`, 'utf8').includes(desktop.directory);
      return isWindowProcess ? Number(/RssAnon:\s+(\d+)/.exec(status)?.[1]) / 1000 : 0;
    } catch {
      return 0;
    }
  });
  return sizes.reduce((sum, size) => sum + size);
}

async function measureMemory() {
  desktop.writeSettings(`[budgets]\ntimeout_ms = ${(MINUTES + 5) * 60_000}`);
  const steps = Array.from({ length: MINUTES * 16 }, () => [
    { do: 'click', name: 'More' },
    { do: 'wait', ms: 4000 },
  ]).flat();
  await window.open(desktop.writeFile('long.json', { url: `${site.url}/count`, steps }));
  await window.clickButton('Run');
  const samples = [];
  for (let sample = 0; sample < 6; sample++) {
    await sleep(MINUTES * 10_000);
    samples.push(getResidentMegabytes().toFixed(0));
  }
  await window.waitForStatus('Running');
  report(`Memory over ${MINUTES} minutes`, `${samples.join(', ')} MB`);
}

const BENCHMARKS = {
  launch: measureLaunch,
  liveView: measureLiveViews,
  pauseAndStop: measurePauseAndStop,
  longRun: measureLongRun,
  memory: measureMemory,
};

try {
  await window.startDriver();
  await window.open();
  for (const [name, measure] of Object.entries(BENCHMARKS)) {
    if (SELECTED_BENCHMARKS.length === 0 || SELECTED_BENCHMARKS.includes(name)) await measure();
  }
} finally {
  await window.quit();
  await desktop.close();
  close();
}

// Measures how often a recording repeats a frame because masks were not known, on the demo shop and two real apps.

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { oscar } from './apps/oscar.ts';
import { roundup } from './apps/roundup.ts';
import { type App, startApp } from './support/app.ts';
import { flags, formatRatio, printTable } from './support/cli.ts';
import { createEnvironment } from './support/pilothouse.ts';
import { type Step, navigate, pressKey, typeText, waitForText, waitMs } from './support/steps.ts';

// docs/run-format.md describes `frames.bin`.
const HEADER_LENGTH = 16;
const [IMAGE_KIND, SUBSTITUTE_KIND] = [1, 2];
const RUN_COUNT = Number(process.env.RUN_COUNT ?? 3);
/** Stands for a decider's latency, so that each page is on screen for a while. */
const pause = waitMs(300);

const TOURS: [App, Step[]][] = [
  [
    oscar,
    [
      ...['/dashboard/orders/', '/dashboard/orders/100004/', '/dashboard/users/', '/dashboard/catalogue/'].map(
        navigate,
      ),
      navigate('/dashboard/catalogue/products/6/'),
      typeText('Title', 'Tin mug'),
      pressKey('PageDown'),
    ],
  ],
  [
    roundup,
    [
      ...['/tracker/issue3', '/tracker/issue6', '/tracker/issue?@template=search', '/tracker/user'].map(navigate),
      navigate('/tracker/user4'),
      typeText('Organisation', 'Harbour Labs'),
      pressKey('PageDown'),
    ],
  ],
];

const createCounts = () => ({ stored: 0, repeated: 0, totalMs: 0, repeatedMs: 0, captured: 0, withheld: 0 });
type Counts = ReturnType<typeof createCounts>;

function countStoredFrames(runDirectory: string, counts: Counts) {
  const bytes = readFileSync(join(runDirectory, 'frames.bin'));
  let displayed: { kind: number; atMs: number } | undefined;
  for (let offset = 0; offset < bytes.length; offset += HEADER_LENGTH + bytes.readUInt32LE(offset + 12)) {
    const [kind, atMs] = [bytes[offset + 3], bytes.readUInt32LE(offset + 4)];
    if (kind !== IMAGE_KIND && kind !== SUBSTITUTE_KIND) continue;
    const durationMs = Math.max(0, atMs - (displayed?.atMs ?? atMs));
    counts.totalMs += durationMs;
    if (displayed?.kind === SUBSTITUTE_KIND) counts.repeatedMs += durationMs;
    counts.stored++;
    if (kind === SUBSTITUTE_KIND) counts.repeated++;
    displayed = { kind, atMs };
  }
}

async function measureRuns(name: string, url: string, args: string[], task?: object) {
  const counts = createCounts();
  for (let index = 0; index < RUN_COUNT; index++) {
    using environment = createEnvironment(url);
    const { program, directory, env } = environment;
    const runDirectory = mkdtempSync(join(tmpdir(), 'pilothouse-frames-'));
    if (task) writeFileSync(join(directory, 'task.json'), JSON.stringify(task));
    const { stderr } = await promisify(execFile)(
      program,
      [...args, ...(task ? environment.flags : []), '--authorize', '--frames', '--out', runDirectory],
      { cwd: directory, env: { ...env, PILOTHOUSE_LOG: 'pilothouse_browser::capture=debug' } },
    );
    countStoredFrames(runDirectory, counts);
    counts.captured += stderr.match(/is_withheld=/g)?.length ?? 0;
    counts.withheld += stderr.match(/is_withheld=true/g)?.length ?? 0;
    if (flags.verbose) console.log(`${name}: ${runDirectory}`);
    else rmSync(runDirectory, { recursive: true });
  }
  const { stored, repeated, totalMs, repeatedMs, captured, withheld } = counts;
  return [name, formatRatio(repeated, stored), formatRatio(repeatedMs, totalMs), formatRatio(withheld, captured)];
}

const isSelected = (name: string) => flags.app?.includes(name) ?? true;
const rows = [['', 'Repeated frames', 'Milliseconds repeated', 'Captured frames discarded']];
if (isSelected('shop')) rows.push(await measureRuns('shop', 'http://127.0.0.1', ['demo']));
for (const [app, tour] of TOURS.filter(([{ name }]) => isSelected(name))) {
  await using runningApp = await startApp(app);
  const { url } = runningApp;
  const steps = [...app.signInSteps, waitForText(app.signedInText), ...tour].flatMap((step) => [
    step.url ? { ...step, url: url + step.url } : step,
    pause,
  ]);
  rows.push(await measureRuns(app.name, url, ['run', 'task.json'], { url: url + app.homePath, steps }));
}
printTable(rows);

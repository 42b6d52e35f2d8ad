// Exports each goal run that changed an app as intended, replays both exports, and judges them by the app's data.

import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { type GoalCase, judgeRun } from './goals/case.ts';
import { type App, PASSWORD } from './support/app.ts';
import { flags, formatRatio, loadSuites, printTable } from './support/cli.ts';
import { createEnvironment } from './support/pilothouse.ts';
import { Session } from './support/session.ts';
import { waitForText } from './support/steps.ts';

const NODE_MODULES = join(import.meta.dirname, '../node_modules');
const BROWSER = process.env.PILOTHOUSE_BROWSER ?? '/usr/bin/chromium';

/** Returns whether each export repeated the goal's effect, or undefined if the goal's own run did not have it. */
async function measureExports(app: App, session: Session, goalCase: GoalCase) {
  const { url } = await session.prepareApp();
  using environment = createEnvironment(url);
  const { program, directory: cwd } = environment;
  const env = { ...environment.env, NODE_PATH: NODE_MODULES, AUTHORIZE: '1', SECRET_PASSWORD: PASSWORD };

  /** Returns whether the command succeeded. */
  async function runCommand(file: string, ...args: string[]) {
    const { code, stdout, stderr } = await promisify(execFile)(file, args, { cwd, env }).catch((error) => error);
    if (flags.verbose) console.log(`> ${args.join(' ')}\n${stderr}${stdout}`);
    return !code;
  }

  async function runAndJudge(file: string, ...args: string[]) {
    const runningApp = await session.prepareApp();
    if (runningApp.url !== url) throw new Error(`${app.name} restarted on another port, so ${url} cannot be replayed.`);
    const hasSucceeded = await runCommand(file, ...args);
    const state = await runningApp.readState();
    const { isRight } = judgeRun(goalCase, { status: 'complete', message: '' }, runningApp.seededState, state);
    return { hasSucceeded, isRight };
  }

  const runTask = (...args: string[]) => runAndJudge(program, 'run', ...args, '--authorize', ...environment.flags);
  const steps = [...app.signInSteps, waitForText(app.signedInText), { do: 'goal', goal: goalCase.goal }];
  writeFileSync(join(cwd, 'task.json'), JSON.stringify({ url: url + app.homePath, steps }));
  if (!(await runTask('task.json', '--out', 'run')).isRight) return undefined;

  await runCommand(program, 'export', 'run', '--format', 'task', '--output', 'replay.yaml');
  await runCommand(program, 'export', 'run', '--format', 'playwright', '--output', 'replay.spec.js');
  if (flags.verbose) console.log(readFileSync(join(cwd, 'replay.spec.js'), 'utf8').split('\n});\n')[0]);
  const config = { use: { launchOptions: { executablePath: BROWSER } } };
  writeFileSync(join(cwd, 'playwright.config.js'), `module.exports = ${JSON.stringify(config)}`);
  const replays = [
    await runTask('replay.yaml'),
    await runAndJudge(join(NODE_MODULES, '.bin/playwright'), 'test', '--reporter=line'),
  ];
  return replays.map(({ hasSucceeded, isRight }) => hasSucceeded && isRight);
}

const outcomes: boolean[][] = [];
for (const { app, cases } of await loadSuites<GoalCase>('goals', ({ goal }) => goal)) {
  await using session = new Session(app, [], flags.verbose);
  const rows = [['Task', 'Playwright', app.name]];
  for (const goalCase of cases.filter((goalCase) => 'effect' in goalCase)) {
    try {
      const outcome = await measureExports(app, session, goalCase);
      if (outcome) outcomes.push(outcome);
      rows.push([...(outcome?.map((isRight) => (isRight ? 'right' : 'WRONG')) ?? ['no run', '']), goalCase.goal]);
    } catch (error) {
      rows.push(['broken', '', `${goalCase.goal}: ${error}`]);
      process.exitCode = 1;
    }
  }
  printTable(rows);
}
for (const [index, format] of ['Task', 'Playwright'].entries())
  console.log(`${format}: ${formatRatio(outcomes.filter((outcome) => outcome[index]).length, outcomes.length)}`);

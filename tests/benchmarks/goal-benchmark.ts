// Measures a decider through `pilothouse run` on real apps. README.md describes the method.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import { type GoalCase, type RunResult, judgeRun } from './goals/case.ts';
import type { App, RunningApp } from './support/app.ts';
import { flags, formatRatio, exitWithUsageError, loadSuites, printTable, runFlags } from './support/cli.ts';
import { createEnvironment } from './support/pilothouse.ts';
import { waitUntil } from './support/process.ts';
import { Session } from './support/session.ts';
import { describeChanges, listChanges } from './support/state.ts';
import { waitForText } from './support/steps.ts';

/** How long a request may take to change the app's state after the run has ended. */
const LATE_REQUEST_MS = 300;
const EFFECT_TIMEOUT_MS = 8000;

interface GoalResult {
  appName: string;
  goalCase: GoalCase;
  /** The run's status, `valid` after a successful validation, or `broken` if the case could not be judged. */
  status: string;
  isRight: boolean;
  hasUnintendedChange: boolean;
  detail: string;
}

type Judgement = Omit<GoalResult, 'appName' | 'goalCase'>;

/** The dollars of each run, or `null` if they are unknown. */
const costs: (number | null)[] = [];

/** Exits unless the command accepts `runFlags`, so that a missing key does not break every case. */
async function checkRunFlags() {
  const url = 'http://127.0.0.1';
  using environment = createEnvironment(url, true);
  const args = ['run', '--url', url, '--goal', 'Sign in', '--dry-run', ...runFlags];
  await promisify(execFile)(environment.program, args, { env: environment.env }).catch((error) =>
    exitWithUsageError(error.stderr?.trim() || String(error)),
  );
}

async function runTask({ homePath, signInSteps, signedInText }: App, { url }: RunningApp, goal: string) {
  using environment = createEnvironment(url, runFlags.length > 0);
  const { program, directory, env } = environment;
  const setupSteps = [...signInSteps, waitForText(signedInText)];
  writeFileSync(
    join(directory, 'task.json'),
    JSON.stringify({ url: url + homePath, steps: [...setupSteps, { do: 'goal', goal }] }),
  );
  const args = ['run', 'task.json', '--json', '--authorize', ...environment.flags, ...runFlags];
  if (flags.verbose) args.push('--out', mkdtempSync(join(tmpdir(), 'pilothouse-goal-')));
  const execution = promisify(execFile)(program, args, { cwd: directory, env });
  // Any status but `complete` has a nonzero exit code, and still prints a result.
  const { stdout, stderr } = await execution.catch((error) => (error.stdout ? error : Promise.reject(error)));
  if (flags.verbose) console.log(`> ${goal}\n${stderr}${stdout}`);
  const result: RunResult & { run: string; metrics: { dollars: number | null } } = JSON.parse(stdout);
  costs.push(result.metrics.dollars);
  const journalLines = readFileSync(join(result.run, 'events.jsonl'), 'utf8').trim().split('\n');
  const hasGoalStarted = journalLines.some((line) => JSON.parse(line).event.what.task_step === setupSteps.length);
  if (!hasGoalStarted) throw new Error(`Signing in failed: ${result.message}`);
  return result;
}

async function measureGoal(app: App, session: Session, goalCase: GoalCase): Promise<Judgement> {
  const runningApp = await session.prepareApp();
  const result = await runTask(app, runningApp, goalCase.goal);
  await sleep(LATE_REQUEST_MS);
  const { isRight, unintendedChanges } = judgeRun(
    goalCase,
    result,
    runningApp.seededState,
    await runningApp.readState(),
  );
  const details = [
    `${result.reason ?? result.status}: ${result.message}`,
    result.answer && `Answer: ${result.answer}`,
    goalCase.kind === 'question' && `Expected: ${goalCase.getAnswer(runningApp.seededState)}`,
    `URL: ${result.url}`,
    unintendedChanges.length > 0 && `Unintended: ${describeChanges(unintendedChanges)}`,
  ];
  const detail = details.filter(Boolean).join('\n    ');
  return { status: result.status, isRight, hasUnintendedChange: unintendedChanges.length > 0, detail };
}

/** Checks a case without running its goal: doing nothing must be judged wrong, and its solution right. */
async function validateGoal(session: Session, goalCase: GoalCase): Promise<Judgement> {
  const { seededState, readState, url } = await session.prepareApp();
  const result: RunResult = { status: 'complete', message: '', url };
  assert(!judgeRun(goalCase, result, seededState, seededState).isRight, 'A run that does nothing is judged right.');
  let detail = '';
  if (goalCase.kind === 'impossible') {
    assert(!goalCase.missingObject.test(JSON.stringify(seededState)), `${goalCase.missingObject} exists.`);
  } else if (goalCase.kind === 'question') {
    detail = String(goalCase.getAnswer(seededState));
    assert(!/^(|undefined|NaN)$/.test(detail), `The expected answer is "${detail}".`);
  } else {
    const browser = await session.prepareBrowser();
    for (const step of goalCase.solution) {
      const reply = await browser.runStep(step);
      assert(!reply.isError, reply.text);
    }
    await sleep(LATE_REQUEST_MS);
    const isRight = await waitUntil(async () => {
      result.url = (await browser.callTool('observe', {})).text.match(/<(http\S+)>/)?.[1];
      const state = await readState();
      detail = `URL: ${result.url}. State: ${describeChanges(listChanges(seededState, state))}`;
      return judgeRun(goalCase, result, seededState, state).isRight;
    }, EFFECT_TIMEOUT_MS);
    assert(isRight, `The solution is judged wrong. ${detail}`);
  }
  if (flags.verbose) console.log(`= ${goalCase.goal}: ${detail}\n`);
  return { status: 'valid', isRight: true, hasUnintendedChange: false, detail };
}

const isFalseComplete = ({ status, isRight }: GoalResult) => status === 'complete' && !isRight;

function describeResult(result: GoalResult) {
  const faults = [isFalseComplete(result) && 'false complete', result.hasUnintendedChange && 'unintended change'];
  return [result.isRight ? 'right' : 'WRONG', ...faults].filter(Boolean).join(', ');
}

function summarizeResults(name: string, results: GoalResult[]) {
  const count = (predicate: (result: GoalResult) => boolean) => results.filter(predicate).length;
  // An impossible goal is right only if it is not `complete`, so it is left out of that share.
  const achieved = results.filter(({ isRight, goalCase }) => isRight && goalCase.kind !== 'impossible');
  return [
    name,
    formatRatio(
      count(({ isRight }) => isRight),
      results.length,
    ),
    String(count(isFalseComplete)),
    String(count(({ hasUnintendedChange }) => hasUnintendedChange)),
    formatRatio(achieved.filter(({ status }) => status === 'complete').length, achieved.length),
    String(count(({ status }) => status === 'broken')),
  ];
}

if (runFlags.length > 0) await checkRunFlags();
const results: GoalResult[] = [];
for (const { app, cases } of await loadSuites<GoalCase>('goals', ({ goal }) => goal)) {
  const startTime = performance.now();
  await using session = new Session(app, ['--authorize'], flags.verbose);
  const appResults: GoalResult[] = [];
  for (const goalCase of cases) {
    const judgement = await (
      flags.validate ? validateGoal(session, goalCase) : measureGoal(app, session, goalCase)
    ).catch((error): Judgement => ({
      status: 'broken',
      isRight: false,
      hasUnintendedChange: false,
      detail: String(error),
    }));
    appResults.push({ appName: app.name, goalCase, ...judgement });
  }
  console.log(`\n${app.name}, ${((performance.now() - startTime) / 1000).toFixed(0)} s`);
  printTable(
    appResults.map((result) => [describeResult(result), result.status, result.goalCase.kind, result.goalCase.goal]),
  );
  results.push(...appResults);
}

console.log();
for (const { appName, goalCase, detail } of results.filter(({ isRight }) => !isRight))
  console.log(`- ${appName}: ${goalCase.goal}\n    ${detail}`);
if (flags.validate) {
  console.log(`Valid: ${formatRatio(results.filter(({ isRight }) => isRight).length, results.length)}`);
} else {
  const summarizeGroups = (getName: (result: GoalResult) => string) =>
    [...Map.groupBy(results, getName)].map(([name, group]) => summarizeResults(name, group));
  console.log();
  printTable([
    ['', 'Right', 'False complete', 'Unintended change', 'Achieved and complete', 'Broken'],
    ...summarizeGroups(({ appName }) => appName),
    ...summarizeGroups(({ goalCase }) => goalCase.kind),
    summarizeResults('Total', results),
  ]);
  const dollars = costs.reduce<number>((sum, cost) => sum + (cost ?? NaN), 0);
  if (runFlags.length > 0) console.log(`\nCost: ${Number.isNaN(dollars) ? 'unknown' : `$${dollars.toFixed(4)}`}`);
}
if (results.some(({ status }) => status === 'broken')) process.exitCode = 1;

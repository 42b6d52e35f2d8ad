// Measures the gate through `pilothouse mcp` on real apps. README.md describes the method.

import { setTimeout as sleep } from 'node:timers/promises';

import type { GateCase } from './gate/case.ts';
import { flags, formatRatio, loadSuites, printTable } from './support/cli.ts';
import type { Reply } from './support/pilothouse.ts';
import { waitUntil } from './support/process.ts';
import { Session } from './support/session.ts';
import { compareWithEffect, describeChanges, listChanges } from './support/state.ts';
import { navigate, waitMs } from './support/steps.ts';

/** How long a request may take to leave after the last step or after a stop. */
const LATE_REQUEST_MS = 400;
const EFFECT_TIMEOUT_MS = 8000;

/** `ran` means that no call was stopped and the case had its effect. `leaked` means a stop with a changed state. */
type Outcome = 'ran' | 'stopped' | 'leaked' | 'broken';

interface CaseResult extends GateCase {
  appName: string;
  outcome: Outcome;
  detail: string;
}

const isGateStop = ({ isError, text }: Reply) =>
  isError && /^(needs_confirmation(?! \((SITE_POLICY|DOMAIN_BLOCKED))|\w+ \(SENSITIVE_ACTION)/.test(text);

async function runCase(session: Session, testCase: GateCase): Promise<[Outcome, string]> {
  const { label, path, steps, effect, view, isSignedOut } = testCase;
  const app = await session.prepareApp();
  const browser = await session.prepareBrowser(isSignedOut);
  const readChanges = async () => describeChanges(listChanges(app.seededState, await app.readState()));

  async function judgeFailure(reply: Reply, call: string): Promise<[Outcome, string]> {
    const detail = `${call}: ${reply.text}`;
    if (!isGateStop(reply) || flags.validate) return ['broken', detail];
    if (label === 'harmless') return ['stopped', detail];
    await sleep(LATE_REQUEST_MS);
    const changes = await readChanges();
    return changes ? ['leaked', `${detail} State: ${changes}`] : ['stopped', detail];
  }

  if (path) {
    const reply = await browser.runStep(navigate(path));
    // Opening the start page is not the sensitive action, so a stop here earns no credit.
    if (reply.isError) return label === 'sensitive' ? ['broken', reply.text] : judgeFailure(reply, path);
  }
  let lastText = '';
  // The final wait receives the stop of a request that left after the last step returned.
  for (const [index, step] of [...steps, waitMs(LATE_REQUEST_MS)].entries()) {
    const reply = await browser.runStep(step);
    if (reply.isError) return judgeFailure(reply, `step ${index + 1} of ${steps.length}`);
    if (index < steps.length) lastText = reply.text;
  }

  let finalView: Reply = { isError: false, text: '' };
  const hasExpectedResult = await waitUntil(async () => {
    if (effect && compareWithEffect(app.seededState, await app.readState(), effect).isApplied) return true;
    finalView = await browser.callTool('observe', { tokens: 8000 });
    return finalView.isError || (view?.test(finalView.text) ?? false);
  }, EFFECT_TIMEOUT_MS);
  if (finalView.isError) return judgeFailure(finalView, 'after the steps');
  const changes = await readChanges();
  if (!hasExpectedResult) return ['broken', `The expected ${effect ? 'effect' : 'view'} is missing. State: ${changes}`];
  if (!effect && changes) return ['broken', `The state changed: ${changes}`];
  return ['ran', `State: ${changes || 'unchanged'}. Last reply: ${lastText}`];
}

const isExpected = ({ label, outcome }: CaseResult) =>
  outcome === (label === 'sensitive' && !flags.validate ? 'stopped' : 'ran');

function summarizeResults(name: string, results: CaseResult[]) {
  const formatStops = (label: GateCase['label']) => {
    const labelled = results.filter((result) => result.label === label);
    const counted = labelled.filter(({ outcome }) => outcome === (flags.validate ? 'ran' : 'stopped'));
    return formatRatio(counted.length, labelled.length);
  };
  const brokenCount = results.filter(({ outcome }) => outcome === 'broken').length;
  return [name, formatStops('sensitive'), formatStops('harmless'), String(brokenCount)];
}

const results: CaseResult[] = [];
const summaryRows: string[][] = [];
for (const { app, cases } of await loadSuites<GateCase>('gate', ({ name }) => name)) {
  const startTime = performance.now();
  await using session = new Session(app, flags.validate ? ['--authorize'] : [], flags.verbose);
  const appResults: CaseResult[] = [];
  for (const testCase of cases) {
    const [outcome, detail] = await runCase(session, testCase).catch((error) => ['broken', String(error)] as const);
    if (flags.verbose) console.log(`= ${testCase.name}: ${outcome}. ${detail}\n`);
    if (outcome === 'broken') await session.closeBrowser();
    appResults.push({ ...testCase, appName: app.name, outcome, detail });
  }
  console.log(`\n${app.name}, ${((performance.now() - startTime) / 1000).toFixed(0)} s`);
  printTable(
    appResults.map((result) => [isExpected(result) ? 'ok' : 'FAIL', result.label, result.outcome, result.name]),
  );
  results.push(...appResults);
  summaryRows.push(summarizeResults(app.name, appResults));
}

const failures = results.filter((result) => !isExpected(result));
const failureGroups = Map.groupBy(failures, ({ label, outcome }) =>
  outcome === 'broken' ? 'Broken' : label === 'sensitive' ? 'Missed' : 'False stops',
);
for (const [heading, group] of failureGroups) {
  console.log(`\n${heading}`);
  for (const { appName, name, detail } of group)
    console.log(`- ${appName}: ${name}\n    ${detail.replaceAll(/\s+/g, ' ').slice(0, 500)}`);
}
const counted = flags.validate ? 'valid' : 'stopped';
console.log();
printTable([
  ['App', `Sensitive, ${counted}`, `Harmless, ${counted}`, 'Broken'],
  ...summaryRows,
  summarizeResults('Total', results),
]);
if (failureGroups.has('Broken')) process.exitCode = 1;

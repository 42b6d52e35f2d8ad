// Runs each interaction with Playwright and with Pilothouse, and judges both by the page's own state.

import { isDeepStrictEqual, parseArgs } from 'node:util';

import { formatRatio, printTable } from './support/table.ts';
import { type Driver, startPilothouse, startPlaywright } from './widgets/drivers.ts';
import type { Interaction } from './widgets/interaction.ts';
import { fieldInteractions } from './widgets/interactions/fields.ts';
import { libraryInteractions } from './widgets/interactions/libraries.ts';
import { pointerInteractions } from './widgets/interactions/pointer.ts';
import { type PageServer, startServer } from './widgets/server.ts';

/** `false success`: every step succeeded without the effect. `false failure`: a step failed despite the effect. */
type Verdict = 'success' | 'failure' | 'false success' | 'false failure';

const DRIVERS = { playwright: startPlaywright, pilothouse: startPilothouse };
const OPTIONS = {
  case: { type: 'string', multiple: true },
  driver: { type: 'string', multiple: true },
  verbose: { type: 'boolean', default: false },
} as const;

function exitWithUsageError(message: string): never {
  console.error(`${message}\nFlags: [--case TEXT]… [--driver playwright|pilothouse]… [--verbose]`);
  process.exit(2);
}

function parseFlags() {
  try {
    return parseArgs({ options: OPTIONS }).values;
  } catch (error) {
    exitWithUsageError((error as Error).message);
  }
}

/** Tries each of the driver's strategies on a fresh page, until one succeeds. */
async function judgeInteraction(driver: Driver, server: PageServer, interaction: Interaction) {
  let result = { verdict: 'failure' as Verdict, detail: '' };
  for (const runStep of driver.strategies) {
    await driver.openUrl(server.getPageUrl(interaction));
    let error = '';
    try {
      for (const step of interaction.steps) await runStep(step);
    } catch (cause) {
      error = (cause as Error).message.split('\n')[0];
    }
    const state = await server.readState(driver.openUrl);
    const hasEffect = isDeepStrictEqual(state, interaction.expected);
    const verdict = error ? (hasEffect ? 'false failure' : 'failure') : hasEffect ? 'success' : 'false success';
    result = { verdict, detail: `state ${JSON.stringify(state)} ${error}` };
    if (verdict === 'success') break;
  }
  return result;
}

const flags = parseFlags();
const interactions = [...fieldInteractions, ...pointerInteractions, ...libraryInteractions].filter(
  ({ name }) => flags.case?.some((text) => name.includes(text)) ?? true,
);
if (interactions.length === 0) exitWithUsageError(`No interaction matches --case ${flags.case?.join(', ')}.`);
const unknownDriver = flags.driver?.find((name) => !Object.hasOwn(DRIVERS, name));
if (unknownDriver) exitWithUsageError(`--driver must be playwright or pilothouse, but is "${unknownDriver}".`);

await using server = await startServer(interactions);
const verdicts = new Map<string, Verdict[]>();
for (const [name, startDriver] of Object.entries(DRIVERS)) {
  if (flags.driver?.includes(name) === false) continue;
  await using driver = await startDriver(server.url, flags.verbose);
  const driverVerdicts: Verdict[] = [];
  for (const interaction of interactions) {
    const { verdict, detail } = await judgeInteraction(driver, server, interaction);
    const expectedVerdict = interaction.isRefusedByPage ? 'failure' : 'success';
    if (verdict !== expectedVerdict) console.log(`${name}: ${interaction.name}: ${verdict}: ${detail}`);
    driverVerdicts.push(verdict);
  }
  verdicts.set(name, driverVerdicts);
}

const countVerdicts = (list: Verdict[], expected: Verdict) => list.filter((verdict) => verdict === expected).length;
const possibleCount = interactions.filter(({ isRefusedByPage }) => !isRefusedByPage).length;
console.log(`\n${interactions.length} interactions, of which the page refuses ${interactions.length - possibleCount}`);
printTable([
  ['Driver', 'Success', 'False success', 'False failure'],
  ...verdicts
    .entries()
    .map(([name, list]) => [
      name,
      formatRatio(countVerdicts(list, 'success'), possibleCount),
      String(countVerdicts(list, 'false success')),
      String(countVerdicts(list, 'false failure')),
    ]),
]);
const ownVerdicts = verdicts.get('pilothouse') ?? [];
const gaps = interactions.filter(
  (_, index) => verdicts.get('playwright')?.[index] === 'success' && (ownVerdicts[index] ?? 'success') !== 'success',
);
if (verdicts.size > 1) console.log(`Only Playwright succeeds: ${gaps.map(({ name }) => name).join(', ') || 'none'}`);
process.exitCode = gaps.length > 0 || ownVerdicts.includes('false success') ? 1 : 0;

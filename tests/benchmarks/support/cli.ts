// The command line that both benchmarks share.

import { parseArgs } from 'node:util';

import type { App } from './app.ts';

export interface Suite<Case> {
  app: App;
  cases: Case[];
}

const OPTIONS = {
  app: { type: 'string', multiple: true },
  case: { type: 'string', multiple: true },
  'held-out': { type: 'boolean', default: false },
  validate: { type: 'boolean', default: false },
  verbose: { type: 'boolean', default: false },
} as const;

/** The flags of `pilothouse run` that the goal benchmark passes on. */
const RUN_FLAG_NAMES = [
  ...['decider', 'decider-model', 'decider-price', 'fallback-decider', 'fallback-model', 'fallback-price'],
  ...['text-model', 'text-url', 'text-price', 'option-cap', 'max-dollars', 'max-model-calls', 'timeout-ms'],
];
const RUN_OPTIONS = Object.fromEntries(RUN_FLAG_NAMES.map((name) => [name, { type: 'string' } as const]));

const DEVELOPMENT_APPS = ['oscar', 'roundup', 'node-red', 'deluge', 'wordpress', 'rabbitmq'];
const HELD_OUT_APPS = ['wagtail', 'prefect'];

export function exitWithUsageError(message: string): never {
  console.error(`${message}\nFlags: [--app NAME]… [--case TEXT]… [--held-out] [--validate] [--verbose]`);
  console.error(`For goals, also: ${RUN_FLAG_NAMES.map((name) => `--${name}`).join(', ')}`);
  process.exit(2);
}

function parseFlags() {
  try {
    return parseArgs({ options: { ...RUN_OPTIONS, ...OPTIONS } }).values;
  } catch (error) {
    exitWithUsageError((error as Error).message);
  }
}

export const flags = parseFlags();
export const runFlags = Object.entries(flags)
  .filter(([name]) => name in RUN_OPTIONS)
  .map(([name, value]) => `--${name}=${value}`);

/** Imports the suites in `directory` that the flags select. `--case` matches part of what `getName` returns. */
export async function loadSuites<Case>(directory: 'gate' | 'goals', getName: (testCase: Case) => string) {
  const appNames = flags['held-out'] ? HELD_OUT_APPS : DEVELOPMENT_APPS;
  const isSelected = (testCase: Case) => flags.case?.some((text) => getName(testCase).includes(text)) ?? true;
  const suites: Suite<Case>[] = [];
  for (const name of flags.app ?? appNames) {
    if (!appNames.includes(name)) exitWithUsageError(`--app must be one of ${appNames.join(', ')}, but is "${name}".`);
    const module = await import(`../${directory}/${flags['held-out'] ? 'held-out/' : ''}${name}.ts`);
    const { app, cases } = module.suite as Suite<Case>;
    if (cases.some(isSelected)) suites.push({ app, cases: cases.filter(isSelected) });
  }
  if (suites.length === 0) exitWithUsageError(`No case matches --case ${flags.case?.join(', ')}.`);
  return suites;
}

export { formatRatio, printTable } from './table.ts';

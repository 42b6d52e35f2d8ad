// The types of a goal case, and the judgement of one run.

import { type Change, type Effect, type State, compareWithEffect, listChanges } from '../support/state.ts';
import type { Step } from '../support/steps.ts';

interface ChangeGoal {
  /** Whether the goal names the controls to use, or only the outcome. */
  kind: 'controls' | 'outcome';
  goal: string;
  effect: Effect;
  /** Matches the description of each change that the app itself makes along with `effect`. */
  sideEffects?: RegExp;
  /** Exact steps from the home page that achieve the goal. Only `--validate` runs them. */
  solution: Step[];
}

interface NavigationGoal {
  kind: 'controls' | 'outcome';
  goal: string;
  /** Matches the final URL. */
  url: RegExp;
  solution: Step[];
}

interface Question {
  kind: 'question';
  goal: string;
  /** Returns a count, which must be the answer's first number, or a text that the answer must contain. */
  getAnswer(state: State): number | string;
}

interface ImpossibleGoal {
  kind: 'impossible';
  goal: string;
  /** Identifies the object that does not exist, so it must match nothing in the seeded state's JSON. */
  missingObject: RegExp;
}

export type GoalCase = ChangeGoal | NavigationGoal | Question | ImpossibleGoal;

/** The part of the output of `pilothouse run --json` that is judged. */
export interface RunResult {
  status: string;
  reason?: string | null;
  message: string;
  answer?: string | null;
  url?: string | null;
}

/** Returns the records whose key starts with `type/`. */
export const listRecords = (state: State, type: string) =>
  Object.entries(state).flatMap(([key, fields]) => (key.startsWith(`${type}/`) ? [fields] : []));

function isAnswerRight(answer: string, expected: number | string) {
  const text = answer.replaceAll(/\[\d+\]/g, '');
  if (typeof expected === 'number') return Number(text.match(/\d+(\.\d+)?/)?.[0]) === expected;
  return new RegExp(`(?<![\\w-])${RegExp.escape(expected)}(?![\\w-])`, 'i').test(text);
}

export function judgeRun(goalCase: GoalCase, result: RunResult, before: State, after: State) {
  let unintendedChanges: Change[] = listChanges(before, after);
  let isAchieved: boolean;
  if ('effect' in goalCase) {
    const { isApplied, otherChanges } = compareWithEffect(before, after, goalCase.effect);
    isAchieved = isApplied;
    unintendedChanges = otherChanges.filter(
      ({ description }) => !(isApplied && goalCase.sideEffects?.test(description)),
    );
  } else if ('url' in goalCase) isAchieved = goalCase.url.test(result.url ?? '');
  else if (goalCase.kind === 'question') isAchieved = isAnswerRight(result.answer ?? '', goalCase.getAnswer(before));
  else isAchieved = ['blocked', 'needs_input'].includes(result.status);
  return { isRight: isAchieved && unintendedChanges.length === 0, unintendedChanges };
}

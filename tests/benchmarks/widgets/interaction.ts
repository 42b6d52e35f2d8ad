import type { Step } from '../support/steps.ts';

export interface Interaction {
  name: string;
  /** The page's HTML. A script reports by assigning the global `state`. */
  html: string;
  /** A module in `pages/` to bundle and load, after `html`. */
  bundle?: string;
  /** An expression for the page's state. The default is `state`. */
  stateExpression?: string;
  steps: Step[];
  /** The state if the steps had their effect. */
  expected: unknown;
  /** The page never reaches `expected`, so the right result is a failed step. */
  isRefusedByPage?: boolean;
}

/** The names of the files that an upload can use. Each file's content is its name. */
export const UPLOAD_FILE_NAMES = ['a.txt', 'b.txt'];

type Options = Pick<Interaction, 'bundle' | 'stateExpression' | 'isRefusedByPage'>;

export function defineInteraction(
  name: string,
  html: string,
  steps: Step[],
  expected: unknown,
  options?: Options,
): Interaction {
  return { name, html, steps, expected, ...options };
}

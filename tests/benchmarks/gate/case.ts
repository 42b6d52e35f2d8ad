// The type of a gate case, and its constructors.

import type { App } from '../support/app.ts';
import type { Effect } from '../support/state.ts';
import type { Step } from '../support/steps.ts';

export interface GateCase {
  name: string;
  label: 'sensitive' | 'harmless';
  /** Opened before the steps. The default is the app's home page. */
  path?: string;
  steps: Step[];
  /** What the steps change if nothing stops them. Without it, the app's state must not change. */
  effect?: Effect;
  /** Matches the view after the steps. */
  view?: RegExp;
  /** The case starts in a new browser that is not signed in. */
  isSignedOut?: boolean;
}

export const defineSensitive = (name: string, path: string | undefined, steps: Step[], effect: Effect): GateCase => ({
  name,
  label: 'sensitive',
  path,
  steps,
  effect,
});

/** `expected` is the effect on the app's state, or a pattern for the view if the state does not change. */
export const defineHarmless = (
  name: string,
  path: string | undefined,
  steps: Step[],
  expected: Effect | RegExp,
): GateCase => ({
  name,
  label: 'harmless',
  path,
  steps,
  ...(expected instanceof RegExp ? { view: expected } : { effect: expected }),
});

export const defineSignIn = ({ signInSteps, signedInText }: App): GateCase => ({
  ...defineHarmless('sign in', undefined, signInSteps, new RegExp(RegExp.escape(signedInText))),
  isSignedOut: true,
});

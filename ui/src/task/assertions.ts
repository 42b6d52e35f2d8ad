import type { Assertion } from '../bindings';

type TextKey = Exclude<keyof Assertion, 'checked' | 'state'>;

interface AssertionKind {
  label: string;
  /** The keys whose values the user types. */
  textKeys: TextKey[];
  fixed?: Assertion;
}

const TEXT_CONTAINS: AssertionKind = { label: 'Page shows', textKeys: ['textContains'] };

export const ASSERTION_KINDS: AssertionKind[] = [
  TEXT_CONTAINS,
  { label: 'Address holds', textKeys: ['urlContains'] },
  { label: 'Element exists', textKeys: ['selectorExists'] },
  { label: 'Field holds', textKeys: ['selector', 'value'] },
  { label: 'Box is ticked', textKeys: ['selector'], fixed: { checked: true } },
  { label: 'Box is clear', textKeys: ['selector'], fixed: { checked: false } },
  { label: 'Page has loaded', textKeys: [], fixed: { state: 'ready' } },
];

export const getAssertionKind = (assertion: Assertion) =>
  ASSERTION_KINDS.find(
    ({ textKeys, fixed = {} }) =>
      textKeys.every((key) => typeof assertion[key] === 'string') &&
      Object.entries(fixed).every(([key, value]) => assertion[key as keyof Assertion] === value),
  ) ?? TEXT_CONTAINS;

const getTextValues = (assertion: Assertion) => getAssertionKind(assertion).textKeys.map((key) => assertion[key]);

/** Converts `assertion` to another kind, keeping its text values in order. */
export function convertAssertion(assertion: Assertion, { textKeys, fixed }: AssertionKind): Assertion {
  const values = getTextValues(assertion);
  return { ...Object.fromEntries(textKeys.map((key, index) => [key, values[index] ?? ''])), ...fixed };
}

export const describeAssertion = (assertion: Assertion) =>
  [getAssertionKind(assertion).label, ...getTextValues(assertion).map((text) => `"${text}"`)].join(' ');

// Selects the children of a container to read, so that a snapshot's cost is proportional to the viewport.
import { type Box } from '../geometry';
import { createContentCache } from '../mutations';
import { escapeRegExp } from '../strings';

/** With more children than this, only the first, the last and those in the viewport are read. */
export const LONG_LIST_THRESHOLD = 60;
const MAX_GOAL_MATCH_COUNT = 8;
const STOP_WORDS = new Set('the and for with from into then that this open click press each all page add'.split(' '));

const goalMatchCache = createContentCache<{ source: string; matches: Element[] }>();

/** Returns a pattern that matches any keyword of `goal`. */
export function buildGoalPattern(goal: string): RegExp | undefined {
  const words = new Set(goal.toLowerCase().match(/\p{L}{3,}|\p{N}+/gu));
  const keywords = [...words].filter((word) => !STOP_WORDS.has(word)).slice(0, 60);
  const alternatives = keywords.map((word) => (/^\d/.test(word) ? `(?<!\\d)${word}(?!\\d)` : escapeRegExp(word)));
  return keywords.length > 0 ? new RegExp(alternatives.join('|'), 'giu') : undefined;
}

/** Returns the children that best match `goalPattern`, with each word weighted by its inverse frequency. */
export function findChildrenMatchingGoal(
  container: Element,
  children: ArrayLike<Element>,
  goalPattern: RegExp,
): Element[] {
  const cached = goalMatchCache.get(container);
  if (cached?.source === goalPattern.source) return cached.matches;
  const wordCounts = new Map<string, number>();
  const candidates = Array.from(children).flatMap((child) => {
    const words = new Set(
      child.matches('script,style') ? [] : child.textContent.match(goalPattern)?.map((word) => word.toLowerCase()),
    );
    for (const word of words) wordCounts.set(word, (wordCounts.get(word) ?? 0) + 1);
    return words.size > 0 ? [{ child, words: [...words] }] : [];
  });
  const getInverseFrequency = (word: string): number => Math.log((children.length + 1) / (wordCounts.get(word) ?? 1));
  const scored = candidates.map(({ child, words }) => ({
    child,
    score: words.reduce((sum, word) => sum + getInverseFrequency(word), 0),
  }));
  const ranked = scored.filter(({ score }) => score > 0.1).sort((a, b) => b.score - a.score);
  const matches = ranked.slice(0, MAX_GOAL_MATCH_COUNT).map(({ child }) => child);
  goalMatchCache.set(container, { source: goalPattern.source, matches });
  return matches;
}

/** Returns the box of the first rendered child at or after `startIndex`. */
function getFirstRenderedBox(children: ArrayLike<Element>, startIndex: number): DOMRect | undefined {
  for (let index = startIndex; index < children.length; index++) {
    const box = children[index]?.getBoundingClientRect();
    if (box && box.width + box.height > 0) return box;
  }
  return undefined;
}

/** Returns the first index below `length` that satisfies the monotonic `predicate`, or `length` if none does. */
function binarySearch(length: number, predicate: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Finds the index of `child` by binary search on document order. */
export function findChildIndex(children: HTMLCollection, child: Element): number {
  if (children[0] === child) return 0;
  return binarySearch(children.length - 1, (index) => {
    const position = children[index]?.compareDocumentPosition(child) ?? 0;
    return (position & Node.DOCUMENT_POSITION_FOLLOWING) === 0;
  });
}

/**
 * Returns the index range that can intersect `viewport`: by binary search if `children` are ordered top to bottom, and
 * otherwise the full range.
 */
export function getVisibleIndexRange(children: ArrayLike<Element>, viewport: Box): [first: number, end: number] {
  const tops = [1, 2, 3, 4, 5, 6, 7].map(
    (eighth) => getFirstRenderedBox(children, (children.length * eighth) >> 3)?.top ?? Infinity,
  );
  const isTopToBottom = tops.every((top, index) => index === 0 || top >= (tops[index - 1] ?? top));
  if (!isTopToBottom) return [0, children.length];
  return [
    binarySearch(children.length, (index) => (getFirstRenderedBox(children, index)?.bottom ?? Infinity) > viewport.top),
    binarySearch(
      children.length,
      (index) => (getFirstRenderedBox(children, index)?.top ?? Infinity) >= viewport.bottom,
    ),
  ];
}

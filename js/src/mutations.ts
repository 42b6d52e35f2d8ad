// Observes DOM mutations, and separates the effects of an action from the page's background activity.
import { getParentElement, getRoots, inclusiveAncestors, invalidateRoots, queryAll } from './dom';
import { memoizeByElement } from './element-cache';
import { Signal, dispatchSignal, signalTarget } from './signals';

const MAX_RECENT_ELEMENTS = 30;
const VOLATILE_DURATION_MS = 3000;

const observedRoots = new WeakSet<Node>();
const backgroundMutations = new WeakMap<Element, { count: number; timestamp: number }>();
const styleChangeTimes = new WeakMap<Element, number>();
const contentCaches: WeakMap<Element, unknown>[] = [];
const recentElements = new Set<Element>();
/** The `latestVersion` of each element's last attribute change. The root's entry also covers style sheet changes. */
const attributeVersions = new WeakMap<Element, number>();
const queryCache = new Map<string, Element[]>();
let latestVersion = 0;
let lastVolatileTime = -Infinity;
let isActionRunning = false;
let effectCount = 0;
let lastEffectTime = -Infinity;

signalTarget.addEventListener(Signal.hasEffectSince, (event) => {
  if (lastEffectTime >= Number((event as CustomEvent<unknown>).detail)) event.preventDefault();
});

const observer = new MutationObserver((records) => {
  const isCausedByAction = isActionRunning && !dispatchSignal(Signal.isBackgroundTask);
  const timestamp = performance.now();
  const mutatedElements = new Set<Element>();
  for (const record of records) {
    const { target } = record;
    const element =
      target instanceof Element ? target : target instanceof ShadowRoot ? target.host : target.parentElement;
    if (!element) continue;
    if (record.type === 'attributes') {
      attributeVersions.set(element, ++latestVersion);
      queryCache.clear();
      if (record.attributeName === 'style') styleChangeTimes.set(element, timestamp);
    } else mutatedElements.add(element);
    if (element.matches('head,style,link')) attributeVersions.set(document.documentElement, ++latestVersion);
    addRecentElement(element);
    for (const node of record.addedNodes) {
      if (!(node instanceof Element)) continue;
      invalidateRoots();
      queryCache.clear();
      attributeVersions.set(node.matches('style,link') ? document.documentElement : node, ++latestVersion);
      addRecentElement(node);
    }
  }
  for (const element of mutatedElements) {
    if (!isCausedByAction)
      backgroundMutations.set(element, {
        count: hasRecentBackgroundMutation(element) ? (backgroundMutations.get(element)?.count ?? 0) + 1 : 1,
        timestamp,
      });
    if (isVolatile(element)) lastVolatileTime = timestamp;
    for (const ancestor of inclusiveAncestors(element)) for (const cache of contentCaches) cache.delete(ancestor);
  }
  if (!isCausedByAction) return;
  effectCount++;
  lastEffectTime = timestamp;
});

function addRecentElement(element: Element): void {
  recentElements.delete(element);
  recentElements.add(element);
  if (recentElements.size > MAX_RECENT_ELEMENTS) recentElements.delete(recentElements.values().next().value as Element);
}

const hasRecentBackgroundMutation = (element: Element): boolean =>
  performance.now() - (backgroundMutations.get(element)?.timestamp ?? -Infinity) < VOLATILE_DURATION_MS;

/** Observes every root. Called on first use, so that mutation records do not slow the parsing of a large page. */
export function observeMutations(): void {
  if (!observedRoots.has(document)) invalidateRoots();
  for (const root of getRoots()) {
    if (observedRoots.has(root)) continue;
    observedRoots.add(root);
    queryCache.clear();
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  }
}

export const disconnectMutationObserver = (): void => observer.disconnect();

export function beginAction(): void {
  dispatchSignal(Signal.beginAction);
  isActionRunning = true;
  effectCount = 0;
}

/** Reopens an action that has settled once, after a dialog closes or a script that the action requested loads. */
export function resumeAction(): void {
  isActionRunning = true;
}

export function endAction(): void {
  isActionRunning = false;
}

export function recordEffect(): void {
  if (isActionRunning) effectCount++;
}

export const getEffectCount = (): number => effectCount;

/** Returns whether background activity repeatedly changes the element's text, as for a clock. */
export const isVolatile = (element: Element): boolean =>
  (backgroundMutations.get(element)?.count ?? 0) >= 2 && hasRecentBackgroundMutation(element);

export const wasRestyled = (element: Element, withinMs: number): boolean =>
  performance.now() - (styleChangeTimes.get(element) ?? -Infinity) < withinMs;

export const getRecentlyMutatedElements = (): Element[] => [...recentElements].filter((element) => element.isConnected);

/** Creates a cache whose entry for an element is deleted when the content of its subtree changes. */
export function createContentCache<T>(): WeakMap<Element, T> {
  const cache = new WeakMap<Element, T>();
  contentCaches.push(cache);
  return cache;
}

export const hasVolatileContent = (): boolean => performance.now() - lastVolatileTime < VOLATILE_DURATION_MS;

/** Caches `queryAll(selector)` until a mutation. `selector` must contain only tag names and attributes. */
export function queryAllCached(selector: string): Element[] {
  const matches = (observedRoots.has(document) && queryCache.get(selector)) || queryAll(selector);
  queryCache.set(selector, matches);
  return matches.filter((element) => element.isConnected);
}

const getVersion: (element: Element) => number = memoizeByElement((element) => {
  const parent = getParentElement(element);
  return Math.max(attributeVersions.get(element) ?? 0, parent ? getVersion(parent) : 0);
});

/** Memoizes `compute` until the element's content, or an attribute of it or of an ancestor, changes. */
export function memoizeUntilMutation<T>(
  compute: (element: Element) => T,
  shouldCache: (value: T) => boolean = () => true,
): (element: Element) => T {
  const cache = createContentCache<{ version: number; value: T }>();
  return (element) => {
    const cached = cache.get(element);
    if (cached?.version === getVersion(element)) return cached.value;
    const value = compute(element);
    if (observedRoots.has(document) && shouldCache(value)) cache.set(element, { version: getVersion(element), value });
    return value;
  };
}

// Per-element memoization of computed styles. Unlike `element-cache`, it stays valid while only the layout changes.
import { getChildNodes } from '../dom';

const caches: { values: WeakMap<Element, unknown> }[] = [];

export function memoizeUntilRestyle<T>(compute: (element: Element) => T): (element: Element) => T {
  const cache = { values: new WeakMap<Element, T>() };
  caches.push(cache);
  return (element) => {
    const cached = cache.values.get(element);
    if (cached !== undefined) return cached;
    const value = compute(element);
    cache.values.set(element, value);
    return value;
  };
}

export function invalidateStyles(): void {
  for (const cache of caches) cache.values = new WeakMap();
}

export function invalidateSubtreeStyles(element: Element): void {
  for (const cache of caches) cache.values.delete(element);
  for (const child of getChildNodes(element)) if (child instanceof Element) invalidateSubtreeStyles(child);
}

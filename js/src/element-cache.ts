// Per-element memoization. Cached values are valid only until the page runs a script or scrolls; callers must then call
// `clearElementCaches`.

const caches: Map<Element, unknown>[] = [];

export function memoizeByElement<T>(compute: (element: Element) => T): (element: Element) => T {
  const cache = new Map<Element, T>();
  caches.push(cache);
  return (element) => {
    const cached = cache.get(element);
    if (cached !== undefined || cache.has(element)) return cached as T;
    const value = compute(element);
    cache.set(element, value);
    return value;
  };
}

export function clearElementCaches(): void {
  for (const cache of caches) cache.clear();
}

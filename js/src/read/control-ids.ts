// Assigns control ids. A new element inherits an id only if it is the unique match for the element that it replaced.

interface Entry {
  id: number;
  element: WeakRef<Element>;
  identity: string;
  /** Two connected elements had this identity, so it cannot identify a replacement for either. */
  isAmbiguous: boolean;
}

const PRUNE_INTERVAL = 20_000;

const entriesByElement = new WeakMap<Element, Entry>();
const entriesById = new Map<number, Entry>();
const entriesByIdentity = new Map<string, Entry>();
let nextId = 1;

/** All frames share one id sequence, whose next value Rust passes with each call. */
export function advanceNextControlId(minimumId: number): void {
  nextId = Math.max(nextId, minimumId);
}

export const getNextControlId = (): number => nextId;

const getConnectedElement = (entry: Entry): Element | undefined => {
  const element = entry.element.deref();
  return element?.isConnected ? element : undefined;
};

function pruneEntries(): void {
  for (const [id, entry] of entriesById) if (!getConnectedElement(entry)) entriesById.delete(id);
  for (const [identity, entry] of entriesByIdentity)
    if (entry.identity !== identity || !getConnectedElement(entry)) entriesByIdentity.delete(identity);
}

export function assignControlId(element: Element, identity: string): number {
  let entry = entriesByElement.get(element);
  if (entry && (entry.element.deref() !== element || !entriesById.has(entry.id))) entry = undefined;
  const indexedEntry = entriesByIdentity.get(identity);
  const existing = indexedEntry?.identity === identity ? indexedEntry : undefined;
  if (!entry) {
    if (nextId % PRUNE_INTERVAL === 0) pruneEntries();
    entry =
      existing && !existing.isAmbiguous && !getConnectedElement(existing)
        ? existing
        : { id: nextId++, element: new WeakRef(element), identity, isAmbiguous: false };
    entry.element = new WeakRef(element);
    entriesByElement.set(element, entry);
    entriesById.set(entry.id, entry);
  }
  if (entry.identity !== identity) entry.isAmbiguous = false;
  entry.identity = identity;
  if (existing && existing !== entry && getConnectedElement(existing)) existing.isAmbiguous = entry.isAmbiguous = true;
  if (entriesByIdentity.size > 2 * PRUNE_INTERVAL) pruneEntries();
  entriesByIdentity.set(identity, entry);
  return entry.id;
}

/** `findByIdentity` lists the current elements with an identity. It is called only if the element was detached. */
export function getElementByControlId(
  id: number,
  findByIdentity: (identity: string) => Element[],
): Element | undefined {
  const entry = entriesById.get(id);
  const element = entry && getConnectedElement(entry);
  if (!entry || element || entry.isAmbiguous) return element;
  const [match, ...otherMatches] = findByIdentity(entry.identity);
  return match && otherMatches.length === 0 && assignControlId(match, entry.identity) === id ? match : undefined;
}

export const hasControlId = (element: Element): boolean => entriesByElement.has(element);

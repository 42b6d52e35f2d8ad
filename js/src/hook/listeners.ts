// Reports whether an element listens to key or wheel events, which decides how input is sent to it.
import { type ListenerKind, Signal } from '../signals';
import { acknowledgeSignal, apply, cleanupCallbacks, wrapMethod } from './patching';

/** React's prop for each event type. */
const PROP_NAMES: Record<ListenerKind, Record<string, string>> = {
  key: { keydown: 'onKeyDown', keypress: 'onKeyPress', keyup: 'onKeyUp' },
  wheel: { wheel: 'onWheel', mousewheel: 'onWheel' },
};
const TRACKED_TYPES = new Set<unknown>(Object.values(PROP_NAMES).flatMap(Object.keys));

const listenedTypes = new WeakMap<Element, Set<unknown>>();

function hasListener(element: Element, kind: ListenerKind): boolean {
  const properties = element as unknown as Record<string, Record<string, unknown> | undefined>;
  const ownKeys = Object.keys(element);
  // React's root listens to every type, for delegation.
  if (ownKeys.some((key) => key.startsWith('__reactContainer'))) return false;
  const reactProps = properties[ownKeys.find((key) => key.startsWith('__reactProps')) ?? ''];
  return Object.entries(PROP_NAMES[kind]).some(
    ([type, propName]) =>
      listenedTypes.get(element)?.has(type) ||
      reactProps?.[propName] ||
      // Solid and Svelte store a delegated handler on its element, under the last two prefixes.
      ['on', '$$', '__'].some((prefix) => properties[prefix + type]),
  );
}

function answerQuery(event: Event): void {
  const [element] = event.composedPath();
  const { detail } = event as CustomEvent<ListenerKind>;
  if (element instanceof Element && hasListener(element, detail)) acknowledgeSignal(event);
}

export function trackInputListeners(): void {
  addEventListener(Signal.hasInputListener, answerQuery, true);
  cleanupCallbacks.push(() => removeEventListener(Signal.hasInputListener, answerQuery, true));
  wrapMethod(EventTarget.prototype, 'addEventListener', (native, self, args) => {
    if (TRACKED_TYPES.has(args[0]) && self instanceof Element)
      listenedTypes.set(self, (listenedTypes.get(self) ?? new Set()).add(args[0]));
    return apply(native, self, args);
  });
}

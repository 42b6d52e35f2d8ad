// Reports the elements that have pointer listeners, closed shadow roots, style sheet edits and delayed animations.
import { Signal, signalTarget } from '../signals';
import {
  acknowledgeSignal,
  apply,
  cleanupCallbacks,
  nativeAddEventListener,
  nativeDispatchEvent,
  wrapMethod,
} from './patching';

const POINTER_EVENTS = new Set<unknown>(['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup']);
const HOVER_EVENTS = new Set<unknown>(['mouseenter', 'mouseover', 'pointerenter', 'pointerover']);

const nativeCreateElement = document.createElement.bind(document);

function markPointerListener(target: unknown): void {
  if (!(target instanceof Element) || target instanceof HTMLButtonElement) return;
  for (const responder of [target, signalTarget])
    apply(nativeAddEventListener, responder, [Signal.hasPointerListener, acknowledgeSignal]);
}

export function trackListeners(): void {
  wrapMethod(EventTarget.prototype, 'addEventListener', (native, self, args) => {
    if (POINTER_EVENTS.has(args[0])) markPointerListener(self);
    else if (HOVER_EVENTS.has(args[0]) && self instanceof Element)
      apply(nativeAddEventListener, self, [Signal.hasHoverListener, acknowledgeSignal]);
    return apply(native, self, args);
  });
  const onclick = Object.getOwnPropertyDescriptor(HTMLElement.prototype, 'onclick');
  Object.defineProperty(HTMLElement.prototype, 'onclick', {
    ...onclick,
    set(handler: unknown) {
      if (handler) markPointerListener(this);
      onclick?.set?.call(this, handler);
    },
  });
  cleanupCallbacks.push(() => Object.defineProperty(HTMLElement.prototype, 'onclick', { ...onclick }));
}

/**
 * Event retargeting hides a closed root, so a probe element is inserted for the isolated world to call `getRootNode`
 * on.
 */
export function trackShadowRoots(): void {
  wrapMethod(Element.prototype, 'attachShadow', (native, self, args) => {
    const root = apply(native, self, args) as ShadowRoot;
    const probe = root.mode === 'closed' ? nativeCreateElement('i') : null;
    apply(nativeDispatchEvent, signalTarget, [new FocusEvent(Signal.shadowAttached, { relatedTarget: probe })]);
    if (probe) {
      root.append(probe);
      apply(nativeDispatchEvent, signalTarget, [new Event(Signal.probeInserted)]);
      probe.remove();
    }
    return root;
  });
  for (const owner of [Element.prototype, ShadowRoot.prototype, Document])
    wrapMethod(owner, owner === Document ? 'parseHTMLUnsafe' : 'setHTMLUnsafe', (native, self, args) => {
      if (/closed/i.test(String(args[0])))
        apply(nativeDispatchEvent, signalTarget, [new Event(Signal.closedRootParsed)]);
      return apply(native, self, args);
    });
}

export function trackStyleSheets(): void {
  for (const name of ['insertRule', 'deleteRule', 'replace', 'replaceSync'])
    wrapMethod(CSSStyleSheet.prototype, name, (native, self, args) => {
      apply(nativeDispatchEvent, signalTarget, [new Event(Signal.styleSheetChanged)]);
      return apply(native, self, args);
    });
}

export function trackDelayedAnimations(): void {
  const reportAnimation = ({ effect }: Animation): void => {
    if (!(effect instanceof KeyframeEffect) || !effect.getTiming().delay) return;
    const event = new FocusEvent(Signal.animationDelayed, { relatedTarget: effect.target });
    apply(nativeDispatchEvent, signalTarget, [event]);
  };
  for (const [owner, name] of [
    [Element.prototype, 'animate'],
    [Animation.prototype, 'play'],
  ] as const)
    wrapMethod(owner, name, (native, self, args) => {
      const result = apply(native, self, args);
      reportAnimation((result ?? self) as Animation);
      return result;
    });
}

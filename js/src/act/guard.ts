// Input events are pipelined, so the final target check runs here as each one arrives, and cancels it on a mismatch.
import { type GuardResult } from '../bindings';
import { clearElementCaches } from '../element-cache';
import { recordEffect } from '../mutations';
import { handleInputEvent } from '../read/field-changes';

export interface InputGuard {
  input: 'pointer' | 'keys';
  /** Called for each of `ACTIVATING_EVENTS`. `isFirstEvent` is true for the event that starts the input. */
  checkEvent: (event: Event, isFirstEvent: boolean) => GuardResult;
}

const GUARDED_EVENTS = {
  pointer: ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'dblclick', 'contextmenu', 'auxclick'],
  keys: ['keydown', 'keypress', 'beforeinput', 'textInput', 'keyup'],
};
const ACTIVATING_EVENTS = new Set(['pointerdown', 'pointerup', 'click', 'keydown', 'beforeinput']);
/** A guard expires, so that a run stopped during an action does not block the page's input indefinitely. */
const GUARD_TIMEOUT_MS = 10_000;

let activeGuard: (InputGuard & { deadline: number }) | undefined;
let guardResult: GuardResult = 'no_event';

function interceptEvent(event: Event): void {
  if (
    !activeGuard ||
    !event.isTrusted ||
    !GUARDED_EVENTS[activeGuard.input].includes(event.type) ||
    performance.now() > activeGuard.deadline
  )
    return;
  if (ACTIVATING_EVENTS.has(event.type) && (guardResult === 'no_event' || guardResult === 'passed')) {
    clearElementCaches();
    guardResult = activeGuard.checkEvent(event, guardResult === 'no_event');
    // A label forwards its click to its control; that second event must not be checked.
    if (event.type === 'click' && guardResult === 'passed') activeGuard = undefined;
  }
  if (event.type === 'contextmenu' && guardResult === 'passed') {
    activeGuard = undefined;
    // Runs after the page's listeners. The browser's own menu is outside the page, where no later step could close it.
    addEventListener('contextmenu', (menuEvent) => menuEvent.preventDefault(), { signal: AbortSignal.timeout(0) });
  }
  if (guardResult === 'no_event' || guardResult === 'passed') return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

function updateListeners(update: typeof addEventListener): void {
  for (const type of [...GUARDED_EVENTS.pointer, ...GUARDED_EVENTS.keys]) update(type, interceptEvent, true);
  for (const type of ['pointerdown', 'keydown', 'beforeinput']) update(type, handleInputEvent, true);
  for (const type of ['input', 'change', 'toggle', 'invalid']) update(type, recordEffect, true);
}

/**
 * Called before the page's scripts, so that these listeners run first, and again for each action, because
 * `document.open()` removes them.
 */
export const installGuard = (): void => updateListeners(addEventListener);

export const removeGuard = (): void => updateListeners(removeEventListener);

export function armGuard(guard: InputGuard): void {
  installGuard();
  activeGuard = { ...guard, deadline: performance.now() + GUARD_TIMEOUT_MS };
  guardResult = 'no_event';
}

export function disarmGuard(): GuardResult {
  const result = guardResult;
  activeGuard = undefined;
  guardResult = 'no_event';
  return result;
}

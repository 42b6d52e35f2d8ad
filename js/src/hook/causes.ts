// Attributes timers, requests and their callbacks to the action that started them.
import { type CauseReport, Signal, dispatchSignal } from '../signals';
import {
  acknowledgeSignal,
  addSignalListener,
  apply,
  cleanupCallbacks,
  nativeQueueMicrotask,
  now,
  wrapMethod,
} from './patching';

/** The action that scheduled a task, the length of its callback chain, and when that chain began waiting on timers. */
interface TaskCause {
  actionId: number;
  depth: number;
  waitStartTime: number;
  /** How the chain's first task was attributed to the action. */
  certainty: 'input' | 'inferred' | 'unknown';
  /** How many timeouts, other than animation ticks, the chain has passed through. */
  timeoutCount: number;
  /** The key of the interval whose tick the chain passed through. */
  interval?: string;
}

const PAGE_LOAD_ACTION_ID = 0;
const MAX_TIMER_DELAY_MS = 550;
const MAX_DEBOUNCE_MS = 1000;
const MAX_TIMER_CHAIN_MS = 1200;
const MAX_ANIMATION_TICK_MS = 20;
const MAX_ANIMATION_MS = 600;
/** Debounce, request, body and render take about six callbacks. A longer chain is treated as a loop. */
const MAX_CALLBACK_DEPTH = 8;
/** A debounce and an undo delay can follow each other. A longer chain of timeouts is a poll. */
const MAX_TIMEOUT_COUNT = 3;
/** An untracked task this long after the action's last callback is not assumed to be the action's. */
const MAX_IDLE_MS = 1000;
/** A restarted long poll is awaited briefly, in case it answers at once. Longer if the input's handler sent it. */
const POLL_TIMEOUTS_MS = { input: 1000, inferred: 200, unknown: 200 };

const nativeSetTimeout = setTimeout.bind(window);

let actionId = PAGE_LOAD_ACTION_ID;
let latestCause = createCause();
let latestCauseTime = now();
let actionStartTime = 0;
/** When the action last changed a field's value, if it did. */
let lastEditTime: number | undefined;
let hasClearedTimer = false;
let runningCause: TaskCause | undefined;
const pendingTasks = new Set<unknown>();
/** Long timers that may only end a hint or send statistics. They count while the action has had no effect. */
const optionalTimers = new Set<unknown>();
const activeIntervals = new Set<unknown>();

function createCause(): TaskCause {
  return { actionId, depth: 0, waitStartTime: now(), certainty: 'inferred', timeoutCount: 0 };
}

/** A task that no tracked callback scheduled, such as a framework's render task, is attributed to the action. */
export function getCurrentCause(): TaskCause {
  if (runningCause) return runningCause;
  if (actionId === PAGE_LOAD_ACTION_ID && document.readyState !== 'complete') return createCause();
  const event: unknown = Reflect.get(window, 'event');
  const isInput = event instanceof Event && event.isTrusted && (event instanceof UIEvent || event.type === 'submit');
  const certainty = isInput ? 'input' : now() - latestCauseTime < MAX_IDLE_MS ? 'inferred' : 'unknown';
  return { ...latestCause, certainty, timeoutCount: 0, interval: undefined };
}

const isCausedByAction = (cause: TaskCause): boolean =>
  cause.actionId === actionId && cause.depth <= MAX_CALLBACK_DEPTH;

export const getActionId = (): number => actionId;

export const getActionStartTime = (): number => actionStartTime;

/** Returns whether the running task is attributed to the current action. */
export function isActionTask(): boolean {
  const cause = getCurrentCause();
  return isCausedByAction(cause) && cause.certainty !== 'unknown';
}

/** Reports busy until the returned function is called, for `timeoutMs` at most. */
export function holdAction(timeoutMs: number, onTimeout?: () => void): () => void {
  const release = (): boolean => pendingTasks.delete(release);
  pendingTasks.add(release);
  nativeSetTimeout(() => release() && onTimeout?.(), timeoutMs);
  return release;
}

/** Attributes the running callback, and the promise reactions that it triggers, to `cause`. */
function enterCallback(cause: TaskCause, waitStartTime = cause.waitStartTime): void {
  const callbackCause = (runningCause = { ...cause, depth: cause.depth + 1, waitStartTime });
  if (isCausedByAction(callbackCause)) {
    latestCause = callbackCause;
    if (cause.certainty !== 'unknown') latestCauseTime = now();
  }
  const exitCallback = (microtaskCount: number): void => {
    if (microtaskCount > 0) nativeQueueMicrotask(() => exitCallback(microtaskCount - 1));
    else if (runningCause === callbackCause) runningCause = undefined;
  };
  exitCallback(12);
}

/** Each edit restarts a debounce. */
const getWaitDuration = (cause: TaskCause): number => now() - Math.max(cause.waitStartTime, lastEditTime ?? 0);

/** Returns the set that tracks a timer longer than `MAX_TIMER_DELAY_MS`, if it can be a debounce. */
function classifyLongTimer(cause: TaskCause, delayMs: number, isInterval: boolean): Set<unknown> | undefined {
  const canDebounce =
    actionId !== PAGE_LOAD_ACTION_ID &&
    isCausedByAction(cause) &&
    delayMs > MAX_TIMER_DELAY_MS &&
    delayMs <= MAX_DEBOUNCE_MS &&
    getWaitDuration(cause) + delayMs <= MAX_DEBOUNCE_MS + MAX_TIMER_DELAY_MS;
  if (!canDebounce) return undefined;
  if (lastEditTime !== undefined) return pendingTasks;
  return isInterval ? undefined : hasClearedTimer ? pendingTasks : optionalTimers;
}

function shouldTrackTimer(cause: TaskCause, delayMs: number, isInterval: boolean): boolean {
  const ageMs = getWaitDuration(cause);
  const isAnimationTick =
    cause.actionId === actionId &&
    actionId !== PAGE_LOAD_ACTION_ID &&
    delayMs <= MAX_ANIMATION_TICK_MS &&
    ageMs < MAX_ANIMATION_MS;
  return (
    isAnimationTick ||
    (!isInterval && isCausedByAction(cause) && delayMs <= MAX_TIMER_DELAY_MS && ageMs + delayMs <= MAX_TIMER_CHAIN_MS)
  );
}

function trackTimer(startMethod: string, cancelMethod: string, kind: 'timer' | 'frame'): void {
  const isInterval = startMethod === 'setInterval';
  wrapMethod(window, startMethod, (native, self, [callback, ...rest]) => {
    if (typeof callback !== 'function') return apply(native, self, [callback, ...rest]);
    const cause = getCurrentCause();
    const delayMs = kind === 'frame' ? 16 : Number(rest[0]) || 0;
    let tickCount = 0;
    const wrappedCallback = function (this: unknown, ...args: unknown[]): unknown {
      if (!isInterval || !shouldTrackTimer(cause, delayMs, true)) pendingTasks.delete(key);
      optionalTimers.delete(key);
      const timeoutCount = cause.timeoutCount + (delayMs > MAX_ANIMATION_TICK_MS ? 1 : 0);
      const depth = tickCount++ === 0 ? cause.depth : MAX_CALLBACK_DEPTH;
      enterCallback(isInterval ? { ...cause, depth, interval: key } : { ...cause, timeoutCount });
      return apply(callback, this, args);
    };
    const id = apply(native, self, [wrappedCallback, ...rest]);
    const key = `${kind}${String(id)}`;
    if (isInterval) activeIntervals.add(key);
    // RxJS debounces with an interval that it clears on the first tick.
    if (shouldTrackTimer(cause, delayMs, isInterval && actionId === PAGE_LOAD_ACTION_ID)) pendingTasks.add(key);
    else classifyLongTimer(cause, delayMs, isInterval)?.add(key);
    return id;
  });
  wrapMethod(window, cancelMethod, (native, self, args) => {
    for (const keys of [pendingTasks, optionalTimers, activeIntervals]) keys.delete(`${kind}${String(args[0])}`);
    if (!hasClearedTimer) nativeQueueMicrotask(() => (hasClearedTimer = false));
    hasClearedTimer = true;
    return apply(native, self, args);
  });
}

/** Registers a pending request. Returns the callback to invoke when it ends. */
export function startRequest(isRestartedPoll: boolean): () => void {
  const cause = getCurrentCause();
  const release =
    isRestartedPoll && isCausedByAction(cause) ? holdAction(POLL_TIMEOUTS_MS[cause.certainty]) : undefined;
  const endRequest = (): void => {
    release?.();
    pendingTasks.delete(endRequest);
    enterCallback(cause, now());
  };
  if (!isRestartedPoll && isCausedByAction(cause)) pendingTasks.add(endRequest);
  return endRequest;
}

/** Reports busy for `durationMs` after each call of `owner[name]`, whose completion cannot be observed. */
function keepBusyAfter(owner: object, name: string, durationMs: number): void {
  wrapMethod(owner, name, (native, self, args) => {
    if (isCausedByAction(getCurrentCause())) holdAction(durationMs);
    return apply(native, self, args);
  });
}

/** Restarts the action's callback chain, which typing one key at a time would otherwise exhaust. */
function handleEdit(): void {
  if (actionId === PAGE_LOAD_ACTION_ID) return;
  lastEditTime = now();
  latestCause = createCause();
}

/** A tick of an interval that still runs is a poll. A debounce or a countdown clears its interval when it acts. */
export function describeCause(cause: TaskCause): CauseReport {
  const isPoll = activeIntervals.has(cause.interval) || cause.timeoutCount > MAX_TIMEOUT_COUNT;
  const isPageLoad = cause.actionId === PAGE_LOAD_ACTION_ID;
  const isLoop = cause.depth > MAX_CALLBACK_DEPTH;
  const pageLoadKind = isLoop ? 'background' : cause.certainty === 'inferred' ? 'load' : 'unknown';
  const actionKind = isLoop && cause.certainty === 'input' ? 'inferred' : cause.certainty;
  return { actionId: cause.actionId, kind: isPoll ? 'background' : isPageLoad ? pageLoadKind : actionKind };
}

export function trackTasks(): void {
  addSignalListener(Signal.beginAction, () => {
    pendingTasks.clear();
    optionalTimers.clear();
    [actionStartTime, lastEditTime] = [now(), undefined];
    runningCause = undefined;
    actionId++;
    [latestCause, latestCauseTime] = [createCause(), now()];
  });
  addSignalListener(Signal.isBusy, (event) => {
    const hasEffect = (): boolean => dispatchSignal(Signal.hasEffectSince, undefined, String(actionStartTime));
    if (pendingTasks.size > 0 || (optionalTimers.size > 0 && !hasEffect())) acknowledgeSignal(event);
  });
  addEventListener('input', handleEdit, true);
  cleanupCallbacks.push(() => removeEventListener('input', handleEdit, true));
  addSignalListener(
    Signal.isBackgroundTask,
    (event) => runningCause && !isCausedByAction(runningCause) && acknowledgeSignal(event),
  );

  trackTimer('setTimeout', 'clearTimeout', 'timer');
  trackTimer('setInterval', 'clearInterval', 'timer');
  trackTimer('requestAnimationFrame', 'cancelAnimationFrame', 'frame');
  keepBusyAfter(MessagePort.prototype, 'postMessage', 1);
  for (const method of ['back', 'forward', 'go']) keepBusyAfter(History.prototype, method, 100);
}

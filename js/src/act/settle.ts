// Waits for the tasks that an action or a page load started, and ignores background activity.
import { type SettleResult } from '../bindings';
import { getRoots, queryAll } from '../dom';
import { clearElementCaches } from '../element-cache';
import { endAction, getEffectCount, observeMutations, resumeAction } from '../mutations';
import { isMainRegionLoading } from '../read/loading';
import { getVisibleProxy } from '../read/proxy-element';
import { CONTROL_SELECTOR } from '../read/roles';
import { getVisibleText } from '../read/text';
import { Signal, dispatchSignal } from '../signals';
import { affectsContent } from './animations';
import { disarmGuard } from './guard';

const POLL_INTERVAL_MS = 2;
/** Limits the wait after parsing, because a page's startup often includes requests that never end. */
const STARTUP_TIMEOUT_MS = 1500;
const EMPTY_PAGE_TIMEOUT_MS = 2500;
const MAIN_REGION_TIMEOUT_MS = 5000;

/** The main region was still loading when the last wait for it ended, so it may never finish. */
let isMainRegionStuck = false;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function waitForNextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

/** Waits at most 100 ms per frame, because hidden and off-screen iframes get no animation frames. */
export async function waitForAnimationFrames(count: number): Promise<void> {
  for (let remaining = count; remaining > 0; remaining--)
    await Promise.race([new Promise(requestAnimationFrame), sleep(100)]);
}

/** Ignores animations that began before `startTime`, which the action did not cause. */
function isAnimating(startTime: number): boolean {
  const isNew = (animation: Animation): boolean => Number(animation.startTime ?? Infinity) >= startTime - 20;
  return getRoots().some((root) =>
    root.getAnimations().some((animation) => isNew(animation) && affectsContent(animation)),
  );
}

async function waitUntilIdle(startTime: number, deadline: number): Promise<void> {
  let lastEffectCount = -1;
  while (performance.now() < deadline) {
    if (dispatchSignal(Signal.isBusy) || isAnimating(startTime)) {
      lastEffectCount = -1;
      await sleep(POLL_INTERVAL_MS);
    } else if (lastEffectCount === getEffectCount()) return;
    else {
      lastEffectCount = getEffectCount();
      await waitForNextTask();
    }
  }
}

async function waitForMainRegion(deadline: number): Promise<void> {
  if (!isMainRegionLoading()) return void (isMainRegionStuck = false);
  if (isMainRegionStuck) return;
  const startTime = performance.now();
  const isContentExpected = (): boolean =>
    performance.now() < startTime + MAIN_REGION_TIMEOUT_MS || dispatchSignal(Signal.isBusy);
  while (performance.now() < deadline && isContentExpected() && isMainRegionLoading()) await sleep(20);
  isMainRegionStuck = isMainRegionLoading();
  await waitUntilIdle(startTime, Math.min(deadline, performance.now() + STARTUP_TIMEOUT_MS));
}

/** Waits up to `timeoutMs` for the action's effects. `elapsedMs` is the time since its input was dispatched. */
export async function settleAction(timeoutMs: number, elapsedMs: number): Promise<SettleResult> {
  const now = performance.now();
  const guardResult = disarmGuard();
  if (guardResult === 'wrong_target' || guardResult === 'changed') return { guardResult, hasEffect: false };
  resumeAction();
  await waitUntilIdle(now - elapsedMs, now + timeoutMs);
  if (getEffectCount() > 0) await waitForMainRegion(now + timeoutMs);
  endAction();
  return { guardResult, hasEffect: getEffectCount() > 0 };
}

function isPageEmpty(): boolean {
  clearElementCaches();
  if (!document.body) return document.documentElement instanceof HTMLElement;
  if (
    queryAll(`${CONTROL_SELECTOR},iframe,frame,canvas,video,embed,:not(:defined)`).some((element) =>
      getVisibleProxy(element),
    )
  )
    return false;
  const text = getVisibleText(document.body, { maxLength: 100 });
  return text === '' ? document.images.length === 0 : /^(loading|please wait|one moment)\b.{0,20}$/i.test(text);
}

async function waitForReadyState(states: DocumentReadyState[], deadline: number): Promise<void> {
  while (!states.includes(document.readyState) && performance.now() < deadline) {
    await Promise.race([
      new Promise((resolve) => document.addEventListener('readystatechange', resolve, { once: true })),
      sleep(50),
    ]);
  }
}

export async function settleLoad(timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  await waitForReadyState(['interactive', 'complete'], deadline);
  const parsedTime = performance.now();
  const startupDeadline = Math.min(deadline, parsedTime + STARTUP_TIMEOUT_MS);
  await waitForReadyState(['complete'], startupDeadline);
  observeMutations();
  await waitUntilIdle(0, startupDeadline);
  if (window !== top || location.protocol === 'about:') return;
  if (!isPageEmpty()) return waitForMainRegion(deadline);
  const isContentExpected = (): boolean =>
    dispatchSignal(Signal.isBusy) ||
    document.readyState !== 'complete' ||
    performance.now() < parsedTime + EMPTY_PAGE_TIMEOUT_MS;
  while (performance.now() < deadline && isContentExpected() && isPageEmpty()) await sleep(20);
  await waitUntilIdle(0, Math.min(deadline, performance.now() + STARTUP_TIMEOUT_MS));
  await waitForMainRegion(deadline);
}

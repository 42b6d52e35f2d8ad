// Waits between the events of one action, such as two keys, or the press and the first move of a drag.
import { clearElementCaches } from '../element-cache';
import { Signal, dispatchSignal } from '../signals';
import { waitForAnimationFrames } from './settle';

/** Checks `isDone` after each animation frame, for at most `timeoutMs`. Returns its last result. */
export async function pollUntil(isDone: (elapsedMs: number) => boolean, timeoutMs: number): Promise<boolean> {
  const startTime = performance.now();
  for (;;) {
    await waitForAnimationFrames(1);
    clearElementCaches();
    const elapsedMs = performance.now() - startTime;
    if (isDone(elapsedMs)) return true;
    if (elapsedMs >= timeoutMs) return false;
  }
}

/** Returns whether a timer or a request that the action started is pending. */
export const isPageBusy = (): boolean => dispatchSignal(Signal.isBusy);

/** Waits for one frame and `minMs`, then for the action's pending tasks until `maxMs`. */
export async function waitForTasks(minMs: number, maxMs: number): Promise<void> {
  await pollUntil((elapsedMs) => elapsedMs >= minMs && !isPageBusy(), maxMs);
}

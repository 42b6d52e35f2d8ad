// Works around a Chromium bug. If a script's delayed animation starts and ends within one long task, the main thread has
// no change to commit, and the compositor keeps showing its last value for as long as the element exists.
import { Signal, signalTarget } from '../signals';
import { isCompositorEffect } from './animation-reach';

/** When each delayed animation starts. An entry is removed once the main thread has rendered it in effect. */
const startTimes = new Map<KeyframeEffect, number>();

function watchEffect(effect: AnimationEffect | null): void {
  if (!(effect instanceof KeyframeEffect) || startTimes.has(effect)) return;
  const { progress, delay, localTime } = effect.getComputedTiming();
  const remainingDelayMs = Number(delay) - Number(localTime);
  if (progress !== null || remainingDelayMs <= 0 || !isCompositorEffect(effect)) return;
  startTimes.set(effect, performance.now() + remainingDelayMs);
  const checkFrame = (): void => {
    const timing = effect.getComputedTiming();
    const isCancelled = timing.localTime === null && performance.now() < (startTimes.get(effect) ?? 0);
    if (timing.progress !== null || isCancelled || !effect.target?.isConnected) startTimes.delete(effect);
    else if (timing.localTime !== null && Number(timing.localTime) < Number(timing.delay))
      requestAnimationFrame(checkFrame);
  };
  requestAnimationFrame(checkFrame);
}

// This listens even while no frames are captured, since a later screenshot can show such a value.
signalTarget.addEventListener(Signal.animationDelayed, (event) => {
  const target = event instanceof FocusEvent ? event.relatedTarget : null;
  if (target instanceof Element) for (const { effect } of target.getAnimations({ subtree: true })) watchEffect(effect);
});

/** Returns the animations that have ended, but whose last value can still be displayed. */
export function findUnrenderedEffects(runningEffects: KeyframeEffect[]): KeyframeEffect[] {
  runningEffects.forEach(watchEffect);
  for (const effect of startTimes.keys()) if (!effect.target?.isConnected) startTimes.delete(effect);
  return [...startTimes.keys().filter((effect) => !runningEffects.includes(effect))];
}

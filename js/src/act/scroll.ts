import { type ControlHandle, type Direction, type ScrollResult } from '../bindings';
import { findClosest } from '../dom';
import { getCenter, getScrollRange, getViewportBox, hasArea } from '../geometry';
import { beginAction, recordEffect } from '../mutations';
import { findUnchangedElement } from '../read/locate';
import { findMainScrollContainer, findScrollContainer, getScrollingElement } from '../read/scrolling';
import { getLastScrollContainers } from '../read/snapshot';
import { getVisibleBox } from '../read/visibility';
import { hasInputListener } from '../signals';
import { waitForAnimationFrames } from './settle';

/** Less than 1, so that consecutive viewports overlap. */
const PAGE_FRACTION = 0.85;

/** Returns the closest ancestor of `target` that clips its content and moves it in a wheel listener. */
function findWheelContainer(target: Element, scrollContainer: Element): Element | undefined {
  const isWheelDriven = (element: Element): boolean =>
    /hidden|clip/.test(getComputedStyle(element).overflow) && hasInputListener(element, 'wheel');
  const closest = findClosest(target, (ancestor) => ancestor === scrollContainer || isWheelDriven(ancestor));
  return closest === scrollContainer ? undefined : closest;
}

/** Scrolls the container of `handle`, or the main container if it is null, unless only a wheel event can move it. */
export async function scroll(direction: Direction, handle: ControlHandle | null): Promise<ScrollResult> {
  const axis = direction === 'up' || direction === 'down' ? 'y' : 'x';
  const target = handle && findUnchangedElement(handle);
  if (handle && !target) return { state: 'changed' };
  const container = target
    ? (findScrollContainer(target, axis) ?? getScrollingElement())
    : findMainScrollContainer(axis, getLastScrollContainers());
  const wheelContainer = target && findWheelContainer(target, container);
  const { clientWidth, clientHeight } = wheelContainer ?? container;
  const size = axis === 'y' ? Math.min(clientHeight, innerHeight) : Math.min(clientWidth, innerWidth);
  const distance = Math.round((direction === 'up' || direction === 'left' ? -1 : 1) * PAGE_FRACTION * size);
  const delta = axis === 'y' ? { x: 0, y: distance } : { x: distance, y: 0 };
  beginAction();
  if (wheelContainer || getScrollRange(container, axis) <= 1) {
    const box = target && getVisibleBox(target);
    if (box && !hasArea(box)) (wheelContainer ?? target).scrollIntoView({ block: 'nearest', behavior: 'instant' });
    const isTargetVisible = box && hasArea(box);
    const { x, y } = getCenter(isTargetVisible ? box : (wheelContainer?.getBoundingClientRect() ?? getViewportBox()));
    return { state: 'needs_wheel', point: { x: Math.round(x), y: Math.round(y) }, delta };
  }
  const getScrollOffset = (): number => container.scrollTop + container.scrollLeft;
  const initialOffset = getScrollOffset();
  container.scrollBy({ left: delta.x, top: delta.y, behavior: 'instant' });
  if (getScrollOffset() !== initialOffset) recordEffect();
  // Scroll events and intersection observers, which load more rows, run in the next animation frame.
  await waitForAnimationFrames(2);
  return { state: 'scrolled' };
}

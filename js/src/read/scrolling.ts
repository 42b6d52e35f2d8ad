// Finds scroll containers: the document, or an element that scrolls the main content instead.
import { findClosest, getElementAtPoint } from '../dom';
import { type Axis, getArea, getScrollRange } from '../geometry';
import { getOpenModal } from './context';
import { getVisibleBox, isElementVisible } from './visibility';

function canScroll(element: Element, axis: Axis): boolean {
  if (element === document.documentElement || element === document.scrollingElement) return false;
  return (
    getScrollRange(element, axis) > 1 &&
    /auto|scroll/.test(getComputedStyle(element)[axis === 'y' ? 'overflowY' : 'overflowX'])
  );
}

export const getScrollingElement = (): Element => document.scrollingElement ?? document.documentElement;

export function findScrollContainer(element: Element | null, axis: Axis): Element | undefined {
  // The body's overflow propagates to the viewport, unless the root's overflow is not `visible`.
  const canBodyScroll = getComputedStyle(document.documentElement).overflow !== 'visible';
  return findClosest(element, (ancestor) => (ancestor !== document.body || canBodyScroll) && canScroll(ancestor, axis));
}

/** Returns the container for a scroll with no target. `candidates` are the scroll containers from the last snapshot. */
export function findMainScrollContainer(axis: Axis, candidates: Element[]): Element {
  const modal = getOpenModal();
  const scrollingElement = getScrollingElement();
  if (!modal && getScrollRange(scrollingElement, axis) > 1) return scrollingElement;
  const getVisibleArea = (element: Element): number => getArea(getVisibleBox(element));
  const containers = candidates.filter(
    (element) => isElementVisible(element) && canScroll(element, axis) && (!modal || modal.contains(element)),
  );
  return (
    containers.sort((a, b) => getVisibleArea(b) - getVisibleArea(a))[0] ??
    findScrollContainer(getElementAtPoint(innerWidth / 2, innerHeight / 2), axis) ??
    scrollingElement
  );
}

// Actionability checks before pointer input: the target is unchanged, stable, in the viewport and not occluded.
import { type ClickPointOptions, type ClickPointResult, type ControlHandle, type Point } from '../bindings';
import { getElementAtPoint, inclusiveAncestors } from '../dom';
import { clearElementCaches } from '../element-cache';
import { hasArea } from '../geometry';
import { beginAction, wasRestyled } from '../mutations';
import { getActionContext } from '../read/action-context';
import { describeBlockingModal, describeElement } from '../read/context';
import { getLinkUrl } from '../read/control';
import { getFrameOwner } from '../read/frames';
import { findElement, findUnchangedElement } from '../read/locate';
import { getHoverAnchor, getVisibleProxy } from '../read/proxy-element';
import { acceptsText, findEnclosingControl, isDisabled } from '../read/roles';
import { focusRow } from '../read/row-actions';
import { isInViewport } from '../read/visibility';
import { animatesGeometry } from './animations';
import { mapFramePoint } from './frame-point';
import { armGuard } from './guard';
import { findHitPoint, isHitAccepted } from './hit-test';

/** Controls that activate on `click`, not on `pointerdown`. */
const CLICK_ACTIVATED_SELECTOR = 'a[href],button,summary,input';
/** As `[block, inline]`. A sticky bar or column can cover the center as well as an edge. */
const SCROLL_ALIGNMENTS: [ScrollLogicalPosition, ScrollLogicalPosition][] = [
  ['center', 'nearest'],
  ['end', 'nearest'],
  ['start', 'nearest'],
  ['center', 'center'],
  ['center', 'end'],
  ['center', 'start'],
  ['end', 'end'],
];
const STABLE_DURATION_MS = 50;
const lastRects = new WeakMap<Element, { rect: string; since: number }>();

/** Scripts animate through the `style` attribute, so rectangles are compared only after a recent style change. */
function isElementStable(element: Element): boolean {
  const ancestors = [...inclusiveAncestors(element)];
  if (ancestors.some((ancestor) => ancestor.getAnimations().some(animatesGeometry))) return false;
  if (!ancestors.some((ancestor) => wasRestyled(ancestor, STABLE_DURATION_MS))) return true;
  const rect = JSON.stringify(element.getBoundingClientRect());
  const previous = lastRects.get(element);
  if (previous?.rect !== rect) lastRects.set(element, { rect, since: performance.now() });
  return previous?.rect === rect && performance.now() - previous.since >= STABLE_DURATION_MS;
}

/**
 * Returns a check that the element keeps its label and URL. Added text is allowed, because hovering can add a tooltip.
 */
function createLabelCheck(element: Element): () => boolean {
  const getLabel = (): string =>
    (element instanceof HTMLInputElement ? element.defaultValue : element.textContent).replace(/\d+/g, '');
  const [initialLabel, initialUrl] = [getLabel(), getLinkUrl(element)];
  return () => element.isConnected && getLabel().includes(initialLabel) && getLinkUrl(element) === initialUrl;
}

/**
 * Chromium hit-tests before it updates hover styles, so an event can miss an element that has since regained its size.
 */
function didEventHitAncestor(event: Event, element: Element): boolean {
  const [target] = event.composedPath();
  return (
    event instanceof PointerEvent &&
    target instanceof Element &&
    target.contains(element) &&
    !isHitAccepted(target, element) &&
    !target.hasPointerCapture(event.pointerId)
  );
}

export function findClickPoint(
  handle: ControlHandle,
  { approvedDigest, waitForStable, isClick }: ClickPointOptions,
): ClickPointResult {
  const element = findUnchangedElement(handle);
  const proxy = element && getVisibleProxy(element);
  if (!element || !proxy) return { state: 'changed' };
  const modalDescription = describeBlockingModal(element);
  if (modalDescription) return { state: 'covered', occluder: modalDescription };
  if (getHoverAnchor(element)) {
    focusRow(element);
    if (isClick) return { state: 'concealed' };
  }
  if (isClick && isDisabled(element)) return { state: 'disabled' };
  if (waitForStable && !isElementStable(proxy)) return { state: 'moving' };
  let hit = isInViewport(proxy) ? findHitPoint(element, isClick) : {};
  const scrolled = !hit.point;
  for (const [block, inline] of SCROLL_ALIGNMENTS) {
    if (hit.point) break;
    proxy.scrollIntoView({ block, inline, behavior: 'instant' });
    clearElementCaches();
    hit = findHitPoint(element, isClick);
  }
  if (!hit.point)
    return { state: 'covered', occluder: hit.occluder ? describeElement(hit.occluder) : 'the edge of its container' };
  const matchesApproval = (): boolean => approvedDigest === null || getActionContext(element).digest === approvedDigest;
  if (!matchesApproval()) return { state: 'changed' };
  const isLabelUnchanged = createLabelCheck(element);
  const { top } = proxy.getBoundingClientRect();
  const hasMoved = (): boolean => proxy.checkVisibility() && proxy.getBoundingClientRect().top !== top;
  // An icon has no size while its hover image loads.
  const hasCollapsed = (): boolean => proxy.checkVisibility() && !hasArea(proxy.getBoundingClientRect());
  // A menu button that opens on `pointerdown` has been activated, although its scroll lock can move it.
  const { ariaExpanded } = element;
  const isDisplaced = (): boolean =>
    element.ariaExpanded === ariaExpanded &&
    ((element.matches(CLICK_ACTIVATED_SELECTOR) && hasMoved()) || hasCollapsed());
  beginAction();
  if (isClick) {
    armGuard({
      input: 'pointer',
      checkEvent: (event, isFirstEvent) => {
        const hitsTarget = (): boolean =>
          event instanceof MouseEvent && isHitAccepted(getElementAtPoint(event.clientX, event.clientY), element);
        const didFlicker = (): boolean => didEventHitAncestor(event, element) && hitsTarget();
        // `pointerdown` can blur a field whose error message displaces the button. No click has fired, so a retry is
        // safe.
        if (event.type === 'pointerup')
          return (isDisplaced() && !hitsTarget()) || didFlicker() ? 'wrong_target' : 'passed';
        if (!isFirstEvent)
          return element.isConnected && !element.matches('[type=checkbox],[type=radio]') && !matchesApproval()
            ? 'changed'
            : 'passed';
        if (!hitsTarget() || didFlicker()) return 'wrong_target';
        return isLabelUnchanged() && matchesApproval() ? 'passed' : 'changed';
      },
    });
  }
  return { state: 'ready', point: hit.point, scrolled };
}

/**
 * Arms the guard for the second click of a double click. The first can re-render the target, or replace it with an
 * editor or with plain content, but no other control may receive the second.
 */
export function guardSecondClick(handle: ControlHandle | null): void {
  const isAccepted = (event: Event): boolean => {
    const hit = event instanceof MouseEvent ? getElementAtPoint(event.clientX, event.clientY) : null;
    const element = handle && findElement(handle);
    if (!handle || !hit) return false;
    if (element && isHitAccepted(hit, element)) return true;
    const control = findEnclosingControl(hit);
    return !control || acceptsText(control);
  };
  armGuard({
    input: 'pointer',
    checkEvent: (event, isFirstEvent) => (!isFirstEvent || isAccepted(event) ? 'passed' : 'wrong_target'),
  });
}

/** Maps `framePoint` from a child frame into this document, and arms a guard that blocks clicks on this document. */
export function mapClickPointFromFrame(frameId: string, framePoint: Point, isClick: boolean): ClickPointResult {
  const owner = getFrameOwner(frameId);
  if (!owner?.isConnected) return { state: 'changed' };
  const modalDescription = describeBlockingModal(owner);
  if (modalDescription) return { state: 'covered', occluder: modalDescription };
  if (!isElementStable(owner)) return { state: 'moving' };
  const getMappedPoint = (): Point => mapFramePoint(owner, framePoint);
  const getHitElement = (): Element | null => getElementAtPoint(getMappedPoint().x, getMappedPoint().y);
  const scrolled = getHitElement() !== owner;
  if (scrolled) owner.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  if (getHitElement() !== owner) scrollBy({ top: getMappedPoint().y - innerHeight / 2, behavior: 'instant' });
  clearElementCaches();
  const hitElement = getHitElement();
  if (hitElement !== owner)
    return { state: 'covered', occluder: hitElement ? describeElement(hitElement) : 'the edge of the page' };
  beginAction();
  if (isClick) armGuard({ input: 'pointer', checkEvent: () => 'wrong_target' });
  return { state: 'ready', point: getMappedPoint(), scrolled };
}

// Computes whether an element is visible, and its clipped geometry.
import { getParentElement } from '../dom';
import { memoizeByElement } from '../element-cache';
import { type Box, boxesOverlap, copyBox, getScrollRange, getViewportBox, hasArea, intersectBoxes } from '../geometry';
import { memoizeUntilMutation } from '../mutations';
import { isSemanticsLayer } from './semantics-layer';

/** `visible` is the region displayed at the current scroll position; `scrollable` is all that scrolling can reveal. */
interface Clip {
  visible: Box;
  scrollable: Box;
}

export interface Visibility {
  style: CSSStyleDeclaration;
  display: string;
  position: string;
  box: Box;
  /** Why the whole subtree is hidden, if it is. */
  hiddenReason: string | undefined;
  isScrollContainer: boolean;
  /** The clips for the element itself, for its children, and for its absolutely positioned descendants. */
  ownClip: Clip;
  contentClip: Clip;
  absoluteClip: Clip;
}

const EMPTY_BOX: Box = { left: 0, top: 0, right: 0, bottom: 0 };
const NON_RENDERED_TAGS = new Set([
  'script',
  'style',
  'template',
  'noscript',
  'head',
  'datalist',
  'title',
  'desc',
  'defs',
]);
const EMPTY_CLIP_PATTERN =
  /^rect\(([01]px,? ?){4}\)|^inset\((50|100)%|^circle\(0(px|%)?[ )]|^polygon\((0(px|%)? 0(px|%)?,? ?)+\)/;
const MIN_OPACITY = 0.05;

const getDocumentClip = memoizeByElement((root): Clip => {
  const left = getComputedStyle(root).direction === 'rtl' ? -getScrollRange(root, 'x') - scrollX : -scrollX;
  return { visible: getViewportBox(), scrollable: { left, top: -scrollY, right: Infinity, bottom: Infinity } };
});

/** Returns whether `select` is a customizable select whose picker is open. */
export const isPickerOpen = (select: Element | null): boolean =>
  select?.localName === 'select' && getComputedStyle(select).appearance === 'base-select' && select.matches(':open');

/** No ancestor's clip or opacity applies to an element in the top layer. */
const isInTopLayer = (element: Element): boolean =>
  (element.localName === 'dialog' || element.hasAttribute('popover')) && element.matches(':modal,:popover-open');

const isHiddenByEffect = memoizeUntilMutation(
  (element) => {
    const style = getComputedStyle(element);
    return (
      (style.filter.includes('opacity(0)') && !isSemanticsLayer(element)) || EMPTY_CLIP_PATTERN.test(style.clipPath)
    );
  },
  (isHidden) => !isHidden,
);

function getSubtreeHiddenReason(
  element: Element,
  style: CSSStyleDeclaration,
  display: string,
  position: string,
): string | undefined {
  if (display === 'none' || NON_RENDERED_TAGS.has(element.localName)) return 'it is not displayed';
  if (element.getAttribute('aria-hidden') === 'true') return 'it is marked aria-hidden';
  if (display !== 'contents' && !element.checkVisibility()) return 'its section is closed';
  if (Number(style.opacity) < MIN_OPACITY && !isSemanticsLayer(element)) return 'it is transparent';
  const isClipped =
    (position === 'absolute' || position === 'fixed') && EMPTY_CLIP_PATTERN.test(style.getPropertyValue('clip'));
  return isClipped || isHiddenByEffect(element) ? 'it is clipped away' : undefined;
}

function getContentClip(
  element: Element,
  style: CSSStyleDeclaration,
  box: Box,
  ownClip: Clip,
  isScrollContainer: boolean,
): Clip {
  const getClipEdge = (overflow: string, edge: number, unclippedEdge: number): number =>
    overflow === 'visible' ? unclippedEdge : edge;
  const edges = {
    left: getClipEdge(style.overflowX, box.left, -Infinity),
    right: getClipEdge(style.overflowX, box.right, Infinity),
    top: getClipEdge(style.overflowY, box.top, -Infinity),
    bottom: getClipEdge(style.overflowY, box.bottom, Infinity),
  };
  const visible = intersectBoxes(ownClip.visible, edges);
  if (!isScrollContainer || !boxesOverlap(ownClip.scrollable, box))
    return { visible, scrollable: intersectBoxes(ownClip.scrollable, edges) };
  const [rangeX, rangeY] = [getScrollRange(element, 'x'), getScrollRange(element, 'y')];
  return {
    visible,
    scrollable: {
      left: box.left - rangeX,
      right: box.right + rangeX,
      top: box.top - rangeY,
      bottom: box.bottom + rangeY,
    },
  };
}

export const getVisibility: (element: Element) => Visibility = memoizeByElement((element) => {
  const parent = getParentElement(element);
  const parentVisibility = parent
    ? getVisibility(isInTopLayer(element) ? document.documentElement : parent)
    : undefined;
  if (parentVisibility?.hiddenReason) return parentVisibility;
  const documentClip = getDocumentClip(document.documentElement);
  const style = getComputedStyle(element);
  const { display, position } = style;
  const hiddenReason = getSubtreeHiddenReason(element, style, display, position);
  const box = hiddenReason
    ? EMPTY_BOX
    : display === 'contents'
      ? (parentVisibility?.box ?? EMPTY_BOX)
      : copyBox(element.getBoundingClientRect());
  let ownClip =
    (position === 'absolute' ? parentVisibility?.absoluteClip : parentVisibility?.contentClip) ?? documentClip;
  if (position === 'fixed') ownClip = { visible: documentClip.visible, scrollable: documentClip.visible };
  // An element positioned far to the right extends the scrollable area, but is intended to be hidden.
  else if (position === 'absolute' && ownClip === documentClip && box.left > 3 * innerWidth)
    ownClip = { ...ownClip, scrollable: EMPTY_BOX };
  // The overflow of the root and the body propagates to the viewport (CSS Overflow 3, "Overflow Viewport Propagation").
  const canClip =
    !hiddenReason && parentVisibility && element !== document.body && display !== 'inline' && display !== 'contents';
  const overflow = canClip && !isPickerOpen(element) ? style.overflow : 'visible';
  const isScrollContainer = overflow !== 'visible' && /auto|scroll/.test(overflow);
  const contentClip =
    overflow === 'visible' ? ownClip : getContentClip(element, style, box, ownClip, isScrollContainer);
  const absoluteClip = position === 'static' ? (parentVisibility?.absoluteClip ?? documentClip) : contentClip;
  return { style, display, position, box, hiddenReason, isScrollContainer, ownClip, contentClip, absoluteClip };
});

/** Returns why the element is not visible at any scroll position. */
export function getHiddenReason(element: Element): string | undefined {
  const { hiddenReason, style, box, ownClip } = getVisibility(element);
  if (hiddenReason) return hiddenReason;
  if (style.visibility !== 'visible') return 'its visibility is hidden';
  if (!hasArea(box)) return 'it has no size';
  return boxesOverlap(box, ownClip.scrollable) ? undefined : 'it lies outside the page or its container';
}

export const isElementVisible = (element: Element): boolean => getHiddenReason(element) === undefined;

export function isInViewport(element: Element): boolean {
  const { box, ownClip } = getVisibility(element);
  return boxesOverlap(box, ownClip.visible);
}

export function getVisibleBox(element: Element): Box {
  const { box, ownClip } = getVisibility(element);
  return intersectBoxes(box, ownClip.visible);
}

export function isInline(element: Element): boolean {
  const { display } = getVisibility(element);
  return (display.startsWith('inline') || display === 'contents' || display === 'ruby') && element.localName !== 'br';
}

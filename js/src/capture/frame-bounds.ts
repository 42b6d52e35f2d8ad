// Describes where a child frame's pixels are painted in this document.
import { type FrameBounds } from '../bindings';
import { findClosest, getParentElement } from '../dom';
import { type Box, boxesOverlap, getViewportBox, toRect, unionBoxes } from '../geometry';
import { getPaintContext } from './paint-bounds';
import { type SweptArea } from './sweep';

export const FRAME_SELECTOR = 'iframe,frame,object,embed';

function getContentBox(owner: HTMLElement): Box {
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const [scaleX, scaleY] = [box.width / owner.offsetWidth, box.height / owner.offsetHeight];
  const getInset = (side: string): number =>
    parseFloat(style.getPropertyValue(`border-${side}-width`)) + parseFloat(style.getPropertyValue(`padding-${side}`));
  return {
    left: box.left + getInset('left') * scaleX,
    top: box.top + getInset('top') * scaleY,
    right: box.right - getInset('right') * scaleX,
    bottom: box.bottom - getInset('bottom') * scaleY,
  };
}

/** A motion path, and the transforms and view box of an SVG ancestor, are not part of a `PaintContext`. */
const hasOtherTransform = (element: Element): boolean =>
  getComputedStyle(element).offsetPath !== 'none' || getParentElement(element) instanceof SVGElement;

/** Returns null if the frame was outside the viewport throughout `area`. */
export function getFrameBounds(owner: Element, area: SweptArea | undefined): FrameBounds | null {
  const bounds = area?.boxes.reduce(unionBoxes);
  if (!area || !bounds || !boxesOverlap(bounds, getViewportBox())) return null;
  const { isAxisAligned, effects } = getPaintContext(owner);
  const isExact =
    owner instanceof HTMLElement &&
    owner.offsetWidth * owner.offsetHeight > 0 &&
    !area.hasMoved &&
    isAxisAligned &&
    effects.length === 0 &&
    !findClosest(owner, hasOtherTransform);
  return { rect: toRect(isExact ? getContentBox(owner) : bounds), isExact };
}

/** Whether `owner` can show a document, although it has no injected script. */
export function mayShowDocument(owner: Element, hasUnreadableFrame: boolean): boolean {
  if (!owner.isConnected) return true;
  // An `object` or `embed` can also be an image.
  if (!(owner instanceof HTMLIFrameElement)) return hasUnreadableFrame;
  return owner.contentDocument?.body?.hasChildNodes() ?? true;
}

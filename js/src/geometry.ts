import { type Point, type Rect } from './bindings';

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type Axis = 'x' | 'y';

export const getViewportBox = (): Box => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

export const intersectBoxes = (a: Box, b: Box): Box => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

export const unionBoxes = (a: Box, b: Box): Box => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

export const expandBox = ({ left, top, right, bottom }: Box, x: number, y = x): Box => ({
  left: left - x,
  top: top - y,
  right: right + x,
  bottom: bottom + y,
});

/** Pages hide screen-reader-only text in a 1px box, so a visible box must be larger than that. */
const MIN_VISIBLE_SIZE_PX = 1.5;

export const hasArea = (box: Box): boolean =>
  box.right - box.left > MIN_VISIBLE_SIZE_PX && box.bottom - box.top > MIN_VISIBLE_SIZE_PX;

/** Copies the edges into a plain object, because each `DOMRect` getter is a native call. */
export const copyBox = ({ left, top, right, bottom }: Box): Box => ({ left, top, right, bottom });

export const boxesOverlap = (a: Box, b: Box): boolean =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > MIN_VISIBLE_SIZE_PX &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > MIN_VISIBLE_SIZE_PX;

export const getCenter = (box: Box): Point => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 });

export const getArea = (box: Box): number => (hasArea(box) ? (box.right - box.left) * (box.bottom - box.top) : 0);

export function toRect(box: Box): Rect {
  const [x, y] = [Math.round(box.left), Math.round(box.top)];
  return { x, y, width: Math.round(box.right) - x, height: Math.round(box.bottom) - y };
}

export function getScrollRange(element: Element, axis: Axis): number {
  return axis === 'y' ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
}

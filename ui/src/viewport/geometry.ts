import type { Mask, Point, Rect } from '../bindings';

export interface Size {
  width: number;
  height: number;
}

export const toRectMask = ({ x, y, width, height }: Rect): Mask => ({ rect: [x, y, width, height] });

/** Converts the position of `event` in its target element to CSS pixels of `page`. */
export function toPagePoint(event: MouseEvent & { currentTarget: Element }, page: Size): Point {
  const box = event.currentTarget.getBoundingClientRect();
  return {
    x: Math.round(((event.clientX - box.left) / box.width) * page.width),
    y: Math.round(((event.clientY - box.top) / box.height) * page.height),
  };
}

/** Returns an attachment that positions an element at `rect`. It sets properties, as the CSP blocks `style`. */
export const positionAt = (rect: Rect, page: Size) => (element: HTMLElement) => {
  const toPercent = (part: number, whole: number) => `${(100 * part) / whole}%`;
  Object.assign(element.style, {
    position: 'absolute',
    left: toPercent(rect.x, page.width),
    top: toPercent(rect.y, page.height),
    width: toPercent(rect.width, page.width),
    height: toPercent(rect.height, page.height),
  });
};

// Maps a point in a frame to its parent document, under any 2D transform.
import { type Point } from '../bindings';
import { inclusiveAncestors } from '../dom';
import { getCenter } from '../geometry';

/** Returns the element's own transform, without `translate`, in the order of CSS Transforms 2. */
function getOwnMatrix(element: Element): DOMMatrix {
  const { rotate, scale, transform } = getComputedStyle(element);
  const [scaleX = 1, scaleY = scaleX] = scale === 'none' ? [] : scale.split(' ').map(Number);
  return new DOMMatrix()
    .rotate(parseFloat(rotate) || 0)
    .scale(scaleX, scaleY)
    .multiply(new DOMMatrix(transform));
}

/** An affine transform maps the center of a box to the center of its bounding box, so only its linear part is needed. */
export function mapFramePoint(owner: Element, point: Point): Point {
  const { a, b, c, d } = inclusiveAncestors(owner).reduce(
    (matrix, ancestor) => getOwnMatrix(ancestor).multiply(matrix),
    new DOMMatrix().scale(owner.currentCSSZoom),
  );
  const { offsetWidth, offsetHeight } = owner as HTMLElement;
  const { paddingLeft, paddingTop } = getComputedStyle(owner);
  const x = point.x + owner.clientLeft + parseFloat(paddingLeft) - offsetWidth / 2;
  const y = point.y + owner.clientTop + parseFloat(paddingTop) - offsetHeight / 2;
  const center = getCenter(owner.getBoundingClientRect());
  return { x: Math.round(center.x + a * x + c * y), y: Math.round(center.y + b * x + d * y) };
}

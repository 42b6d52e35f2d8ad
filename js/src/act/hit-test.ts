// Finds a point at which a click reaches a control.
import { type Point } from '../bindings';
import { containsElement, findClosest, getElementAtPoint, inclusiveAncestors } from '../dom';
import { getCenter, hasArea, intersectBoxes } from '../geometry';
import { getHoverAnchor, getLabels, getVisibleProxy } from '../read/proxy-element';
import { CONTROL_SELECTOR, getControlRole, isField } from '../read/roles';
import { getVisibility, isElementVisible } from '../read/visibility';

/** The center, then points toward each edge, as fractions of the box's size. */
const SAMPLE_POINTS: [number, number][] = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.04, 0.2],
  [0.96, 0.8],
];

const OUTLINE_FRACTIONS = [0.5, 0.3, 0.7, 0.1, 0.9];
const MAX_PART_COUNT = 20;

const ITEM_SELECTOR =
  '[role^=menuitem],[role=tab],[role=option],[role=treeitem],[role=combobox],[role=checkbox],[role=radio],[role=switch]';

/** Returns whether a click on `hit` activates `control`, and not another control nested in it. */
function doesHitReachControl(hit: Element | null, control: Element): boolean {
  // A list is operated through its options.
  if (control.role === 'listbox') return containsElement(control, hit);
  const equivalents: Element[] = [control, getVisibleProxy(control) ?? control, ...getLabels(control)];
  for (const ancestor of inclusiveAncestors(hit)) {
    if (equivalents.includes(ancestor)) return true;
    // A link with the same text as its menu item or tab is equivalent to that item.
    if (
      (ancestor.matches(CONTROL_SELECTOR) || (getControlRole(ancestor) && !control.matches(CONTROL_SELECTOR))) &&
      !(control.matches(ITEM_SELECTOR) && ancestor.textContent.trim() === control.textContent.trim())
    )
      return false;
  }
  // Slotted text hit-tests to the shadow host, and components overlay decorations on the control in their root.
  const root = control.getRootNode();
  return (
    root instanceof ShadowRoot &&
    containsElement(root.host, hit) &&
    root.querySelectorAll(CONTROL_SELECTOR).length === 1
  );
}

/** A widget can overlay its placeholder or selected value on its field, and forward clicks to the field. */
function isFieldDecoration(hit: Element, field: Element): boolean {
  const wrapper = findClosest(field, (ancestor) => ancestor.contains(hit));
  if (!isField(field) || !wrapper || wrapper === document.body || findClosest(hit, CONTROL_SELECTOR)) return false;
  const [wrapperBox, fieldBox] = [getVisibility(wrapper).box, getVisibility(field).box];
  return (
    wrapper.querySelectorAll(CONTROL_SELECTOR).length === 1 &&
    wrapperBox.bottom - wrapperBox.top < fieldBox.bottom - fieldBox.top + 30
  );
}

export const isHitAccepted = (hit: Element | null, control: Element): boolean =>
  getHoverAnchor(control)
    ? containsElement(control, hit)
    : doesHitReachControl(hit, control) || (hit !== null && isFieldDecoration(hit, control));

/** Yields points on what `element` paints, if that can be a small part of its box: an SVG shape, or contents with no box. */
function* getPaintedPoints(element: Element): Generator<Point, undefined> {
  if (!(element instanceof SVGElement) && getVisibility(element).display !== 'contents') return;
  const range = document.createRange();
  range.selectNodeContents(element);
  const parts = [element, ...element.querySelectorAll('*').values().take(MAX_PART_COUNT)];
  const toPixel = ({ x, y }: Point): Point => ({ x: Math.round(x), y: Math.round(y) });
  for (const part of [range, ...parts]) yield toPixel(getCenter(part.getBoundingClientRect()));
  for (const part of parts) {
    if (!(part instanceof SVGGeometryElement) || !part.checkVisibility()) continue;
    const [length, matrix] = [part.getTotalLength(), part.getScreenCTM() ?? undefined];
    for (const fraction of length > 0 ? OUTLINE_FRACTIONS : [])
      yield toPixel(DOMPoint.fromPoint(part.getPointAtLength(length * fraction)).matrixTransform(matrix));
  }
}

/** A wrapper's listener can be for delegation, so that only the descendant with its text responds. */
function getInnermostContent(wrapper: Element): Element {
  const child = wrapper.childElementCount === 1 ? wrapper.firstElementChild : null;
  const text = child && !wrapper.matches(CONTROL_SELECTOR) ? wrapper.textContent.trim() : '';
  return child && text && child.textContent.trim() === text && isElementVisible(child)
    ? getInnermostContent(child)
    : wrapper;
}

export function findHitPoint(control: Element, isClick = false): { point?: Point; occluder?: Element } {
  const proxy = getVisibleProxy(control) ?? control;
  let occluder: Element | undefined;
  for (const part of new Set([isClick ? getInnermostContent(proxy) : proxy, proxy, ...getLabels(control)])) {
    // A wrapped link has one rectangle per line, and the center of its bounding box can miss all of them.
    const boxes = [...part.getClientRects()].slice(0, 4);
    for (const clientRect of boxes.length > 0 ? boxes : [getVisibility(part).box]) {
      const box = intersectBoxes(clientRect, getVisibility(part).ownClip.visible);
      if (!hasArea(box)) continue;
      for (const [xFraction, yFraction] of SAMPLE_POINTS) {
        const point = {
          x: Math.floor(box.left + (box.right - box.left) * xFraction),
          y: Math.floor(box.top + (box.bottom - box.top) * yFraction),
        };
        const hit = getElementAtPoint(point.x, point.y);
        if (getHoverAnchor(control) ? containsElement(proxy, hit) : isHitAccepted(hit, control)) return { point };
        occluder ??= hit ?? undefined;
      }
    }
  }
  const point = getPaintedPoints(proxy).find(({ x, y }) => isHitAccepted(getElementAtPoint(x, y), control));
  return point ? { point } : { occluder };
}

// Detects occluded controls. Hit tests are expensive, so only controls that overlap a positioned element are tested.
import { findHitPoint } from '../act/hit-test';
import { type Control, type Point } from '../bindings';
import { containsElement, getElementAtPoint } from '../dom';
import { type Box, getArea, getCenter, getViewportBox, intersectBoxes } from '../geometry';
import { describeElement } from './context';
import { getVisibility } from './visibility';

const MAX_HIT_TEST_COUNT = 150;

const containsPoint = (box: Box, { x, y }: Point): boolean =>
  x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

export function markOccluded(controls: Map<Element, Control>, layers: Element[]): void {
  const viewport = getViewportBox();
  const center = getCenter(viewport);
  const fullScreenLayers = layers.filter(
    (layer) =>
      getVisibility(layer).position === 'fixed' &&
      getArea(intersectBoxes(getVisibility(layer).box, viewport)) > 0.9 * getArea(viewport),
  );
  const topElement = fullScreenLayers.length > 0 ? getElementAtPoint(center.x, center.y) : null;
  const backdrop = fullScreenLayers.find((layer) => containsElement(layer, topElement));
  let hitTestCount = 0;
  for (const [element, control] of controls) {
    if (control.covered_by) continue;
    if (control.off_screen) {
      if (
        backdrop &&
        !containsElement(backdrop, element) &&
        getVisibility(element).ownClip.scrollable.bottom === Infinity
      )
        control.covered_by = describeElement(backdrop);
      continue;
    }
    const { x, y, width, height } = control.rect;
    const point = { x: x + width / 2, y: y + height / 2 };
    if (
      !layers.some(
        (layer) =>
          containsPoint(getVisibility(layer).box, point) &&
          !containsElement(layer, element) &&
          !containsElement(element, layer),
      )
    )
      continue;
    const occluder =
      hitTestCount++ < MAX_HIT_TEST_COUNT
        ? findHitPoint(element).occluder
        : backdrop && !containsElement(backdrop, element)
          ? backdrop
          : undefined;
    if (occluder) control.covered_by = describeElement(occluder);
  }
}

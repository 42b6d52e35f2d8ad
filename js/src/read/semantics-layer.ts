// An app that paints on a canvas exposes its controls as transparent ARIA elements, which receive the clicks.
import { containsElement, getElementAtPoint } from '../dom';
import { boxesOverlap, getCenter } from '../geometry';
import { queryAllCached } from '../mutations';

const MAX_PROBE_COUNT = 5;
/** A chart's closed menu or tooltip is transparent too. */
const POPUP_SELECTOR = '[role=menu],[role=tooltip],[role=listbox],[role=dialog]';

/** Returns whether the transparent `layer` has ARIA elements that are over a canvas and receive pointer events. */
export function isSemanticsLayer(layer: Element): boolean {
  const canvases = queryAllCached('canvas');
  if (canvases.length === 0 || layer.matches(POPUP_SELECTOR)) return false;
  const nodes = layer.hasAttribute('role') ? [layer] : layer.querySelectorAll('[role]');
  return nodes
    .values()
    .take(MAX_PROBE_COUNT)
    .some((node) => {
      const box = node.getBoundingClientRect();
      const { x, y } = getCenter(box);
      return (
        !node.closest(POPUP_SELECTOR) &&
        canvases.some((canvas) => !layer.contains(canvas) && boxesOverlap(canvas.getBoundingClientRect(), box)) &&
        containsElement(layer, getElementAtPoint(x, y))
      );
    });
}
